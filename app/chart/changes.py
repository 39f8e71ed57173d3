"""The last step of every change to a case."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit_event
from app.chart.access import lock_related
from app.chart.cases import progress
from app.chart.cases.follow_up import warn_later_visits
from app.chart.cases.models import Case
from app.chart.change_clock import change_time
from app.chart.histology.missed import track_missed_cancer
from app.chart.histology.models import MALIGNANT, Histology, stands
from app.chart.patients.models import Lesion
from app.chart.schemas.cases import CaseView
from app.platform.outbox.events import announce_changes
from app.platform.storage.inserting import insert_new


def record_change(session: Session, actor: Actor, case: Case, action: str, **details: str) -> CaseView:
    """Bring the derived columns up to date and audit the change, inside the caller's transaction.

    A new case is stored here as it stands, and stays out of the session.
    """
    is_new = case not in session
    if case.histology_results:
        for other in note_cancer(session, case.lesion, case):
            record_change(session, actor, other, "case.lesion_histology_changed", case_id=str(case.id))
        track_missed_cancer(session, case)
    case.outcome = case.latest.outcome
    case.urgency = referral.urgency if (referral := case.open_referral) else progress.urgency_now(case)
    case.status = progress.status_of(case)
    case.signoff = progress.signoff_of(case)
    case.need = progress.need_of(case)
    case.recall_on = case.plan.recall_on if case.plan and not case.recall_met_by_id else None
    case.biopsy_planned_at = progress.biopsy_planned_at(case)
    case.updated_at = change_time(session)
    session.flush()
    event = audit_event(actor, action, subject_id=case.id, **details)
    announce_changes(session, insert_new(session.connection(), *([case] if is_new else []), event))
    for later in [] if is_new else warn_later_visits(session, case):
        record_change(session, actor, later, "case.earlier_concern_noted", case_id=str(case.id))
    return CaseView.of(case)


def note_cancer(session: Session, lesion: Lesion, cause: Case) -> list[Case]:
    """Kept on the lesion, so that none of its cases can reassure. Gives the others that this changes."""
    session.execute(select(Lesion.id).where(Lesion.id == lesion.id).with_for_update(key_share=True))
    found = select(Histology.diagnosis).join(Case).where(Case.lesion_id == lesion.id, stands())
    diagnoses = set(session.scalars(found))
    session.refresh(lesion, ["cancer"])
    before, lesion.cancer = lesion.cancer, next((each for each in MALIGNANT if each in diagnoses), None)
    if lesion.cancer is before:
        return []
    return lock_related(session, Case.lesion_id == lesion.id, Case.id != cause.id)
