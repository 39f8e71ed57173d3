"""What is wrong with a photo, said while the patient is still in the room. Nothing is stored."""

import hashlib

from pydantic import Field

from app.access.accounts.actor import Actor
from app.chart.cases.photos import read_photo
from app.chart.registry import find_patient_id
from app.chart.same_image import case_with_file
from app.chart.schemas.cases import CaseWarning
from app.chart.schemas.entries import PatientIdentity
from app.platform.clinic import Clinic
from app.platform.schemas import View
from ml.schemas.assessment import Reason


class PhotoCheck(View):
    sha256: str
    media_type: str
    retake_reasons: list[Reason] = Field(description="Empty if the photo is good enough to assess.")
    warnings: list[CaseWarning]


def check_photo(clinic: Clinic, actor: Actor, *, image: bytes, patient: PatientIdentity) -> PhotoCheck:
    """Run it through the gate."""
    photo, sha256 = read_photo(image), hashlib.sha256(image).hexdigest()
    return PhotoCheck(
        sha256=sha256,
        media_type=photo.media_type,
        retake_reasons=clinic.model.current().assessor.retake_reasons(photo),
        warnings=same_image_warnings(clinic, actor, sha256=sha256, patient=patient),
    )


def same_image_warnings(
    clinic: Clinic, actor: Actor, *, sha256: str, patient: PatientIdentity
) -> list[CaseWarning]:
    with clinic.db.read() as session:
        patient_id = find_patient_id(session, identifier=patient.identifier, issuer=patient.issuer)
        other = case_with_file(session, actor, sha256=sha256, patient_id=patient_id)
    return CaseWarning.of_same_image(other)
