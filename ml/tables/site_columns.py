"""The columns that say where a lesion is, in any kind of table."""

from contextlib import suppress

from ml.tables.columns import Columns, Field, mostly, sample, words_of
from ml.tables.sites import NOT_A_SITE, Place, place_mentioned, read_place, site_named
from ml.tables.spelling import normalise
from ml.tables.table import Row, Table, quoted

_SITE_WORDS = {
    "site",
    "sites",
    "subsite",
    "bodysite",
    "localization",
    "localisation",
    "topography",
    "anatomy",
}
# These may as well name a clinic, a room or a kind of biopsy.
_LOOSE_WORDS = {"location", "region", "area", "part", "specimen", "source", "place", "position"}
_OF_THE_BODY = {"body", "anatom", "anatomic", "anatomical", "lesion", "biopsy", "excision", "skin"}
_QUALIFIERS = {"of", "on", "sub", "general", "special", "specific", "exact", "detail", "details", "detailed"}
_QUALIFIERS |= {"primary", "secondary", "second", "other", "level", "challenge", "description", "sample"}


def _has_only_site_words(words: set[str]) -> bool:
    return words <= _SITE_WORDS | _LOOSE_WORDS | _OF_THE_BODY | _QUALIFIERS


def _is_plainly_site(column: str) -> bool:
    words = words_of(column)
    on_the_body = words & {"location", "region", "part"} and words & _OF_THE_BODY
    return _has_only_site_words(words) and bool(words & _SITE_WORDS or on_the_body)


def _names_a_part(cell: str) -> bool:
    place = place_mentioned(cell)
    return bool(place.site or place.regions)


def _is_site(table: Table, column: str) -> bool:
    if _is_plainly_site(column):
        return True
    words = words_of(column)
    if not (words & _LOOSE_WORDS and _has_only_site_words(words)):
        return False
    is_all_there_is = column in ("location", "region") and not any(map(_is_plainly_site, table.columns))
    return is_all_there_is or any(map(_names_a_part, sample(table, column)))


def _resembles_site(table: Table, column: str, is_read: bool) -> bool:
    if words_of(column) & {*_SITE_WORDS, "location", "anatom", "anatomic", "anatomical"}:
        return not is_read or any(map(_names_a_part, sample(table, column)))
    return not column.endswith("name") and any(map(site_named, sample(table, column)))  # Chin is a surname


SITE = Field("site", "Site", ("site",), recognises=_is_site, resembles=_resembles_site)
SIDE = Field(
    "side",
    "Side",
    ("side", "laterality", "lesion_side", "body_side", "specimen_side", "left_right", "l_r"),
    resembles=lambda table, column, is_read: (
        not is_read and mostly(table, column, lambda cell: cell.casefold() in ("left", "right"))
    ),
)


def place_in(row: Row, columns: Columns) -> Place:
    """All site and side columns together, since "sole" or "inner" in one changes what another names."""
    sites, sides = columns.of(SITE.name), columns.of(SIDE.name)

    def place_under(column: str) -> Place | None:
        return row.read(column, _read_side if column in sides else read_place)

    place = row.agreed([*sides, *sites], place_under, Place.combined_with) or Place()
    if place.is_vague:
        column = next(column for column in sites if place_under(column))
        raise row.error(f"{quoted(row.required_text(column))} {NOT_A_SITE}.", column)
    return place


def _read_side(text: str) -> Place:
    with suppress(ValueError):
        place = read_place("midline" if normalise(text) == "m" else text)
        if place.side and not place.is_vague:
            return place
    raise ValueError("is not one of left, right, midline")
