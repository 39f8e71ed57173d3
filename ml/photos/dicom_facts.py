"""What a DICOM file's tags say about the patient and the lesion."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import Literal

from pydicom import Dataset

from ml.photos.photo import DicomFacts
from ml.schemas.presentation import OLDEST_AGE
from ml.tables.ages import age_on, read_age
from ml.tables.identifiers import names_nobody
from ml.tables.sites import Place, coded_place, read_place
from ml.tables.spelling import is_unknown, read_date, today
from ml.vocabulary import Sex, Site

_SEXES = {"F": Sex.FEMALE, "M": Sex.MALE, "O": Sex.OTHER}
# Nearest to the taking of the photo first.
_PHOTO_DATES = (
    *("AcquisitionDate", "AcquisitionDateTime", "StudyDate", "ContentDate", "SeriesDate"),
    *("PerformedProcedureStepStartDate", "InstanceCreationDate"),
)
_SITE_SEQUENCES = (
    *("AnatomicRegionSequence", "AnatomicRegionModifierSequence"),
    *("PrimaryAnatomicStructureSequence", "PrimaryAnatomicStructureModifierSequence"),
)


def text_of(dataset: Dataset, keyword: str) -> str:
    return str(dataset.get(keyword) or "").strip()


def read_facts(dataset: Dataset) -> DicomFacts:
    unreadable: list[Literal["age", "site"]] = []
    age = site = born = None
    with suppress(ValueError):
        born = _birth_date(dataset)
    try:
        age = _age(dataset, born)
    except ValueError:
        unreadable.append("age")
    try:
        site = _site(dataset)
    except ValueError:
        unreadable.append("site")
    patient_id = text_of(dataset, "PatientID")
    return DicomFacts(
        patient_id=None if names_nobody(patient_id) else patient_id,
        age=age,
        sex=_SEXES.get(text_of(dataset, "PatientSex").upper()),
        site=site,
        birth_date=born,
        unreadable=tuple(unreadable),
    )


def _given(dataset: Dataset, keyword: str) -> str | None:
    text = text_of(dataset, keyword)
    return None if is_unknown(text) else text


def _birth_date(dataset: Dataset) -> date | None:
    written = _given(dataset, "PatientBirthDate")
    if not written or not written.strip("0"):
        return None
    born = read_date(written, None)
    if not 0 <= age_on(today(), born) <= OLDEST_AGE:
        raise ValueError("Nobody alive was born then.")
    return born


def _age(dataset: Dataset, born: date | None) -> int | None:
    """The younger of the stated age and the birth date's, so that no child passes as an adult."""
    ages = []
    if born:
        ages.append(age_on(next((day for day in photo_dates(dataset) if born <= day), today()), born))
    stated = _given(dataset, "PatientAge")
    with suppress(ValueError):
        if stated and 0 <= (years := read_age(stated)) <= OLDEST_AGE:
            ages.append(years)
    if not ages and (stated or _birth_date(dataset)):
        raise ValueError("The age cannot be read.")
    return min(ages, default=None)


def photo_dates(dataset: Dataset) -> Iterator[date]:
    for keyword in _PHOTO_DATES:
        written = text_of(dataset, keyword)
        with suppress(ValueError):
            yield min(read_date(written[:8] if written[:8].isdigit() else written, None), today())


def _site(dataset: Dataset) -> Site | None:
    """All descriptions are read together, so that "sole" in one refines "foot" in another."""
    body_part = _given(dataset, "BodyPartExamined")
    places = [read_place(body_part)] if body_part else []
    place = Place.joining([*places, *_coded_places(dataset)])
    if place.is_vague:
        raise ValueError("The descriptions name no one site.")
    return place.site


def _coded_places(dataset: Dataset) -> Iterator[Place]:
    for sequence in _SITE_SEQUENCES:
        for item in dataset.get(sequence) or ():
            code, meaning = text_of(item, "CodeValue"), text_of(item, "CodeMeaning")
            if code or meaning:
                yield coded_place(text_of(item, "CodingSchemeDesignator"), code, meaning)
            yield from _coded_places(item)
