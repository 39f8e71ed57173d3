"""CDS Hooks `patient-view`: a card for each thing that is due on a patient's lesions."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError
from sqlalchemy import or_

from app.access.accounts.actor import Actor
from app.access.ehr.context import leave
from app.access.ehr.links import linked_user_id
from app.access.ehr.models import Ehr, Launch
from app.access.ehr.oauth import FHIR_ID, FhirServer
from app.access.ehr.schemas import is_staff, relative_user
from app.chart.formatting import lesion_name
from app.chart.models import Case, Patient
from app.chart.patients.identity import named_record
from app.chart.reading import cases_led_by, of_patients, show_cases
from app.chart.rules.differences import identity_differences
from app.chart.rules.profile import Profile
from app.chart.schemas.cases import CaseView
from app.chart.terms import Need, Urgency
from app.features.ehr.patients import EhrPatient, read_patient
from app.platform.clinic import Clinic
from app.platform.errors import Conflict, PreconditionFailed
from app.platform.outbound.sending import SendingFailed
from app.platform.storage.tables import now

RESULT_EXPECTED_WITHIN = timedelta(days=14)
_MOST_CASES = 50
_LONGEST_NAME = 100  # a summary is under 140 characters
Indicator = Literal["critical", "warning", "info"]


class Context(BaseModel):
    userId: str = Field("", pattern=r"^[ -~]{0,500}$")
    patientId: str = Field(pattern=FHIR_ID)


class FhirAuthorization(BaseModel):
    access_token: str = Field(pattern=r"^[!-~]+$", repr=False)


class PatientViewCall(BaseModel):
    hook: Literal["patient-view"]
    context: Context
    fhirServer: str | None = None
    fhirAuthorization: FhirAuthorization | None = None
    prefetch: dict[str, Any] | None = None


class Source(BaseModel):
    label: str = "Lesionwise"


class Link(BaseModel):
    label: str = "Open in Lesionwise"
    url: str
    type: Literal["smart"] = "smart"
    appContext: str | None = Field(None, description="The case's id.")


class Card(BaseModel):
    summary: str
    detail: str
    indicator: Indicator
    source: Source = Source()
    links: list[Link]


class Cards(BaseModel):
    cards: list[Card] = Field(description="The gravest first. Empty when nothing is due.")


def cards_for(clinic: Clinic, ehr: Ehr, call: PatientViewCall, *, launch_url: str) -> Cards:
    if not is_staff(call.context.userId):
        return Cards(cards=[])
    _note_context(clinic, ehr, call.context)
    theirs, actor, today = _patient_of(ehr, call), Actor.model_validate(ehr), now().date()
    with clinic.db.read() as session:
        named = theirs.as_new(session, ehr.settings.fhir_url)
        try:
            record = named_record(session, named)
        except Conflict:
            return _doubt("This patient has two records in Lesionwise", "Merge them", launch_url)
        if record is None:
            return Cards(cards=[])
        if any(identity_differences(named.name, named.birth_date, Profile((), record.main.details))):
            return _doubt(
                "Lesionwise has another name or birth date under this number", "Check the record", launch_url
            )
        is_open = or_(Case.need.is_not(None), Case.recall_on < today, Case.biopsy_planned_at.is_not(None))
        cases = cases_led_by(actor, [of_patients(Patient.id == record.main.id)], [is_open])
        found = session.scalars(cases.order_by(Case.urgency, Case.created_at).limit(_MOST_CASES)).all()
    cards = [
        Card(
            summary=f"{lesion_name(case.lesion, 'Skin lesion')[:_LONGEST_NAME]}: {summary}",
            detail=detail,
            indicator=indicator,
            links=[Link(url=launch_url, appContext=str(case.id))],
        )
        for case in show_cases(clinic, actor, found)
        for indicator, summary, detail in _due(case, today)
    ]
    return Cards(cards=sorted(cards, key=lambda card: ("critical", "warning", "info").index(card.indicator)))


def _note_context(clinic: Clinic, ehr: Ehr, context: Context) -> None:
    """The call says that the user has opened a chart, which a launch would say only later, if ever."""
    with clinic.db.write() as session:
        if user_id := linked_user_id(session, ehr.id, relative_user(context.userId)):
            leave(session, user_id, (Launch.ehr_id == ehr.id) & (Launch.ehr_patient_id == context.patientId))


def _patient_of(ehr: Ehr, call: PatientViewCall) -> EhrPatient:
    """No card must never mean that the patient could not be looked up."""
    patient_id, base = call.context.patientId, ehr.settings.fhir_url
    try:
        if (patient := EhrPatient.model_validate((call.prefetch or {}).get("patient"))).id == patient_id:
            return patient
    except ValidationError:
        pass
    if not (call.fhirAuthorization and (call.fhirServer or "").rstrip("/") == base):
        raise PreconditionFailed(
            "Prefetch the `patient`, or send fhirAuthorization for the registered FHIR server."
        )
    try:
        return read_patient(FhirServer(base, call.fhirAuthorization.access_token), patient_id)
    except SendingFailed as failure:
        raise PreconditionFailed(str(failure)) from None


def _doubt(summary: str, remedy: str, launch_url: str) -> Cards:
    detail = f"{remedy}. Until then, nothing that is due on their skin lesions can be shown here."
    return Cards(
        cards=[Card(summary=summary, detail=detail, indicator="warning", links=[Link(url=launch_url)])]
    )


def _due(case: CaseView, today: date) -> Iterator[tuple[Indicator, str, str]]:
    standing = case.standing
    conclusion = f"{standing.title}. {standing.advice}"
    gravity: Indicator = (
        "info" if standing.reassuring else "critical" if case.urgency is Urgency.URGENT else "warning"
    )
    match case.need:
        case Need.CANCER_PLAN:
            yield "critical", "cancer on histology, with no plan", conclusion
        case Need.PLAN:
            yield gravity, "needs a plan", conclusion
        case Need.ANSWER:
            yield gravity, "an expert has answered", conclusion
        case Need.RESULT:
            yield gravity, "a histology result is unread", conclusion
        case Need.RETAKE:
            yield "warning", "needs a new photo", conclusion
    if case.recall_on and case.recall_on < today:
        yield "warning", "its recall is overdue", f"It was due to be seen again on {case.recall_on}."
    if (planned := case.biopsy_planned_at) and planned.date() + RESULT_EXPECTED_WITHIN <= today:
        yield (
            "warning",
            "its histology result is missing",
            f"A biopsy or excision was planned on {planned.date()}.",
        )
