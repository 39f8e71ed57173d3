"""One file under two patients means that one of them has another person's result."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy.orm import Session

from app.accounts.actor import Actor
from app.cases.access import visible_cases
from app.cases.models import Case, CaseImage, ImageKind
from app.patients.models import Lesion, Patient


def case_with_same_image(
    session: Session, actor: Actor, sha256s: Collection[str], *, identifier: str | None, issuer: str | None
) -> UUID | None:
    """A case of any patient but the one named that holds one of these files."""
    another = (Patient.identifier != (identifier or "")) | (Patient.issuer != (issuer or ""))
    cases = visible_cases(actor).join(CaseImage).join(Lesion).join(Patient)
    cases = cases.where(CaseImage.sha256.in_(sha256s), CaseImage.kind != ImageKind.WITHDRAWN, another)
    held = cases.with_for_update(read=True, key_share=True, of=Case)  # a row may be about to point to it
    with session.no_autoflush:
        return session.scalar(held.with_only_columns(Case.id).limit(1))


def note_same_image(session: Session, actor: Actor, case: Case) -> None:
    patient = case.lesion.patient
    sha256s = {image.sha256 for image in case.images}
    case.same_image_case_id = (
        case_with_same_image(session, actor, sha256s, identifier=patient.identifier, issuer=patient.issuer)
        if patient
        else None
    )
