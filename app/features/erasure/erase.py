"""The rows go in one transaction, which also lists the images. `clear_leftovers` does the rest."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import ColumnElement, delete, null, select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.changes import Change
from app.chart.locks import lesions_of
from app.chart.models import Case, CaseImage, Lesion, Patient, TrayPhoto, Visit, identity_key
from app.chart.registry import records_of
from app.chart.terms import CaseStatus
from app.features.erasure.leftovers import clear_leftovers
from app.features.erasure.models import Leftover
from app.features.erasure.schemas import Confirmation, Erased, Extent
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, Invalid, NotFound
from app.platform.storage.tables import Table

_UNFINISHED = (CaseStatus.AWAITING_REVIEW, CaseStatus.NEEDS_PLAN, CaseStatus.NEEDS_RETAKE)


@dataclass(frozen=True)
class Target:
    """Locked, so that no image can join it unlisted before the transaction ends."""

    extent: Extent
    case_ids: Sequence[UUID]
    image_ids: Sequence[UUID]
    delete: Callable[[], Sequence[UUID]]  # gives the other files that the deleted rows held


Finder = Callable[[Session, Actor, UUID], Target]


def patient(session: Session, _actor: Actor, patient_id: UUID) -> Target:
    main = select(Patient).where(Patient.id == patient_id, Patient.main_id.is_(None))
    found = session.scalar(main.with_for_update())
    if found is None:
        raise NotFound("There is no such patient.")
    lesions = select(Lesion.id).where(Lesion.patient_id == patient_id)

    def delete_rows() -> list[UUID]:
        keys = [identity_key(each.identifier, each.issuer) for each in records_of(session, found)]
        uploads = list(_delete_mentions(session, keys))
        session.connection().execute(delete(Patient).where(Patient.id == patient_id))  # the chart cascades
        return uploads

    return _target(
        session,
        Case.lesion_id.in_(lesions),
        delete_rows,
        session.scalars(select(TrayPhoto.id).join(Visit).where(Visit.of(found))).all(),
        patient_id=patient_id,
        confirmation=found.identifier,
        issuer=found.issuer or None,
        lesions=len(session.scalars(lesions).all()),
    )


def case_without_patient(session: Session, actor: Actor, case_id: UUID) -> Target:
    change = Change(session, actor, lesions_of([case_id]))
    case = change.state_of(case_id).case
    if case.lesion.patient:
        message = "This case is part of a patient's record. Erase the patient instead."
        raise Conflict(message, code="case_has_patient")
    followed_up = len(change.cases) > 1

    def delete_rows() -> list[UUID]:
        gone = (
            delete(Case).filter_by(id=case_id) if followed_up else delete(Lesion).filter_by(id=case.lesion_id)
        )
        session.connection().execute(gone)
        del change.cases[case_id]
        change.save()  # its follow-ups no longer know what it said
        return []

    known = {
        "patient_id": None,
        "confirmation": case_id.hex[:8],
        "issuer": None,
        "lesions": int(not followed_up),
    }
    return _target(session, Case.id == case_id, delete_rows, (), **known)


def _delete_mentions(session: Session, patient_keys: list[str]) -> Iterator[UUID]:
    """From every table that is a `NamesPatient`. Gives the uploads that were waiting in those rows."""
    for table in Table.metadata.sorted_tables:
        if "patient_key" in table.c:
            mentions = delete(table).where(table.c.patient_key.in_(patient_keys))
            yield from filter(
                None, session.scalars(mentions.returning(table.c.get("upload_id", null()))).all()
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
        object_ids = [*target.image_ids, *target.delete()]
        # The subject's id names no object, but has the database rewritten even if there was no image.
        session.add_all(Leftover(id=object_id) for object_id in (*object_ids, subject_id))
        for case_id in target.case_ids:
            audit(session, actor, "case.erased", subject_id=case_id)
        if extent.patient_id:
            counts = {"cases": str(extent.cases), "images": str(extent.images)}
            audit(session, actor, "patient.erased", subject_id=subject_id, **counts)
    return Erased(cases=extent.cases, images=extent.images, complete=clear_leftovers(clinic))


def _target(
    session: Session,
    which: ColumnElement[bool],
    delete_rows: Callable[[], list[UUID]],
    unplaced: Sequence[UUID] = (),
    **known: object,
) -> Target:
    cases = session.execute(select(Case.id, Case.status).where(which)).all()
    images = select(CaseImage.id).join(Case, Case.id == CaseImage.case_id).where(which)
    image_ids = [*session.scalars(images), *unplaced]
    unfinished = sum(status in _UNFINISHED for _, status in cases)
    counts = {"cases": len(cases), "images": len(image_ids), "unfinished_cases": unfinished}
    return Target(
        Extent.model_validate(known | counts), [case_id for case_id, _ in cases], image_ids, delete_rows
    )
