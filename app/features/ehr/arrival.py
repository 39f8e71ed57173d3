"""Who and which patient a launch brought."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self
from uuid import UUID

from pydantic import BaseModel

from app.access.ehr.launching import LaunchRequest, launching_ehr, redeem, user_named_in
from app.access.ehr.oauth import FhirServer, signed
from app.access.ehr.registry import find_ehr
from app.access.smart.signatures import InvalidClient, unverified
from app.access.sso.provider import verified_email
from app.chart.schemas.entries import NewPatient
from app.features.ehr.patients import read_patient
from app.platform.clinic import Clinic
from app.platform.errors import AppError, BadRequest, Invalid, NotFound
from app.platform.outbound.sending import SendingFailed

_SEAL_SECONDS = 600
_SEAL = "ES384"


class EhrFailed(AppError):
    status = 424  # the fault is the other server's, so it is not logged as ours
    code = "ehr_failed"


@contextmanager
def asking_ehr() -> Iterator[None]:
    try:
        yield
    except SendingFailed as failure:
        raise EhrFailed(f"The launch from the EHR failed. {failure} Try again, or tell your admin.") from None


class Arrival(BaseModel):
    ehr_id: UUID
    ehr_user: str
    verified_email: str | None
    patient: NewPatient
    lacks_age: bool  # the EHR gave only a year or a month of birth
    ehr_patient_id: str
    encounter_id: str | None
    app_context: str | None  # from the link of a card

    @classmethod
    def of(cls, clinic: Clinic, attempt: LaunchRequest, *, code: str, callback: str) -> Self:
        """The EHR's access token is used for this one read, and is never stored."""
        ehr = launching_ehr(clinic, attempt.iss)
        with asking_ehr():
            token, claims = redeem(ehr, attempt, code=code, callback=callback)
            user = user_named_in(claims)
            if token.patient is None:
                raise Invalid(
                    "The EHR named no patient. Open Lesionwise from a patient's chart.", code="no_patient"
                )
            patient = read_patient(FhirServer(ehr.settings.fhir_url, token.access_token), token.patient)
        with clinic.db.read() as session:
            new = patient.as_new(session, ehr.settings.fhir_url)
        return cls(
            ehr_id=ehr.id,
            ehr_user=user,
            verified_email=verified_email(claims),
            patient=new,
            lacks_age=patient.has_partial_birth_date,
            ehr_patient_id=patient.id,
            encounter_id=token.encounter,
            app_context=token.appContext,
        )

    def sealed(self, clinic: Clinic) -> str:
        """For a form's hidden field, so that nothing of the patient is stored before a login."""
        with clinic.db.read() as session:
            ehr = find_ehr(session, self.ehr_id)
        return signed(
            ehr,
            {"iss": str(ehr.id), "arrival": self.model_dump(mode="json")},
            seconds=_SEAL_SECONDS,
            alg=_SEAL,
        )

    @classmethod
    def unsealed(cls, clinic: Clinic, seal: str) -> Self:
        from joserfc import jwt
        from joserfc.errors import JoseError
        from joserfc.jwk import import_key

        try:
            with clinic.db.read() as session:
                key = import_key(find_ehr(session, UUID(unverified(seal)[1])).private_keys[_SEAL])
            claims = jwt.decode(seal, key, [_SEAL]).claims
            jwt.JWTClaimsRegistry(exp={"essential": True}).validate(claims)
            return cls.model_validate(claims.get("arrival"))
        except (InvalidClient, NotFound, JoseError, ValueError, TypeError):
            raise launch_expired() from None


def launch_expired() -> BadRequest:
    message = "This launch took too long, or its cookie was blocked. Launch again, or launch in a tab."
    return BadRequest(message, code="launch_expired")
