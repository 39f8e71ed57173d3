"""A blind reviewer is shown no result of a waiting case, on any page or API, unless they ask for it."""

from collections.abc import Iterable
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.models import AuditEvent
from app.chart.rules.state import CaseState
from app.platform.errors import Conflict

REVEALED = "case.result_revealed"


class Withheld(Conflict):
    code = "blind"

    def __init__(self, case_id: UUID) -> None:
        super().__init__(
            "This would show the model's result for a case that waits for an expert, and you chose to answer "
            "first. Open the case from the queue."
        )
        self.case_id = case_id


def is_withheld(actor: Actor, state: CaseState) -> bool:
    return actor.blind and state.evidence.waiting is not None and state.case.created_by_id != actor.id


def refuse_if_withheld(session: Session, actor: Actor, states: Iterable[CaseState]) -> None:
    """Refusing is safer than leaving a lesion out of a letter or a file without a word."""
    for case_id in (state.case.id for state in states if is_withheld(actor, state)):
        # Picking the actor in SQL would tempt it onto the index of all that they ever did.
        events = select(AuditEvent.action, AuditEvent.actor_id).filter_by(subject_id=case_id)
        if (REVEALED, actor.id) not in session.execute(events).all():
            raise Withheld(case_id)
