"""Answering before seeing the model: what is withheld, and whether a verdict really was blind."""

from collections.abc import Sequence
from datetime import datetime
from uuid import UUID

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from app.access.accounts.actor import AccountName, Actor
from app.access.accounts.models import Account
from app.access.accounts.schemas import PracticeView
from app.access.audit.models import AuditEvent
from app.chart.changes import FOLLOWED_ANOTHER
from app.chart.models import Case
from app.chart.reading import show_cases
from app.chart.schemas.cases import CaseLesion, CasePatient, CaseView, CaseWarning, ImageView
from app.chart.schemas.review import BlindReferralView, ReviewPreferences
from app.platform.clinic import Clinic
from app.platform.schemas import View
from ml.schemas.presentation import Concern
from ml.vocabulary import FindingName

WITHHELD = {"model": "withheld"}  # the details of an audit event
_SHOW_NO_RESULT = ("case.image_viewed", "case.photos_compared", "case.baseline_viewed", FOLLOWED_ANOTHER)


class BlindCaseView(View):
    """Urgency, due time and the reason for referral are left out too, since they derive from the model."""

    id: UUID
    external_id: str | None
    created_at: datetime
    created_by: AccountName
    practice: PracticeView | None
    warnings: list[CaseWarning]
    patient: CasePatient
    lesion: CaseLesion
    findings: dict[FindingName, bool | None]
    concern: Concern
    assessment_id: UUID
    assessed_at: datetime
    image_id: UUID
    images: list[ImageView]
    referral: BlindReferralView | None


ReviewedCase = CaseView | BlindCaseView


def withhold_model(case: CaseView) -> BlindCaseView:
    shown = BlindCaseView.model_validate(case)
    # A whole referral would pass for its base class, with its urgency still on it.
    referral = case.referral and BlindReferralView.model_validate(dict(case.referral))
    return shown.model_copy(update={"referral": referral})


def show_to_reviewer(
    clinic: Clinic, actor: Actor, cases: Sequence[Case], *, blind: bool, action: str = "case.listed"
) -> list[ReviewedCase]:
    views = show_cases(clinic, actor.unblinded(), cases, action=action, **WITHHELD if blind else {})
    return [withhold_model(view) if blind else view for view in views]


def has_seen_only_blind(session: Session, actor: Actor, case_id: UUID) -> bool:
    """Every read is audited, so the trail knows of the case page, other lists and the API too."""
    events = session.execute(
        select(AuditEvent.action, AuditEvent.actor_id, AuditEvent.details).where(
            AuditEvent.subject_id == case_id
        )
    )
    # Picking the actor in SQL would tempt it onto the index of all that they ever did.
    reads = [details for action, by, details in events if by == actor.id and action not in _SHOW_NO_RESULT]
    return bool(reads) and all(details == WITHHELD for details in reads)


def change_preferences(clinic: Clinic, actor: Actor, *, new: ReviewPreferences) -> ReviewPreferences:
    with clinic.db.write() as session:
        session.execute(update(Account).filter_by(id=actor.id).values(blind=new.blind))
    return new
