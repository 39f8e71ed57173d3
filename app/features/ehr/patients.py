"""A patient as an EHR holds them."""

from typing import Any, Literal

from pydantic import Field, ValidationError, field_validator
from sqlalchemy.orm import Session

from app.access.ehr.oauth import FHIR_ID, FhirServer, parsed, step
from app.chart.own_systems import own_systems
from app.chart.schemas.entries import Identifier, NewPatient
from app.features.ehr.elements import Person
from app.platform.errors import Invalid
from app.platform.outbound.sending import SendingFailed


class EhrPatient(Person):
    resourceType: Literal["Patient"]
    id: str = Field(pattern=FHIR_ID)

    @field_validator("identifier", mode="before")
    @classmethod
    def _without_blanks(cls, sent: Any) -> Any:
        """An EHR masks an identifier by leaving out its value."""
        is_list = isinstance(sent, list)
        return [each for each in sent if not isinstance(each, dict) or each.get("value")] if is_list else sent

    @property
    def has_partial_birth_date(self) -> bool:
        return 0 < len(self.birthDate or "") < len("2027-01-31")

    def as_new(self, session: Session, fhir_url: str) -> NewPatient:
        """One who has no number is known by their id at the EHR."""
        try:
            numbers = self.record_numbers(own_systems(session))
            first, *others = numbers or [Identifier(identifier=self.id, issuer=patients_at(fhir_url))]
            born = None if self.has_partial_birth_date else self.birthDate
            details = {"name": self.full_name, "birth_date": born, "sex": self.sex}
            return NewPatient.model_validate({**dict(first), "other_identifiers": others[:20], **details})
        except ValidationError as error:
            cause = Invalid.from_pydantic(error.errors()).message
        except ValueError as error:
            cause = str(error)
        raise Invalid(f"The EHR's record of this patient cannot be used. {cause}", code="unusable_patient")


def patients_at(fhir_url: str) -> str:
    return f"{fhir_url}/Patient"


def read_patient(server: FhirServer, patient_id: str) -> EhrPatient:
    with step("Reading the patient"):
        patient = parsed(EhrPatient, server.request("GET", f"Patient/{patient_id}"))
        if patient.id != patient_id:
            raise SendingFailed("The answer is another patient.")
        return patient
