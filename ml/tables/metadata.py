"""What a table says about each image's patient, lesion and findings."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from pathlib import Path

from pydantic import ValidationError

from ml.photos.formats import IMAGE_SUFFIXES
from ml.schemas.presentation import Concern, Presentation
from ml.tables.reader import Row, Table, read_table
from ml.tables.sites import narrower_site, site_named
from ml.tables.spelling import normalise
from ml.tables.table import quoted
from ml.vocabulary import FINDINGS, Ethnicity, Geography, Sex, Site

IMAGE_COLUMNS = (
    *("image_id", "isic_id", "imageid", "img_id", "image_name", "image"),
    *("filename", "file_name", "file"),
)

# Each field's headings, best first. MILK10k's skin_tone_class is not a Fitzpatrick type.
_HEADINGS = {
    "age": ("age", "age_years", "age_yrs", "age_in_years", "patient_age", "age_approx"),
    "sex": ("sex", "gender", "patient_sex"),
    "fitzpatrick": ("fitzpatrick", "fitzpatrick_skin_type", "fitzpatrick_type", "skin_type", "fitspatrick"),
    "ethnicity": ("ethnicity",),
    "geography": ("geography",),
    "site": (
        *("site", "localization", "localisation", "anatom_site_general", "anatom_site_general_challenge"),
        *("anatom_site_1", "body_site", "lesion_site", "anatomic_site", "anatomical_site", "body_part"),
        *("location", "region"),
    ),
    "size_mm": (
        "size_mm",
        "size",
        "diameter_mm",
        "diameter",
        "lesion_size_mm",
        "lesion_size",
        "clin_size_long_diam_mm",
    ),
}
_CONCERN_HEADINGS: dict[str, tuple[str, ...]] = {
    name: (name, normalise(field.title or name)) for name, field in Concern.model_fields.items()
}
_CONCERN_HEADINGS["changing"] += ("changed", "change")
_CONCERN_HEADINGS["bleeding"] += ("bleeds", "bleed")
_FINDING_HEADINGS = {finding.name: (finding.name, normalise(finding.label)) for finding in FINDINGS}
_ALL_HEADINGS = {**_HEADINGS, **_CONCERN_HEADINGS, **_FINDING_HEADINGS}
_FIELD_BY_HEADING = {heading: name for name, headings in _ALL_HEADINGS.items() for heading in headings}
# Published columns that resemble ours: MILK10k's machine scores, and the ISIC Archive's details.
_FOREIGN_PREFIXES = ("monet_", "mel_", "anatom_site_", "skin_tone", "lesion_id", "patient_id")
_SPECIAL_SITE = "anatom_site_special"
_MAY_NAME_A_CLINIC = ("location", "region")
# Words that give away a column about something which would refer the case.
_TELLING_WORDS = {
    "age": {"dob", "birth", "birthdate", "birthday", "born"},
    "fitzpatrick": {"phototype", "fst"},
    "site": {"location", "localization", "localisation", "anatomy", "anatomic", "anatomical"},
    "changing": {"change", "changed", "changes", "evolving", "evolution", "grew", "growing"},
    "bleeding": {"bleed", "bleeds", "bled"},
    "suspects_malignancy": {"concern", "concerns", "suspicious", "suspected", "impression"},
    "asks_expert": {"question"},
}

_SEXES = {sex.value: sex for sex in Sex} | {"f": Sex.FEMALE, "woman": Sex.FEMALE, "w": Sex.FEMALE}
_SEXES |= {"m": Sex.MALE, "man": Sex.MALE, "o": Sex.OTHER}
_SKIN_TYPES = {
    prefix + spelling: number
    for number, roman in enumerate(("i", "ii", "iii", "iv", "v", "vi"), 1)
    for spelling in (roman, f"{number}", f"{number}_0", f"{number}_00")
    for prefix in ("", "type_")
}
_ETHNICITIES = {ethnicity.value: ethnicity for ethnicity in Ethnicity}
_GEOGRAPHIES = {geography.value: geography for geography in Geography}
_HAM10000_IDS = range(24306, 34321)


def read_presentations(source: bytes | Path) -> dict[str, Presentation]:
    """Presentations by image id, which is the image file's name without its suffix."""
    table = read_table(source, IMAGE_COLUMNS)
    reader = PresentationReader(table)
    presentations: dict[str, Presentation] = {}
    lines: dict[str, int] = {}
    for row in table.rows:
        image_id, presentation = image_id_in(row), reader.presentation(row)
        first_line = lines.setdefault(image_id, row.line)
        if presentations.setdefault(image_id, presentation) != presentation:
            raise row.error(f"{quoted(image_id)} is also in row {first_line}, with other values.")
    return presentations


def image_id_of(name: str) -> str:
    """`photos/a.JPG` and `a` are both `a`."""
    file = re.split(r"[/\\]", unicodedata.normalize("NFC", name))[-1]
    stem, _, suffix = file.rpartition(".")
    return stem if stem and f".{suffix.lower()}" in IMAGE_SUFFIXES else file


def image_id_in(row: Row) -> str:
    if image_id := _image_named(row):
        return image_id
    raise row.error("The cell is empty.", row.table.require(*IMAGE_COLUMNS))


