"""The rows go in one transaction, which also lists the images. `clear_leftovers` does the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from sqlalchemy import ColumnElement, Delete, delete, exists, select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.access import find_case
from app.chart.cases.models import Case, CaseImage, CaseStatus
from app.chart.patients.models import Lesion, Patient
from app.features.batches.models import BatchFile
from app.features.erasure.leftovers import clear_leftovers
from app.features.erasure.models import Leftover
from app.features.erasure.schemas import Confirmation, Erased, Extent
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, Invalid, NotFound

_UNFINISHED = (CaseStatus.AWAITING_REVIEW, CaseStatus.NEEDS_PLAN, CaseStatus.NEEDS_RETAKE)


@dataclass(frozen=True)
class Target:
    """Locked, so that no image can join it unlisted before the transaction ends."""

    extent: Extent
    case_ids: Sequence[UUID]
    object_ids: Sequence[UUID]
    deletions: Sequence[Delete]  # everything else cascades


Finder = Callable[[Session, Actor, UUID], Target]


def patient(session: Session, _actor: Actor, patient_id: UUID) -> Target:
    found = session.scalar(select(Patient).where(Patient.id == patient_id).with_for_update())
    if found is None:
        raise NotFound("There is no such patient.")
    lesions = select(Lesion.id).where(Lesion.patient_id == patient_id)
    uploads = select(BatchFile.upload_id).where(BatchFile.patient_id == patient_id)
    waiting = [upload_id for upload_id in session.scalars(uploads) if upload_id]
    target = _target(
        session,
        Case.lesion_id.in_(lesions),
        [delete(Patient).where(Patient.id == patient_id)],
        patient_id=patient_id,
        confirmation=found.identifier,
        issuer=found.issuer or None,
        lesions=len(session.scalars(lesions.with_for_update()).all()),
    )
    return replace(target, object_ids=[*target.object_ids, *waiting])


def case_without_patient(session: Session, actor: Actor, case_id: UUID) -> Target:
    lesion_id = find_case(session, actor, case_id).lesion_id
    if session.scalar(select(Lesion.patient_id).where(Lesion.id == lesion_id).with_for_update()):
        message = "This case is part of a patient's record. Erase the patient instead."
        raise Conflict(message, code="case_has_patient")
    followed_up = session.scalar(select(exists().where(Case.lesion_id == lesion_id, Case.id != case_id)))
    return _target(
        session,
        Case.id == case_id,
        [
            delete(Case).where(Case.id == case_id)
            if followed_up
            else delete(Lesion).where(Lesion.id == lesion_id)
        ],
        patient_id=None,
        confirmation=case_id.hex[:8],
        issuer=None,
        lesions=0 if followed_up else 1,
    )


def read_extent(clinic: Clinic, actor: Actor, *, find: Finder, subject_id: UUID) -> Extent:
    with clinic.db.write() as session:
        extent = find(session, actor, subject_id).extent
        kind = "patient" if extent.patient_id else "case"
        audit(session, actor, f"{kind}.erasure_previewed", subject_id=subject_id)
    return extent


def erase(clinic: Clinic, actor: Actor, *, find: Finder, subject_id: UUID, typed: Confirmation) -> Erased:
    with clinic.db.write() as session:
        target = find(session, actor, subject_id)
        extent = target.extent
        if typed.confirmation.casefold().split() != extent.confirmation.casefold().split():
            message = "This does not match. Nothing was erased."
            raise Invalid(message, code="not_confirmed", field="confirmation")
        for deletion in target.deletions:
            session.connection().execute(deletion)
        # The subject's id names no object, but has the database rewritten even if there was no image.
        session.add_all(Leftover(id=object_id) for object_id in (*target.object_ids, subject_id))
        for case_id in target.case_ids:
            audit(session, actor, "case.erased", subject_id=case_id)
        if extent.patient_id:
            counts = {"cases": str(extent.cases), "images": str(extent.images)}
            audit(session, actor, "patient.erased", subject_id=subject_id, **counts)
    return Erased(cases=extent.cases, images=extent.images, complete=clear_leftovers(clinic))


def _target(session: Session, which: ColumnElement[bool], deletions: list[Delete], **known: object) -> Target:
    cases = session.execute(select(Case.id, Case.status).where(which).with_for_update()).all()
    image_ids = session.scalars(
        select(CaseImage.id).join(Case, Case.id == CaseImage.case_id).where(which)
    ).all()
    unfinished = sum(status in _UNFINISHED for _, status in cases)
    counts = {"cases": len(cases), "images": len(image_ids), "unfinished_cases": unfinished}
    return Target(
        Extent.model_validate(known | counts), [case_id for case_id, _ in cases], image_ids, deletions
    )
