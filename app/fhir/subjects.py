"""Who and what a case is about: its subject and Media, and the Device that assessed it."""

import re
from uuid import UUID

from app.chart.schemas.cases import CaseView
from app.chart.terms import ImageKind
from app.fhir.elements import HL7_SYSTEMS, MACHINE_MADE, Json, concept, reference, resource, uuid_identifier
from app.fhir.terminology import DERMOSCOPY, EXTERNAL_ID, SITE, SNOMED

_DERMOSCOPY = concept(SNOMED, DERMOSCOPY, "Dermoscopic photography")


def meta_of(case: CaseView, *, machine_made: bool = False) -> Json:
    return {"lastUpdated": case.updated_at, "security": [MACHINE_MADE] if machine_made else None}


def identifiers_of(case: CaseView) -> list[Json | None]:
    external = {"system": EXTERNAL_ID, "value": case.external_id} if case.external_id else None
    return [uuid_identifier(case.id), external]


def subject_of(case: CaseView) -> Json:
    return reference("Patient", patient_id_of(case))


def site_of(case: CaseView) -> Json | None:
    return SITE.concept(case.lesion.site) if case.lesion.site else None


def patient_id_of(case: CaseView) -> UUID:
    """FHIR needs a subject, so a quick case gets an anonymous one, which its lesion's other cases share."""
    return case.patient.id or case.lesion.id


def media(case: CaseView) -> list[Json]:
    return [
        resource(
            "Media",
            image.id,
            meta=meta_of(case),
            identifier=identifiers_of(case),
            status="completed",
            type=concept(f"{HL7_SYSTEMS}/media-type", "image", "Image"),
            modality=_DERMOSCOPY if image.kind is ImageKind.DERMOSCOPIC else {"text": image.kind.label},
            subject=subject_of(case),
            createdDateTime=image.taken_on and image.taken_on.isoformat(),
            issued=image.created_at,
            bodySite=site_of(case),
            content={"contentType": "image/jpeg", "url": f"Binary/{image.id}"},
        )
        for image in case.images
    ]


def assessed_media(case: CaseView) -> Json | None:
    return reference("Media", case.image_id) if case.has_photo else None


def device_of(case: CaseView) -> Json:
    return reference("Device", _device_id(case.assessment.model_version))


def device(model_version: str) -> Json:
    return resource(
        "Device",
        _device_id(model_version),
        deviceName=[{"name": "Lesionwise", "type": "user-friendly-name"}],
        type={"text": "Decision support software for skin lesions"},
        version=[{"value": model_version}],
        note=[{"text": "Not a cleared medical device."}],
    )


def _device_id(model_version: str) -> str:
    return re.sub(r"[^A-Za-z0-9.]", "-", model_version)[-64:]
