"""A submitted Bundle. Standard elements that affect no result are passed over; unknown ones are refused."""

import re
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, Field, StrictBool, model_validator

from app.features.ehr.elements import Concept, Identifier, Person, Reference
from app.fhir.terminology import CodeSystem
from app.http.large_json import Base64File
from app.platform.schemas import Prose
from ml.schemas.presentation import InputModel

_BOOKKEEPING = ("meta", "language", "text")  # not worth a word in the answer


def code_in(concept: Concept, system: CodeSystem) -> str:
    codes = concept.codes_in(system.url)
    if len(codes) != 1 or not codes <= system.displays.keys():
        raise ValueError(f"Give one code of {system.url}: {', '.join(system.displays)}.")
    return codes.pop()


class Quantity(InputModel):
    value: float
    unit: str = ""
    system: str = ""
    code: str = ""


class Attachment(BaseModel):
    contentType: str = ""
    data: Base64File | None = None
    url: str | None = None
    creation: str | None = None


class Note(BaseModel):
    text: Prose


class IncomingResource(InputModel):
    unused: ClassVar[str] = ""  # the elements to pass over, separated by white space

    id: str | None = None
    passed_over: tuple[str, ...] = ()  # those of them that were sent

    @model_validator(mode="before")
    @classmethod
    def _drop_unused(cls, sent: Any) -> Any:
        if not isinstance(sent, dict):
            return sent
        names = [name for name in sent if name not in _BOOKKEEPING and not name.startswith("_")]
        unused = [name for name in names if cls._is_unused(name)]
        return {name: sent[name] for name in names if not cls._is_unused(name)} | {"passed_over": unused}

    @classmethod
    def _is_unused(cls, name: str) -> bool:
        return name == "extension" or name in cls.unused.split()


class Patient(IncomingResource, Person):
    unused = """active telecom deceasedBoolean deceasedDateTime address maritalStatus photo contact link
        multipleBirthBoolean multipleBirthInteger communication generalPractitioner managingOrganization"""

    resourceType: Literal["Patient"]


class AboutPatient(IncomingResource):
    subject: Reference | None = None


class Period(BaseModel):
    start: str | None = None


class Media(AboutPatient):
    unused = "basedOn partOf type encounter issued operator deviceName device height width frames duration"

    resourceType: Literal["Media"]
    status: Literal["completed"]
    identifier: tuple[Identifier, ...] = ()
    modality: Concept = Concept()
    view: Concept = Concept()
    createdDateTime: str | None = None
    createdPeriod: Period = Period()
    bodySite: Concept | None = None
    reasonCode: tuple[Concept, ...] = ()
    note: tuple[Note, ...] = ()
    content: Attachment


class Content(BaseModel):
    attachment: Attachment


class DocumentReference(AboutPatient):
    """A photo, as some EHRs send one; or a document, which is not read."""

    unused = """masterIdentifier docStatus category date author authenticator custodian relatesTo description
        securityLabel context"""

    resourceType: Literal["DocumentReference"]
    status: Literal["current"]
    identifier: tuple[Identifier, ...] = ()
    type: Concept = Concept()
    content: tuple[Content, ...] = ()

    @property
    def photos(self) -> list[Attachment]:
        attachments = (each.attachment for each in self.content)
        return [each for each in attachments if re.match("image/|application/dicom", each.contentType, re.I)]


class Binary(IncomingResource):
    unused = "securityContext"

    resourceType: Literal["Binary"]
    contentType: str = ""
    data: Base64File


class Observation(AboutPatient):
    unused = """identifier basedOn partOf category focus encounter effectiveDateTime effectivePeriod
        effectiveInstant issued performer interpretation method specimen device referenceRange derivedFrom"""

    resourceType: Literal["Observation"]
    status: Literal["registered", "preliminary", "final", "amended", "corrected"]
    code: Concept
    bodySite: Concept | None = None
    note: tuple[Note, ...] = ()
    valueBoolean: StrictBool | None = None
    valueInteger: int | None = None
    valueQuantity: Quantity | None = None
    valueCodeableConcept: Concept | None = None
    dataAbsentReason: Concept | None = None


class ServiceRequest(AboutPatient):
    unused = """instantiatesCanonical instantiatesUri basedOn replaces intent category code orderDetail
        encounter occurrenceDateTime occurrencePeriod authoredOn requester performerType performer
        locationCode locationReference reasonReference insurance supportingInfo patientInstruction
        relevantHistory"""

    resourceType: Literal["ServiceRequest"]
    status: Literal["active"]
    doNotPerform: Literal[False] = False
    identifier: tuple[Identifier, ...] = ()
    requisition: Identifier | None = None
    priority: Literal["routine", "urgent", "asap", "stat"] | None = None
    bodySite: tuple[Concept, ...] = ()
    reasonCode: tuple[Concept, ...] = ()
    note: tuple[Note, ...] = ()


class DiagnosticReport(AboutPatient):
    """Sent only to give the case an identifier and to get the report back in the response."""

    unused = "status basedOn category code encounter effectiveDateTime performer result media"

    resourceType: Literal["DiagnosticReport"]
    identifier: tuple[Identifier, ...] = ()


class Surrounding(AboutPatient):
    """Who, where and when, which change no result. Only its subject is checked."""

    resourceType: Literal[
        "Appointment",
        "Coverage",
        "Device",
        "Encounter",
        "Endpoint",
        "HealthcareService",
        "Location",
        "Organization",
        "Practitioner",
        "PractitionerRole",
        "Provenance",
        "RelatedPerson",
    ]

    @classmethod
    def _is_unused(cls, name: str) -> bool:
        return name not in ("resourceType", "id", "subject")


class EntryRequest(IncomingResource):
    """Conditions on a version are unknown elements, since nothing here has versions."""

    method: Literal["POST", "PUT"]
    url: str = ""
    ifNoneExist: str | None = None


class Entry(BaseModel):
    fullUrl: str | None = None
    request: EntryRequest = EntryRequest(method="POST")
    resource: Annotated[
        Patient
        | Media
        | DocumentReference
        | Binary
        | Observation
        | ServiceRequest
        | DiagnosticReport
        | Surrounding,
        Field(discriminator="resourceType"),
    ]

    @property
    def target(self) -> str | None:
        """What a conditional create or an update names: `Type?search` or `Type/id`."""
        kind, request = self.resource.resourceType, self.request
        if request.ifNoneExist:
            return f"{kind}?{re.sub(r'^[^=?]*[?]', '', request.ifNoneExist)}"
        if request.method == "PUT" and (named := re.search(rf"\b{kind}[/?].+", request.url)):
            return named[0]
        return f"{kind}/{self.resource.id}" if request.method == "PUT" and self.resource.id else None

    def is_named_by(self, address: str | None) -> bool:
        relative = self.resource.id and f"{self.resource.resourceType}/{self.resource.id}"
        if address is None:
            return False
        return address in (self.fullUrl, relative, self.target) or (self.fullUrl or "").endswith(
            f"/{address}"
        )


class Bundle(IncomingResource):
    unused = "timestamp link signature"

    resourceType: Literal["Bundle"]
    type: Literal["transaction"]
    identifier: Identifier | None = None
    entry: list[Entry] = Field(max_length=100)
