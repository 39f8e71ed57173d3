"""A case as it is entered, moved and searched for."""

from typing import Annotated, Any, Self
from uuid import UUID

from pydantic import Field, ValidationError, model_validator

from app.chart.details import LesionHistory, PastDate, PatientDetails, PatientFacts
from app.chart.terms import CaseStatus, StandingCode, Urgency
from app.platform.errors import Invalid
from app.platform.schemas import Instant, Label, Prose
from app.platform.storage.paging import Paging
from app.platform.storage.tables import now
from ml.schemas.assessment import Outcome
from ml.schemas.presentation import InputModel, LesionExam, PatientProfile, Presentation
from ml.tables.ages import age_on
from ml.vocabulary import CANCERS, Diagnosis, Side

_Risk = Annotated[float | None, Field(ge=0, le=1, description="Of `assessment.cancer_risk`, from 0 to 1.")]


class Identifier(InputModel):
    identifier: Label = Field(description="Such as a record number.")
    issuer: Label | None = Field(None, description="Who gave the identifier, if not this clinic.")


class PatientIdentity(InputModel):
    identifier: Label | None = Field(None, description="Such as a record number. None for a quick case.")
    issuer: Label | None = Field(None, description="Who gave the identifier, if not this clinic.")
    other_identifiers: list[Identifier] = Field(
        [], max_length=20, description="Any of them finds the patient, and new ones are added to the record."
    )

    @model_validator(mode="after")
    def _issuer_needs_identifier(self) -> Self:
        if (self.issuer or self.other_identifiers) and not self.identifier:
            raise ValueError("An issuer or a further identifier needs an identifier.")
        return self

    @property
    def identifiers(self) -> list[Identifier]:
        first = [Identifier(identifier=self.identifier, issuer=self.issuer)] if self.identifier else []
        return [*first, *self.other_identifiers]


class PatientEntry(PatientFacts, PatientProfile, PatientIdentity):
    """A name or birth date that contradicts the record is refused with 409."""

    @property
    def facts(self) -> dict[str, Any]:
        """What it says for the patient's record, as JSON."""
        return self.model_dump(mode="json", include=set(PatientFacts.model_fields), exclude_none=True)


class NewPatient(PatientDetails, PatientIdentity):
    identifier: Label = Field(description="Such as a record number.")
    confirmed: bool = Field(False, description="Go on although the age or sex differs from the record's.")

    @property
    def as_entry(self) -> PatientEntry:
        return PatientEntry(**self.model_dump(exclude={"confirmed"}))


class LesionEntry(LesionHistory, LesionExam):
    id: UUID | None = Field(None, description="A lesion seen before, to add this case to its timeline.")
    side: Side | None = None
    label: Label | None = Field(None, description="Where it is, in your own words, such as `left scapula`.")


class NewCase(Presentation):
    patient: PatientEntry = PatientEntry()
    lesion: LesionEntry = LesionEntry()
    external_id: Label | None = Field(None, description="Your own system's id for this case.")
    order_number: Label | None = Field(None, description="Of the request in your own system.")
    requested_urgency: Urgency | None = Field(None, description="The case is at least this urgent.")
    taken_on: PastDate | None = Field(None, description="The photo's date. By default, the one in its file.")
    question: Prose = Field("", description="For the expert. Asking one refers the case.")
    impression: Diagnosis | None = Field(
        None, description="Your own, before the result. A cancer counts as suspecting malignancy."
    )

    @model_validator(mode="after")
    def _age_fits_birth_date(self) -> Self:
        patient, today = self.patient, now().date()
        if patient.birth_date and patient.age is not None:
            ages = [age_on(day, patient.birth_date) for day in (self.taken_on or today, today)]
            if not min(ages) - 1 <= patient.age <= max(ages) + 1:
                raise ValueError(f"The age is {patient.age}, but the birth date makes it {ages[0]}.")
        return self

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            return cls.model_validate_json(text.strip() or "{}")
        except ValidationError as error:
            raise Invalid.from_pydantic(error.errors(), whole="case") from None

    @property
    def presentation(self) -> Presentation:
        """What was entered for the model: nothing that identifies the patient."""
        implied = {"asks_expert": bool(self.question), "suspects_malignancy": self.impression in CANCERS}
        return Presentation(
            patient=PatientProfile(**self.patient.model_dump(include=set(PatientProfile.model_fields))),
            lesion=LesionExam(**self.lesion.model_dump(include=set(LesionExam.model_fields))),
            findings=self.findings,
            unreadable=self.unreadable,
            concern=self.concern.model_copy(update={name: True for name in implied if implied[name]}),
        )


class Filing(InputModel):
    """Where a case belongs. With neither a patient nor a lesion, it is a quick case."""

    patient: PatientIdentity = PatientIdentity()
    lesion_id: UUID | None = Field(
        None,
        description="A lesion on record. By default, a new one if the patient changes, or else the same.",
    )
    new_lesion: bool = Field(False, description="Part the case from its lesion's other cases.")
    side: Side | None = Field(None, description="Of the case's own or new lesion. Left out, it stays.")
    label: Label | None = Field(None, description="Likewise.")
    confirmed: bool = Field(
        False, description="Go on although the case's birth date differs from the patient's."
    )

    @model_validator(mode="after")
    def _one_destination(self) -> Self:
        if self.lesion_id and self.new_lesion:
            raise ValueError("Give a lesion on record or ask for a new one, not both.")
        return self


class CaseFilter(Paging):
    standing: StandingCode | None = Field(None, description="By `standing.code`.")
    status: CaseStatus | None = None
    outcome: Outcome | None = Field(None, description="By the model's own `assessment.outcome`.")
    min_cancer_risk: _Risk = None
    max_cancer_risk: _Risk = None
    urgency: Urgency | None = None
    created_since: Instant | None = None
    created_before: Instant | None = None
    mine: bool = Field(False, description="Only cases that the caller created.")
    patient_id: UUID | None = None
    lesion_id: UUID | None = None
    external_id: Label | None = None
    changed_since: Instant | None = Field(None, description="Lists by time of change, oldest first.")


class CaseSearch(CaseFilter):
    """Holds patient data, so it travels in a request's body."""

    patient_identifier: Label | None = Field(None, description="Any of the patient's, in any letter case.")
