"""One file under two patients means that one of them has another person's result."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.chart.cases.models import SHOWN_KINDS, Case, CaseImage
from app.chart.patients.models import Lesion, Patient

# Built once, since every upload for a patient runs one.
_ANY_CASE = (
    select(Case.id)
    .join(CaseImage)
    .join(Lesion)
    .join(Patient)
    .where(CaseImage.sha256.in_(bindparam("sha256s")), CaseImage.kind.in_(SHOWN_KINDS))
    .where((Patient.identifier != bindparam("identifier")) | (Patient.issuer != bindparam("issuer")))
    .with_for_update(read=True, key_share=True, of=Case)  # a row may be about to point to it
    .limit(1)
)
_OWN_CASE = _ANY_CASE.where(Case.created_by_id == bindparam("actor_id"))


def case_with_same_image(
    session: Session, actor: Actor, sha256s: Collection[str], *, identifier: str | None, issuer: str | None
) -> UUID | None:
    """A case of any patient but the one named that holds one of these files."""
    sought = {"sha256s": list(sha256s), "identifier": identifier or "", "issuer": issuer or ""}
    if actor.own_cases_only:
        return session.connection().scalar(_OWN_CASE, {**sought, "actor_id": actor.id})
    return session.connection().scalar(_ANY_CASE, sought)


def note_same_image(session: Session, actor: Actor, case: Case) -> None:
    patient = case.lesion.patient
    sha256s = {image.sha256 for image in case.images}
    case.same_image_case_id = (
        case_with_same_image(session, actor, sha256s, identifier=patient.identifier, issuer=patient.issuer)
        if patient
        else None
    )
