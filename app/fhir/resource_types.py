"""The resource types served. Routes, searches and the CapabilityStatement all derive from this list."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from sqlalchemy import and_, exists, func, select, true, tuple_
from sqlalchemy.orm import aliased

from app.access.accounts.actor import Actor
from app.chart.models import Case, CaseAssessment, Lesion
from app.chart.reading import Condition, cases_led_by
from app.chart.schemas.cases import CaseView
from app.chart.terms import Signoff
from app.fhir import parameters as p
from app.fhir import subjects
from app.fhir.elements import Json
from app.fhir.observations import observations
from app.fhir.patients import patients
from app.fhir.referrals import service_requests, tasks
from app.fhir.report import reports, risk_assessments
from app.fhir.terminology import CODE_SYSTEMS
from app.platform.clinic import Clinic

_HL7 = "http://hl7.org/fhir"


@dataclass(frozen=True)
class ResourceType:
    name: str
    summary: str
    parameters: Mapping[str, p.Parameter]


@dataclass(frozen=True)
class CatalogueResourceType(ResourceType):
    """A type with few resources and no patient data, which is searched by listing them all."""

    every: Callable[[Clinic], list[Json]]


@dataclass(frozen=True)
class CaseResourceType(ResourceType):
    """A type whose resources are made from cases."""

    of_case: Callable[[CaseView], list[Json]]
    includes: Mapping[str, str] = field(default_factory=dict)  # the element that each `_include` follows
    among: Callable[[Actor], Condition] = lambda _: true()  # the cases that have such a resource
    one_per_case: bool = False


def _newest_of_its_patient(actor: Actor) -> Condition:
    """A Patient resource is made from that patient's newest case."""
    other = aliased(Case, cases_led_by(actor, [true()], []).subquery())
    newer = (tuple_(other.created_at, other.id) > tuple_(Case.created_at, Case.id)).is_(True)
    own, sibling = aliased(Lesion), aliased(Lesion)
    same_patient = and_(
        own.id == Case.lesion_id, sibling.patient_id == own.patient_id, other.lesion_id == sibling.id
    )
    return and_(
        ~exists().where(other.lesion_id == Case.lesion_id, newer).correlate(Case),
        ~exists().where(same_patient, newer).correlate(Case),
    )


def _devices(clinic: Clinic) -> list[Json]:
    """The model in use, and each that a stored assessment names: one index look-up apiece."""
    column, versions = CaseAssessment.model_version, [""]
    with clinic.db.read() as session:
        while following := session.scalar(select(func.min(column)).where(column > versions[-1])):
            versions.append(following)
    in_use = clinic.model.current().assessor.bundle.version
    return [subjects.device(version) for version in sorted({*versions[1:], in_use})]


_OF_PATIENT = {
    "_lastUpdated": p.LAST_UPDATED,
    **dict.fromkeys(("patient", "subject"), p.SUBJECT),
    **dict.fromkeys(("patient.identifier", "subject.identifier"), p.PATIENT_IDENTIFIER),
}
_OF_CASE = {**_OF_PATIENT, "identifier": p.CASE_IDENTIFIER}
_SUBJECT = dict.fromkeys(("patient", "subject"), "subject")

PATIENT = CaseResourceType(
    "Patient",
    "Identifiers, name, birth date and sex. A quick case has an anonymous one.",
    {"_id": p.by_id(p.case_with_subject), "_lastUpdated": p.LAST_UPDATED, "identifier": p.PATIENT_IDENTIFIER},
    patients,
    among=_newest_of_its_patient,
    one_per_case=True,
)
CODE_SYSTEM = CatalogueResourceType(
    "CodeSystem",
    "The codes that the other resources use.",
    {"_id": p.by_id(), "url": p.URL},
    lambda _: [system.published() for system in CODE_SYSTEMS],
)
CASE_RESOURCE_TYPES = (
    CaseResourceType(
        "DiagnosticReport",
        "A case. Its id is the case's.",
        {
            "_id": p.by_id(p.case_with_id),
            **_OF_CASE,
            "status": p.by_signoff(f"{_HL7}/diagnostic-report-status"),
            "date": p.DATE,
            "media": p.MEDIA,
            "based-on": p.BASED_ON,
        },
        reports,
        {**_SUBJECT, "result": "result", "media": "media", "based-on": "basedOn"},
        one_per_case=True,
    ),
    PATIENT,
    CaseResourceType(
        "Observation",
        "A finding or other fact, the model's assessment, a verdict, a plan or histology.",
        {
            "_id": p.by_id(p.case_with_id),
            **_OF_PATIENT,
            "status": p.by_status(f"{_HL7}/observation-status", tuple(Signoff)),
            "date": p.DATE,
            "code": p.CODE,
        },
        observations,
        {**_SUBJECT, "device": "device", "derived-from": "derivedFrom"},
    ),
    CaseResourceType(
        "RiskAssessment",
        "The cancer risk and the differential, in percent. Its id is the case's.",
        {"_id": p.by_id(p.case_with_id), **_OF_CASE, "date": p.DATE},
        risk_assessments,
        {**_SUBJECT, "performer": "performer"},
    ),
    CaseResourceType(
        "Media",
        "An image. Its bytes are the Binary with the same id.",
        {
            "_id": p.by_id(p.case_with_image),
            **_OF_CASE,
            "status": p.by_status(f"{_HL7}/event-status", ("completed",)),
        },
        subjects.media,
        _SUBJECT,
    ),
    CaseResourceType(
        "ServiceRequest",
        "A referral to an expert.",
        {
            "_id": p.by_id(p.case_with_referral),
            **_OF_CASE,
            "status": p.by_status(
                f"{_HL7}/request-status", ("active", "completed"), while_queued=("active",)
            ),
        },
        service_requests,
        _SUBJECT,
        among=lambda _: Case.referrals.any(),
    ),
    CaseResourceType(
        "Task",
        "Who holds a referral, and its answer. Its id is the ServiceRequest's.",
        {
            "_id": p.by_id(p.case_with_referral),
            **_OF_CASE,
            "status": p.by_status(
                f"{_HL7}/task-status",
                ("requested", "in-progress", "completed"),
                while_queued=("requested", "in-progress"),
            ),
            "focus": p.FOCUS,
        },
        tasks,
        {"patient": "for", "subject": "for", "focus": "focus"},
        among=lambda _: Case.referrals.any(),
    ),
)
RESOURCE_TYPES: dict[str, CaseResourceType | CatalogueResourceType] = {
    **{kind.name: kind for kind in CASE_RESOURCE_TYPES},
    "Device": CatalogueResourceType("Device", "A version of the model.", {"_id": p.by_id()}, _devices),
    CODE_SYSTEM.name: CODE_SYSTEM,
}
