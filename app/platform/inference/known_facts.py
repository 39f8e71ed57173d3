"""Filling the fields that the clinician left blank, such as from a DICOM file's tags."""

from typing import TypeVar

from ml.photos.photo import Photo
from ml.schemas.presentation import InputModel, Presentation

Part = TypeVar("Part", bound=InputModel)


def with_dicom_facts(presentation: Presentation, photo: Photo) -> Presentation:
    if (facts := photo.dicom) is None:
        return presentation
    patient = fill_gaps(presentation.patient, age=facts.age, sex=facts.sex)
    lesion = fill_gaps(presentation.lesion, site=facts.site)
    return presentation.model_copy(update={"patient": patient, "lesion": lesion})


def fill_gaps(entered: Part, **known: object) -> Part:
    """What the clinician entered wins."""
    return entered.model_copy(update={name: known[name] for name in known if getattr(entered, name) is None})
