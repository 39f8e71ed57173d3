"""The same image under the same patient is one case, however often it is sent."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.access import visible_cases
from app.chart.models import Case, CaseAssessment, CaseImage, Lesion
from app.chart.registry import find_patient_id
from app.chart.schemas.entries import NewCase
from ml.schemas.presentation import Presentation

REPEATED = "This image is already filed under this patient."


class Repeat(NamedTuple):
    case_id: UUID
    news: list[str]  # what the row says that the case was never told

    @property
    def message(self) -> str:
        if not self.news:
            return REPEATED
        return f"{REPEATED} The row gives another {', '.join(self.news)}: correct that on the case."


def find_repeat(
    session: Session, actor: Actor, image: bytes, new: NewCase, *, but: UUID | None = None
) -> Repeat | None:
    """A withdrawn photo counts, so that sending a batch again does not bring it back."""
    patient_id = find_patient_id(session, identifier=new.patient.identifier, issuer=new.patient.issuer)
    if patient_id is None:
        return None
    holding = select(CaseImage.case_id).filter_by(sha256=hashlib.sha256(image).hexdigest())
    cases = visible_cases(actor).join(Lesion).with_only_columns(Case.id, Lesion.side)
    theirs = cases.where(Case.id.in_(holding), Lesion.patient_id == patient_id, Case.id != but)
    if (found := session.execute(theirs.order_by(Case.created_at).limit(1)).first()) is None:
        return None
    case_id, side = found
    told = session.scalars(select(CaseAssessment.presentation).filter_by(case_id=case_id))
    known = {fact for presentation in told for fact in _facts(presentation)}
    news = [name for name, value in _facts(new.presentation) if (name, value) not in known]
    return Repeat(case_id, news if new.lesion.side in (None, side) else [*news, "side"])


def _facts(presentation: Presentation) -> Iterator[tuple[str, object]]:
    given = presentation.model_dump(
        include={"patient", "lesion", "findings", "concern"}, exclude_defaults=True
    )
    for facts in given.values():
        yield from (
            (name.replace("_", " "), str(value)) for name, value in facts.items() if value is not None
        )
