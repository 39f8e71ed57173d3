from uuid import UUID

from app.features.erasure.erase import case_without_patient, erase, patient, read_extent
from app.features.erasure.schemas import Confirmation, Erased, Extent
from app.http.dependencies import ThisClinic
from app.http.permissions import Admin
from app.http.routing import api_router

router = api_router("Erasure")


@router.get("/patients/{patient_id}/erasure")
def preview_patient_erasure(clinic: ThisClinic, actor: Admin, patient_id: UUID) -> Extent:
    """What erasing this patient would remove."""
    return read_extent(clinic, actor, find=patient, subject_id=patient_id)


@router.post("/patients/{patient_id}/erasure")
def erase_patient(clinic: ThisClinic, actor: Admin, patient_id: UUID, typed: Confirmation) -> Erased:
    """Remove the patient with every lesion, case and image, for good. Only the audit trail's ids stay."""
    return erase(clinic, actor, find=patient, subject_id=patient_id, typed=typed)


@router.get("/cases/{case_id}/erasure")
def preview_case_erasure(clinic: ThisClinic, actor: Admin, case_id: UUID) -> Extent:
    """What erasing this case would remove. 409 if it has a patient."""
    return read_extent(clinic, actor, find=case_without_patient, subject_id=case_id)


@router.post("/cases/{case_id}/erasure")
def erase_case(clinic: ThisClinic, actor: Admin, case_id: UUID, typed: Confirmation) -> Erased:
    """Remove a case that has no patient, with its images, for good. 409 if it has a patient."""
    return erase(clinic, actor, find=case_without_patient, subject_id=case_id, typed=typed)