def _image_named(row: Row) -> str | None:
    return row.agreed(
        row.table.columns_named(*IMAGE_COLUMNS),
        lambda column: image_id_of(row.text(column) or "") or None,
        lambda one, other: one if one.casefold() == other.casefold() else None,
    )


class PresentationReader:
    """Finds a table's columns once, then reads its rows."""

    def __init__(self, table: Table) -> None:
        table.require(*IMAGE_COLUMNS)
        self._columns = {name: table.columns_named(*headings) for name, headings in _ALL_HEADINGS.items()}
        self._is_ham10000 = "dx" in table.columns and "dx_type" in table.columns
        absent = [name for name, columns in self._columns.items() if not columns]
        for column in table.columns:
            if meant := _probably_meant(column, absent):
                advice = 'Give it in years under "age"' if meant == "age" else "Rename it to that"
                raise table.error(f"This looks like {quoted(meant)}. {advice}, or remove it.", column)
        self._like_age = [column for column in table.columns if _probably_meant(column, ["age"])]

    def presentation(self, row: Row) -> Presentation:
        fields = {
            "patient": {
                "age": self._age(row, _image_named(row) or ""),
                "sex": self._choice(row, "sex", _SEXES),
                "fitzpatrick": self._choice(row, "fitzpatrick", _SKIN_TYPES),
                "ethnicity": self._choice(row, "ethnicity", _ETHNICITIES),
                "geography": self._choice(row, "geography", _GEOGRAPHIES),
            },
            "lesion": {
                "site": row.read(_SPECIAL_SITE, site_named) or self._site(row),
                "size_mm": row.agreed(self._columns["size_mm"], lambda column: row.number(column, ("mm",))),
            },
            "findings": self._answers(row, _FINDING_HEADINGS),
            "concern": self._answers(row, _CONCERN_HEADINGS),
        }
        try:
            return Presentation.model_validate(fields)
        except ValidationError as invalid:
            fault = invalid.errors()[0]
            column = next(filter(row.known_text, self._columns[str(fault["loc"][-1])]))
            cause = fault["msg"].replace("Input", quoted(row.required_text(column)))
            raise row.error(f"{cause}.", column) from None

    def _choice(self, row: Row, name: str, spellings: Mapping[str, object]) -> object:
        return row.agreed(self._columns[name], lambda column: row.choice(column, spellings))

    def _answers(self, row: Row, headings: Collection[str]) -> dict[str, bool]:
        answers = ((name, row.agreed(self._columns[name], row.yes_no)) for name in headings)
        return {name: answer for name, answer in answers if answer is not None}

    def _site(self, row: Row) -> Site | None:
        columns = self._columns["site"]

        def site_under(column: str) -> Site | None:
            aside = column in _MAY_NAME_A_CLINIC and column != columns[0]
            return row.read(column, site_named if aside else _read_site)

        return row.agreed(columns, site_under, narrower_site)

    def _age(self, row: Row, image_id: str) -> int | None:
        def years_under(column: str) -> int | None:
            age = row.number(column, ("y", "yr", "yrs", "year", "years"))
            # HAM10000 writes 0 for unknown. Anywhere else it is an infant, who must be referred.
            if age is None or (age == 0 and (self._is_ham10000 or _in_ham10000(image_id))):
                return None
            return int(age // 1)

        columns = self._columns["age"]
        age = row.agreed(columns, years_under, _unrounded if "age_approx" in columns else None)
        if age is None and (column := next(filter(row.known_text, self._like_age), None)):
            raise row.error(
                'This looks like an age, and the row has none. Give it in years under "age".', column
            )
        return age


def _unrounded(age: int, approximate: int) -> int | None:
    """ISIC's `age_approx` goes in fives."""
    return age if approximate % 5 == 0 and abs(age - approximate) < 5 else None


def _in_ham10000(image_id: str) -> bool:
    number = re.fullmatch(r"ISIC_(\d{7})", image_id, re.IGNORECASE)
    return number is not None and int(number[1]) in _HAM10000_IDS


def _read_site(name: str) -> Site:
    if site := site_named(name):
        return site
    raise ValueError(f"is not a known site; use one of {', '.join(Site)}")


def _probably_meant(column: str, absent: Collection[str]) -> str | None:
    """The absent field that an unknown column resembles: ignoring it would silently change the assessment."""
    if column in _FIELD_BY_HEADING or column.startswith(_FOREIGN_PREFIXES):
        return None
    # A shared prefix would make patient_name resemble patient_age.
    bare = column.removeprefix("patient_").removeprefix("lesion_")
    headings = [heading for heading, name in _FIELD_BY_HEADING.items() if name in absent]
    if close := get_close_matches(bare, headings, n=1, cutoff=0.8):
        return _FIELD_BY_HEADING[close[0]]
    words = set(bare.split("_"))
    for name in absent:
        own = name.split("_")
        lengthened = words >= set(own) if name not in _HEADINGS else bare.startswith(f"{own[0]}_")
        shortened = len(bare) >= 5 and bare != "scale" and (name.startswith(bare) or words <= set(own))
        reworded = own[0] in words and len(own[0]) > 8  # such as arborizing_vessels
        telling = not words.isdisjoint(_TELLING_WORDS.get(name, ()))
        if lengthened or reworded or telling or (shortened and name in _FINDING_HEADINGS):
            return name
    return None
