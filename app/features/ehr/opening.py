"""From a launch to the page on which the clinician starts."""

from contextlib import suppress
from uuid import UUID

from sqlalchemy.orm import Session

from app.access.accounts.actor import Actor
from app.access.audit.trail import audit
from app.chart.models import Case, Patient
from app.chart.patients.corrections import register
from app.chart.reading import cases_led_by, of_patients
from app.features.ehr.arrival import Arrival
from app.platform.clinic import Clinic


def open_chart(clinic: Clinic, actor: Actor, arrival: Arrival) -> str:
    """The path of the page. Raises Conflict if the EHR contradicts the record here."""
    with clinic.db.write() as session:
        patient = register(session, actor, arrival.patient).main
        audit(session, actor, "patient.opened_from_ehr", subject_id=patient.id, ehr_id=str(arrival.ehr_id))
        if case := _case_of_card(session, actor, patient, arrival.app_context):
            return f"/cases/{case.id}"
        return f"/patients/{patient.id}"


def _case_of_card(session: Session, actor: Actor, patient: Patient, app_context: str | None) -> Case | None:
    """Only a case of this patient, as the EHR may still show the last patient's card."""
    with suppress(ValueError):
        theirs = of_patients(Patient.id == patient.id)
        return session.scalar(cases_led_by(actor, [Case.id == UUID(app_context or "")], [theirs]))
    return None
