"""Finding patients, and reading their lesions over time. Every read is audited."""

from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import ColumnElement, Select, distinct, func, select

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.access import visible_cases
from app.chart.models import Case, Lesion, Patient, search_key
from app.chart.reading import read_state, show_cases
from app.chart.schemas.cases import CaseView
from app.chart.schemas.patients import (
    MOST_CASES,
    LesionView,
    PatientMatches,
    PatientSearch,
    PatientSummary,
    PatientView,
    Timeline,
)
from app.chart.views import profile_known_to
from app.platform.clinic import Clinic
from app.platform.errors import NotFound
from app.platform.storage.paging import Page, Paging, fetch_page
from app.platform.storage.tables import now
from ml.schemas.presentation import PatientProfile


def search_patients(clinic: Clinic, actor: Actor, *, search: PatientSearch) -> PatientMatches:
    start = search_key(search.identifier)
    begins = Patient.search_key.between(start, start + b"\xff")  # a byte that UTF-8 never holds
    matching = _visible_patients(actor).where(begins).order_by(Patient.search_key)
    with clinic.db.read() as session:
        found = session.scalars(matching.limit(search.limit + 1)).all()
    return PatientMatches(
        items=_summaries(clinic, actor, found[: search.limit]), more=len(found) > search.limit
    )


def list_patients(clinic: Clinic, actor: Actor, *, paging: Paging) -> Page[PatientSummary]:
    """The most recently added first."""
    order = (Patient.created_at, Patient.id)
    with clinic.db.read() as session:
        patients, cursor = fetch_page(session, _visible_patients(actor), paging, order=order, descending=True)
    return Page[PatientSummary](items=_summaries(clinic, actor, patients), next=cursor)


def read_patient(clinic: Clinic, actor: Actor, *, patient_id: UUID) -> PatientView:
    with clinic.db.read() as session:
        patient = session.scalar(_visible_patients(actor).where(Patient.id == patient_id))
    if patient is None:
        raise NotFound("There is no such patient.")
    _audit(clinic, actor, "patient.viewed", [patient])
    theirs = Case.lesion_id.in_(select(Lesion.id).where(Lesion.patient_id == patient.id))
    lesions, more = _lesions(clinic, actor, theirs)
    return PatientView(
        id=patient.id,
        identifier=patient.identifier,
        issuer=patient.issuer or None,
        lesions=lesions,
        more=more,
    )


def read_lesion(clinic: Clinic, actor: Actor, *, lesion_id: UUID) -> Timeline:
    lesions, more = _lesions(clinic, actor, Case.lesion_id == lesion_id)
    if not lesions:
        raise NotFound("There is no such lesion.")
    return Timeline(**dict(lesions[0]), more=more)


def profile_today(clinic: Clinic, actor: Actor, *, case: CaseView) -> PatientProfile:
    """What is known of the patient of a case that has just been read, as far as the actor may know it."""
    return profile_known_to(actor, read_state(clinic, actor, case.id).evidence.profile).on(now().date())


def other_visits(clinic: Clinic, actor: Actor, *, case: CaseView) -> list[CaseView]:
    lesions, _ = _lesions(clinic, actor, (Case.lesion_id == case.lesion.id) & (Case.id != case.id))
    return lesions[0].cases if lesions else []


def _visible_patients(actor: Actor) -> Select[Patient]:
    if not actor.own_cases_only:
        return select(Patient)
    return select(Patient).where(
        Patient.id.in_(visible_cases(actor).join(Lesion).with_only_columns(Lesion.patient_id))
    )


def _lesions(clinic: Clinic, actor: Actor, which: ColumnElement[bool]) -> tuple[list[LesionView], bool]:
    with clinic.db.read() as session:
        newest = visible_cases(actor).where(which).order_by(Case.created_at.desc())
        found = session.scalars(newest.limit(MOST_CASES + 1)).all()
    visits: dict[UUID, list[CaseView]] = {}
    for view in show_cases(clinic, actor, found[:MOST_CASES]):
        visits.setdefault(view.lesion.id, []).append(view)
    lesions = [
        LesionView(
            **seen[0].lesion.model_dump(exclude={"size_mm"}),
            cancer=seen[0].standing.diagnosis if seen[0].standing.cancer else None,
            cases=seen,
        )
        for seen in visits.values()
    ]
    return lesions, len(found) > MOST_CASES


def _summaries(clinic: Clinic, actor: Actor, patients: Sequence[Patient]) -> list[PatientSummary]:
    theirs = visible_cases(actor).join(Lesion).where(Lesion.patient_id.in_([each.id for each in patients]))
    totals = theirs.with_only_columns(
        Lesion.patient_id, func.count(distinct(Lesion.id)), func.max(Case.created_at)
    )
    with clinic.db.read() as session:
        rows = session.execute(totals.group_by(Lesion.patient_id)).all()
    counts, last_cases = {row[0]: row[1] for row in rows}, {row[0]: row[2] for row in rows}
    _audit(clinic, actor, "patient.listed", patients)
    return [
        PatientSummary(
            id=patient.id,
            identifier=patient.identifier,
            issuer=patient.issuer or None,
            lesion_count=counts.get(patient.id, 0),
            last_case_at=last_cases.get(patient.id),
        )
        for patient in patients
    ]


def _audit(clinic: Clinic, actor: Actor, action: str, patients: Sequence[Patient]) -> None:
    if patients:
        with clinic.db.write() as session:
            for patient in patients:
                audit(session, actor, action, subject_id=patient.id)
