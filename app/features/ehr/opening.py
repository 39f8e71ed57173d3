"""From a launch to the page on which the clinician starts, and a visit's standing with the EHR."""

from contextlib import suppress
from typing import NamedTuple
from uuid import UUID

from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.access.ehr.context import has_moved_on, last_launch, leave
from app.access.ehr.models import Launch
from app.chart.models import Case, Patient
from app.chart.patients.corrections import register
from app.chart.reading import cases_led_by, of_patients
from app.chart.schemas.visits import VisitPatient, VisitView
from app.chart.visits.access import find_visit
from app.chart.visits.opening import open_visit
from app.chart.visits.reading import audit_visit
from app.features.ehr.arrival import Arrival
from app.features.ehr.write_backs import WriteBackView, write_backs_of
from app.platform.clinic import Clinic


class VisitInEhr(NamedTuple):
    moved_on: bool
    write_backs: list[tuple[str, WriteBackView]]


def leave_patient(clinic: Clinic, actor: Actor) -> None:
    """As soon as a launch begins, since one that fails has still left the last patient."""
    with clinic.db.write() as session:
        leave(session, actor.id)


def open_chart(clinic: Clinic, actor: Actor, arrival: Arrival) -> str:
    """The path of the page. Raises Conflict if the EHR contradicts the record here."""
    leave_patient(clinic, actor)
    with clinic.db.write() as session:
        patient = register(session, actor, arrival.patient).main
        audit(session, actor, "patient.opened_from_ehr", subject_id=patient.id, ehr_id=str(arrival.ehr_id))
        if case := _case_of_card(session, actor, patient, arrival.app_context):
            return f"/cases/{case.id}"
    visit = open_visit(clinic, actor, whose=VisitPatient(patient=arrival.patient))
    with clinic.db.write() as session:
        context = arrival.model_dump(include={"ehr_id", "ehr_patient_id", "encounter_id"})
        _enter(session, Launch(user_id=actor.id, visit_id=visit.id, **context))
    return f"/visits/{visit.id}"


def return_to_visit(clinic: Clinic, actor: Actor, *, visit_id: UUID) -> None:
    """The actor has confirmed that this is the patient whom they are photographing."""
    with clinic.db.write() as session:
        visit = find_visit(session, actor, visit_id)
        if last := last_launch(session, visit_id):
            context = {name: getattr(last, name) for name in ("ehr_id", "ehr_patient_id", "encounter_id")}
            _enter(session, Launch(user_id=actor.id, visit_id=visit_id, **context))
            audit_visit(session, actor, "visit.patient_confirmed", visit.patient.main.id, visit_id)


def visit_in_ehr(clinic: Clinic, actor: Actor, visit: VisitView) -> VisitInEhr:
    """A narrowed caller is not told of letters, since a failure says whether the EHR knows the patient."""
    with clinic.db.read() as session:
        return VisitInEhr(
            has_moved_on(session, visit.id), [] if actor.is_narrowed else write_backs_of(session, visit.id)
        )


def _enter(session: Session, launch: Launch) -> None:
    leave(session, launch.user_id)
    session.add(launch)


def _case_of_card(session: Session, actor: Actor, patient: Patient, app_context: str | None) -> Case | None:
    """Only a case of this patient, as the EHR may still show the last patient's card."""
    with suppress(ValueError):
        theirs = of_patients(Patient.id == patient.id)
        return session.scalar(cases_led_by(actor, [Case.id == UUID(app_context or "")], [theirs]))
    return None
