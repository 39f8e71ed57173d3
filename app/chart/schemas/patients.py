import hashlib
from datetime import date, datetime
from typing import Self
from uuid import UUID

from pydantic import Field, computed_field, model_validator

from app.access.accounts.actor import AccountName
from app.chart.details import PatientDetails
from app.chart.schemas.cases import CaseView
from app.platform.schemas import Label, View
from ml.schemas.presentation import InputModel
from ml.vocabulary import Pathology, Side, Site

MOST_CASES = 200


class PatientSearch(InputModel):
    """Holds patient data, so it travels in a request's body. Give `text`, or any of the others."""

    text: Label | None = Field(None, description="An identifier, or words of a name, a birth date or both.")
    identifier: Label | None = Field(None, description="Its beginning, in any letter case.")
    name: Label | None = Field(None, description="The beginnings of its words, in any order.")
    birth_date: date | None = None
    limit: int = Field(25, ge=1, le=200)

    @model_validator(mode="after")
    def _seeks_one_thing(self) -> Self:
        if sum(map(bool, (self.text, self.identifier, self.name or self.birth_date))) != 1:
            raise ValueError("Search by text, by identifier, or by name and birth date.")
        return self


class PatientCorrection(PatientDetails):
    """A field that is left out stays as it is, and null clears one."""

    identifier: Label | None = Field(None, description="Replaces the main identifier and its issuer.")
    issuer: Label | None = None
    version: Label | None = Field(None, description="The one that you read. Refused if it is out of date.")

    @model_validator(mode="after")
    def _issuer_needs_identifier(self) -> Self:
        if self.issuer and not self.identifier:
            raise ValueError("An issuer needs an identifier.")
        return self


class Merge(InputModel):
    patient_id: UUID = Field(description="The duplicate, which is merged into the patient in the path.")


class PatientBanner(PatientDetails):
    id: UUID
    identifier: str
    issuer: str | None
    age: int | None = Field(description="Today.")


class JoinedRecord(View):
    id: UUID
    identifier: str
    issuer: str | None
    merged_at: datetime | None = Field(description="Set if it was a record of its own.")


class PatientRecord(PatientBanner):
    other_identifiers: list[JoinedRecord]

    @computed_field(description="Changes whenever the identifier or a detail does.")  # type: ignore[prop-decorator]
    @property
    def version(self) -> str:
        said = [getattr(self, field) for field in ("identifier", "issuer", *PatientDetails.model_fields)]
        return hashlib.sha256(repr(said).encode()).hexdigest()[:16]


class StatementView(View):
    created_at: datetime
    author: AccountName
    case_id: UUID | None = Field(description="The case that it came with, if any.")
    said: dict[str, str | int | bool | None]


class PatientSummary(PatientBanner):
    lesion_count: int
    last_case_at: datetime | None


class Duplicate(PatientSummary):
    reason: str


class PatientMatches(View):
    items: list[PatientSummary] = Field(
        description="By identifier, so an exact match is first; then by name."
    )
    more: bool = Field(description="Others match too: send more of the identifier or name.")


class LesionView(View):
    id: UUID
    number: int | None
    site: Site | None
    side: Side | None
    label: str | None
    cancer: Pathology | None = Field(description="What histology found in any of its cases.")
    cases: list[CaseView] = Field(description="Newest first.")


class Timeline(LesionView):
    more: bool = Field(description=f"It has over {MOST_CASES} cases. List them with `lesion_id`.")


class PatientView(PatientRecord):
    statements: list[StatementView] = Field(description="Who changed which detail, newest first.")
    lesions: list[LesionView] = Field(description="The most recently seen first.")
    more: bool = Field(description=f"They have over {MOST_CASES} cases. List them with `patient_id`.")

    @property
    def newest_case(self) -> CaseView | None:
        return self.lesions[0].cases[0] if self.lesions else None
