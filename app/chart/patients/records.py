"""Reading patients, and their lesions over time. Every read is audited."""

from collections.abc import Iterable, Iterator, Sequence
from uuid import UUID

from sqlalchemy import ColumnElement, distinct, func, select
from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.access import is_visible_patient, listed_cases, may_know, sees_whole_record, visible_cases
from app.chart.loading import load_statements
from app.chart.models import Case, Lesion, Patient, PatientStatement
from app.chart.reading import show_cases
from app.chart.registry import MAIN_ID, find_patient_id, joined_records
from app.chart.rules.profile import Profile
from app.chart.schemas.cases import CaseView
from app.chart.schemas.entries import PatientIdentity
from app.chart.schemas.patients import (
    MOST_CASES,
    JoinedRecord,
    LesionView,
    PatientBanner,
    PatientRecord,
    PatientSummary,
    PatientView,
    StatementView,
    Timeline,
)
from app.chart.statements import details_known_to, statements_of
from app.chart.views import profile_known_to
from app.platform.clinic import Clinic
from app.platform.errors import NotFound
from app.platform.storage.paging import Page, Paging, fetch_page
from app.platform.storage.tables import now


def find_patient(session: Session, actor: Actor, patient_id: UUID) -> Patient:
    """The main record, whichever of the patient's records the id names."""
    if record := session.scalar(
        select(Patient).where(Patient.id == patient_id, is_visible_patient(actor, MAIN_ID))
    ):
        return record.main
    raise NotFound("There is no such patient.")


def list_patients(clinic: Clinic, actor: Actor, *, paging: Paging) -> Page[PatientSummary]:
    """The most recently added first."""
    order = (Patient.created_at, Patient.id)
    visible = select(Patient).where(
        Patient.main_id.is_(None), is_visible_patient(actor, Patient.id.expression)
    )
    with clinic.db.read() as session:
        patients, cursor = fetch_page(session, visible, paging, order=order, descending=True)
    return Page[PatientSummary](items=summaries_of(clinic, actor, patients), next=cursor)


def read_record(clinic: Clinic, actor: Actor, *, patient_id: UUID) -> PatientRecord:
    """The patient without their lesions."""
    with clinic.db.write() as session:
        patient = find_patient(session, actor, patient_id)
        audit(session, actor, "patient.viewed", subject_id=patient.id)
        return record_view(session, actor, patient)


def read_patient(clinic: Clinic, actor: Actor, *, patient_id: UUID) -> PatientView:
    record = read_record(clinic, actor, patient_id=patient_id)
    with clinic.db.read() as session:
        known = (each for each in statements_of(session, [record.id])[record.id] if may_know(actor, each))
        statements = list(_news(known))
    theirs = Case.lesion_id.in_(select(Lesion.id).where(Lesion.patient_id == record.id))
    lesions, more = _lesions(clinic, actor, theirs)
    return PatientView(**dict(record), statements=statements[::-1], lesions=lesions, more=more)


def record_view(session: Session, actor: Actor, patient: Patient) -> PatientRecord:
    """Not audited."""
    others = [
        JoinedRecord(
            id=each.id, identifier=each.identifier, issuer=each.issuer or None, merged_at=each.merged_at
        )
        for each in (
            joined_records(session, [patient.id]) if sees_whole_record(session, actor, patient) else []
        )
    ]
    return PatientRecord(**dict(banners_of(session, actor, [patient])[0]), other_identifiers=others)


def banners_of(session: Session, actor: Actor, patients: Sequence[Patient]) -> list[PatientBanner]:
    """Not audited. The age, sex and skin type may come from the patient's cases."""
    details, today = details_known_to(session, actor, patients), now().date()
    statements = load_statements(session, details.keys())
    banners = []
    for patient in patients:
        known = details[patient.id]
        profile = profile_known_to(actor, Profile(statements[patient.id]), known).on(today)
        identity = {"id": patient.id, "identifier": patient.identifier, "issuer": patient.issuer or None}
        said = dict(known) | profile.model_dump(include={"age", "sex", "fitzpatrick"})
        banners.append(PatientBanner.model_validate(identity | said))
    return banners


def read_lesion(clinic: Clinic, actor: Actor, *, lesion_id: UUID) -> Timeline:
    lesions, more = _lesions(clinic, actor, Case.lesion_id == lesion_id)
    if not lesions:
        raise NotFound("There is no such lesion.")
    return Timeline(**dict(lesions[0]), more=more)


def known_patient_id(clinic: Clinic, actor: Actor, *, named: PatientIdentity) -> UUID | None:
    """Of the patient who has this among their identifiers, if the actor may see them."""
    with clinic.db.read() as session:
        found = find_patient_id(session, identifier=named.identifier, issuer=named.issuer)
        visible = select(Patient.id).where(Patient.id == found, is_visible_patient(actor, MAIN_ID))
        return found and session.scalar(visible)


def other_visits(clinic: Clinic, actor: Actor, *, case: CaseView) -> list[CaseView]:
    lesions, _ = _lesions(clinic, actor, (Case.lesion_id == case.lesion.id) & (Case.id != case.id))
    return lesions[0].cases if lesions else []


def _news(statements: Iterable[PatientStatement]) -> Iterator[StatementView]:
    """Each statement without what had been said already."""
    known: dict[str, object] = {}
    for statement in statements:
        if said := {field: value for field, value in statement.said.items() if known.get(field) != value}:
            known |= said
            yield StatementView.model_validate(statement).model_copy(update={"said": said})


def _lesions(clinic: Clinic, actor: Actor, which: ColumnElement[bool]) -> tuple[list[LesionView], bool]:
    with clinic.db.read() as session:
        newest = listed_cases(actor).where(which).order_by(Case.created_at.desc())
        found = session.scalars(newest.limit(MOST_CASES + 1)).all()
    visits: dict[UUID, list[CaseView]] = {}
    for view in show_cases(clinic, actor, found[:MOST_CASES]):
        visits.setdefault(view.lesion.id, []).append(view)
    lesions = [
        LesionView(
            **seen[0].lesion.model_dump(include={"id", "number", "site", "side", "label"}),
            cancer=seen[0].standing.diagnosis if seen[0].standing.cancer else None,
            cases=seen,
        )
        for seen in visits.values()
    ]
    return lesions, len(found) > MOST_CASES


def summaries_of(clinic: Clinic, actor: Actor, patients: Sequence[Patient]) -> list[PatientSummary]:
    theirs = visible_cases(actor).join(Lesion).where(Lesion.patient_id.in_([each.id for each in patients]))
    totals = theirs.with_only_columns(
        Lesion.patient_id, func.count(distinct(Lesion.id)), func.max(Case.created_at)
    )
    if not patients:
        return []
    with clinic.db.write() as session:
        rows = {row[0]: row for row in session.execute(totals.group_by(Lesion.patient_id))}
        for patient in patients:
            audit(session, actor, "patient.listed", subject_id=patient.id)
        banners = banners_of(session, actor, patients)
    counted = (rows.get(banner.id, (None, 0, None)) for banner in banners)
    return [
        PatientSummary(**dict(banner), lesion_count=count, last_case_at=last_case_at)
        for banner, (_, count, last_case_at) in zip(banners, counted, strict=True)
    ]
