"""Filling the fields that the clinician left blank, such as from a DICOM file's tags."""

from typing import TypeVar

from ml.photos.photo import Photo
from ml.schemas.presentation import InputModel, LesionExam, PatientProfile, Presentation

Part = TypeVar("Part", bound=InputModel)


def dicom_facts(photo: Photo) -> Presentation | None:
    if (facts := photo.dicom) is None:
        return None
    patient = PatientProfile(age=facts.age, sex=facts.sex)
    return Presentation(patient=patient, lesion=LesionExam(site=facts.site), unreadable=facts.unreadable)


def completed(entered: Presentation, *known: Presentation | None) -> Presentation:
    """Each gap in the patient and the lesion is filled from the first of `known` that can."""
    for other in filter(None, known):
        parts = {
            "patient": fill_gaps(entered.patient, **dict(other.patient)),
            "lesion": fill_gaps(entered.lesion, **dict(other.lesion)),
            "unreadable": tuple(sorted({*entered.unreadable, *other.unreadable})),
        }
        entered = entered.model_copy(update=parts)
    return entered


def fill_gaps(entered: Part, **known: object) -> Part:
    """What the clinician entered wins."""
    return entered.model_copy(update={name: known[name] for name in known if getattr(entered, name) is None})
