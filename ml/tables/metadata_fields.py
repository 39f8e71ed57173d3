"""The columns of a table about images, and how to tell one that only resembles them."""

from collections.abc import Sequence
from difflib import get_close_matches

from ml.schemas.presentation import Concern
from ml.tables.ages import UNITS
from ml.tables.columns import Field, mostly, words_of
from ml.tables.identifiers import BIRTH_DATE, EXTERNAL_ID, ISSUER, NAME, PATIENT
from ml.tables.site_columns import SIDE, SITE
from ml.tables.spelling import normalise
from ml.tables.table import Table
from ml.vocabulary import FINDINGS

IMAGE_COLUMNS = (
    *("image_id", "isic_id", "imageid", "img_id", "image_name", "image"),
    *("filename", "file_name", "file"),
)
CONCERNS = {name: field.title or name for name, field in Concern.model_fields.items()}
# The unit of each; `age` is in years unless the cell or an `age_unit` column says otherwise.
AGE_FIELDS = {"age": None, "age_months": "months", "age_weeks": "weeks", "age_days": "days"}

_AGE_HEADINGS = ("age", "age_years", "age_yrs", "age_in_years", "patient_age", "age_approx")
_MORE_HEADINGS = {"changing": ("changed", "change"), "bleeding": ("bleeds", "bleed")}
# Published columns that resemble ours: MILK10k's machine scores, and the ISIC Archive's details.
_FOREIGN_PREFIXES = ("monet_", "mel_", "skin_tone", "lesion_id", "patient_id")
# Words that give away a column about something which would refer the case.
_TELLING_WORDS = {
    "age": {"age", "dob", "birth", "birthdate", "birthday", "born", "yob"},
    "fitzpatrick": {"phototype", "fst"},
    "changing": {"change", "changed", "changes", "evolving", "evolution", "grew", "growing"},
    "bleeding": {"bleed", "bleeds", "bled"},
    "suspects_malignancy": {"concern", "concerns", "suspicious", "suspected", "impression"},
    "asks_expert": {"question"},
}
_FINDING_NAMES = {finding.name for finding in FINDINGS}


def _looks_like(column: str, name: str, headings: Sequence[str]) -> bool:
    """Whether an unknown heading is a misspelling, shortening or rewording of a field's."""
    if column.startswith(_FOREIGN_PREFIXES):
        return False
    # A shared prefix would make patient_name resemble patient_age.
    bare = column.removeprefix("patient_").removeprefix("lesion_")
    words, own = set(bare.split("_")), name.split("_")
    is_yes_or_no = name in _FINDING_NAMES or name in CONCERNS
    lengthened = words >= set(own) if is_yes_or_no else bare.startswith(f"{own[0]}_")
    shortened = len(bare) >= 5 and bare != "scale" and (name.startswith(bare) or words <= set(own))
    reworded = own[0] in words and len(own[0]) > 8  # such as arborizing_vessels
    return (
        lengthened
        or reworded
        or (shortened and name in _FINDING_NAMES)
        or not words.isdisjoint(_TELLING_WORDS.get(name, ()))
        or bool(get_close_matches(bare, headings, n=1, cutoff=0.8))
    )


def looks_like_age(column: str) -> bool:
    return _looks_like(column, "age", _AGE_HEADINGS)


def _field(name: str, label: str, *headings: str) -> Field:
    """Leaving out a column that resembles such a field, when it is absent, would change the assessment."""
    return Field(
        name,
        label,
        headings,
        resembles=lambda _table, column, is_read: not is_read and _looks_like(column, name, headings),
    )


def _unit_in_heading(column: str) -> str | None:
    words = words_of(column) - {"patient", "in"}
    others = words - {"age"}
    return UNITS.get(others.pop()) if "age" in words and len(others) == 1 else None


def _age_field(name: str, unit: str) -> Field:
    return Field(name, f"Age in {unit}", recognises=lambda _table, column: _unit_in_heading(column) == unit)


def _resembles_age_unit(table: Table, column: str, is_read: bool) -> bool:
    return not is_read and mostly(table, column, lambda cell: len(cell) > 2 and cell.casefold() in UNITS)


FIELDS = (
    Field("image_id", "Image", IMAGE_COLUMNS, required=True),
    Field(
        "age_unit", "Unit of the age", ("age_unit", "age_units", "unit_of_age"), resembles=_resembles_age_unit
    ),
    Field(
        "age",
        "Age",
        _AGE_HEADINGS,
        recognises=lambda _table, column: _unit_in_heading(column) == "years",
        resembles=lambda _table, column, is_read: not is_read and looks_like_age(column),
    ),
    *(_age_field(name, unit) for name, unit in AGE_FIELDS.items() if unit),
    BIRTH_DATE,
    Field("photo_date", "Date of the photo", ("photo_date", "image_date", "date_taken", "acquisition_date")),
    _field("sex", "Sex", "sex", "gender", "patient_sex"),
    # MILK10k's skin_tone_class is another scale.
    _field(
        *("fitzpatrick", "Skin type", "fitzpatrick", "fitzpatrick_skin_type", "fitzpatrick_type"),
        *("skin_type", "fitspatrick"),
    ),
    _field("ethnicity", "Ethnicity", "ethnicity"),
    _field("geography", "Geography", "geography"),
    SITE,
    _field(
        *("size_mm", "Size in mm", "size_mm", "size", "diameter_mm", "diameter", "lesion_size_mm"),
        *("lesion_size", "clin_size_long_diam_mm"),
    ),
    *(
        _field(name, label, name, normalise(label), *_MORE_HEADINGS.get(name, ()))
        for name, label in CONCERNS.items()
    ),
    *(_field(finding.name, finding.label, finding.name, normalise(finding.label)) for finding in FINDINGS),
)
# A batch files its images as cases, so its table may say whose they are.
BATCH_FIELDS = (*FIELDS, PATIENT, ISSUER, NAME, SIDE, EXTERNAL_ID)
