"""A submitted Bundle. Standard elements that affect no result are ignored; unknown ones are refused."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, Field, StrictBool, model_validator

from app.fhir.terminology import CodeSystem
from app.http.large_json import Base64File
from app.platform.schemas import Label, Prose
from ml.schemas.presentation import InputModel


class Coding(BaseModel):
    system: str = ""
    code: str = ""
    display: str = ""


class Concept(BaseModel):
    coding: list[Coding] = []
    text: str = ""

    def codes_in(self, system: str) -> set[str]:
        return {coding.code for coding in self.coding if coding.system == system}

    def code_in(self, system: CodeSystem) -> str:
        codes = self.codes_in(system.url)
        if len(codes) != 1 or not codes <= system.displays.keys():
            raise ValueError(f"Give one code of {system.url}: {', '.join(system.displays)}.")
        return codes.pop()


class Identifier(BaseModel):
    use: str = ""
    type: Concept = Concept()
    system: Label | None = None
    value: Label
    assigner: "Reference | None" = None


class Reference(BaseModel):
    reference: str | None = None
    display: Label | None = None


class Quantity(InputModel):
    value: float
    unit: str = ""
    system: str = ""
    code: str = ""


class Attachment(BaseModel):
    data: Base64File | None = None
    url: str | None = None


class Note(BaseModel):
    text: Prose


class IncomingResource(InputModel):
    unused: ClassVar[str] = ""  # the elements to ignore, separated by white space

    id: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _drop_unused(cls, sent: Any) -> Any:
        if not isinstance(sent, dict):
            return sent
        unused = {"meta", "language", "text", "extension", *cls.unused.split()}
        return {name: sent[name] for name in sent if name not in unused and not name.startswith("_")}


class Patient(IncomingResource):
    unused = """active name telecom deceasedBoolean deceasedDateTime address maritalStatus photo contact link
        multipleBirthBoolean multipleBirthInteger communication generalPractitioner managingOrganization"""

    resourceType: Literal["Patient"]
    identifier: tuple[Identifier, ...] = ()
    gender: Literal["male", "female", "other", "unknown"] = "unknown"
    birthDate: str | None = None


class AboutPatient(IncomingResource):
    subject: Reference | None = None


class Media(AboutPatient):
    unused = """basedOn partOf type modality view encounter issued operator reasonCode deviceName device
        height width frames duration note"""

    resourceType: Literal["Media"]
    status: Literal["completed"]
    identifier: tuple[Identifier, ...] = ()
    createdDateTime: str | None = None
    bodySite: Concept | None = None
    content: Attachment


class Binary(IncomingResource):
    unused = "contentType securityContext"

    resourceType: Literal["Binary"]
    data: Base64File


class Observation(AboutPatient):
    unused = """identifier basedOn partOf category focus encounter effectiveDateTime effectivePeriod note
        effectiveInstant issued performer interpretation method specimen device referenceRange derivedFrom"""

    resourceType: Literal["Observation"]
    status: Literal["registered", "preliminary", "final", "amended", "corrected"]
    code: Concept
    bodySite: Concept | None = None
    valueBoolean: StrictBool | None = None
    valueInteger: int | None = None
    valueQuantity: Quantity | None = None
    valueCodeableConcept: Concept | None = None
    dataAbsentReason: Concept | None = None


class ServiceRequest(AboutPatient):
    unused = """identifier intent priority category code encounter authoredOn requester reasonCode
        reasonReference supportingInfo"""

    resourceType: Literal["ServiceRequest"]
    status: Literal["active"]
    note: tuple[Note, ...] = ()


class DiagnosticReport(AboutPatient):
    """Sent only to give the case an identifier and to get the report back in the response."""

    unused = "status basedOn category code encounter effectiveDateTime performer result media"

    resourceType: Literal["DiagnosticReport"]
    identifier: tuple[Identifier, ...] = ()


class EntryRequest(BaseModel):
    method: Literal["POST", "PUT"]


class Entry(BaseModel):
    fullUrl: str | None = None
    request: EntryRequest | None = None
    resource: Annotated[
        Patient | Media | Binary | Observation | ServiceRequest | DiagnosticReport,
        Field(discriminator="resourceType"),
    ]

    def is_named_by(self, address: str | None) -> bool:
        relative = self.resource.id and f"{self.resource.resourceType}/{self.resource.id}"
        return address is not None and address in (self.fullUrl, relative)


class Bundle(IncomingResource):
    unused = "timestamp link signature"

    resourceType: Literal["Bundle"]
    type: Literal["transaction"]
    identifier: Identifier | None = None
    entry: list[Entry] = Field(max_length=100)
