"""Reading a place on the body as clinicians, the public data sets, DICOM and FHIR name it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from ml.tables import site_terms
from ml.tables.spelling import normalise
from ml.vocabulary import Side, Site

NOT_A_SITE = f"is not a known site; name a body part, or use one of {', '.join(Site)}"

_LIMBS = {Site.UPPER_EXTREMITY, Site.LOWER_EXTREMITY}
_LIES_WITHIN = {
    Site.NAIL: {Site.PALM_SOLE, Site.HAND_FOOT, *_LIMBS},  # "acral" takes in the nails
    Site.PALM_SOLE: {Site.HAND_FOOT, *_LIMBS},
    Site.HAND_FOOT: _LIMBS,
    Site.MUCOSA: {Site.HEAD_NECK, Site.GENITAL},
    Site.GENITAL: {Site.TRUNK},
}
_LINED_WITH_MUCOSA = {"lip", "cheek", "eye", "eyelid", "lid", "nose", "nasal", "nostril"}
_LINED_WITH_MUCOSA |= {"vulva", "vulval", "vulvar", "labia", "labium", "foreskin", "prepuce", "anus"}


_NAMES = [
    (name, site, region)
    for site, regions in site_terms.REGIONS.items()
    for region, names in regions.items()
    for name in names.split()
]
_REGIONS = {name: region for name, _, region in _NAMES}
_SITES = {
    name: [site, *(other for other, names in site_terms.BORDERS.items() if name in names.split())]
    for name, site, _ in _NAMES
}
_SIDES = {word: side for side, words in site_terms.SIDES.items() for word in words.split()}
_POSITIONS = [
    {word: position for position, words in group.items() for word in words.split()}
    for group in site_terms.POSITIONS
]
_UNDERSIDE, _INSIDE = set(site_terms.UNDERSIDE.split()), set(site_terms.INSIDE.split())
_FILLER = set(site_terms.FILLER.split())
_KNOWN = _FILLER.union(_REGIONS, _SIDES, *_POSITIONS, _UNDERSIDE, _INSIDE, site_terms.DETAILS.split())
_PLURALS = {f"{term}s": term for term in _KNOWN if len(term) > 2 and f"{term}s" not in _KNOWN}
_PHRASES = re.compile(rf"\b({'|'.join(name.replace('_', ' ') for name in _REGIONS if '_' in name)})s?\b")


@dataclass(frozen=True)
class Place:
    """What some words say of a lesion's place. It may be no more than a side."""

    terms: frozenset[str] = frozenset()

    @staticmethod
    def joining(places: Iterable["Place"]) -> "Place":
        return Place(frozenset(term for place in places for term in place.terms))

    def __bool__(self) -> bool:
        return bool(self.terms)

    @cached_property
    def site(self) -> Site | None:
        """The narrowest site that every term allows. None if no part is named, or parts that lie apart."""
        named = [_SITES[term] for term in sorted(self.terms & _SITES.keys())]
        if [Site.HAND_FOOT] in named and self.terms & _UNDERSIDE:
            named.append([Site.PALM_SOLE])
        if self.terms & _LINED_WITH_MUCOSA and self.terms & _INSIDE:
            named.append([Site.MUCOSA])
        for candidate in (site for sites in named for site in sites):
            if all(any(_is_within(candidate, site) for site in sites) for sites in named):
                return candidate
        return None

    @property
    def side(self) -> Side | None:
        """None unless one side is named. "Left of the midline" is left."""
        sides = self._sides - {Side.MIDLINE} or self._sides
        return next(iter(sides)) if len(sides) == 1 else None

    @cached_property
    def regions(self) -> frozenset[str]:
        """The finest regions named, as paths such as `trunk/back`."""
        paths = {path for term in self.terms if (path := _REGIONS.get(term))}
        return frozenset(path for path in paths if not any(other.startswith(f"{path}/") for other in paths))

    @property
    def is_coherent(self) -> bool:
        """False for two places, such as "back and sole" or "left and right"."""
        parts_agree = self.site is not None or self.terms.isdisjoint(_REGIONS)
        return parts_agree and not {Side.LEFT, Side.RIGHT} <= self._sides

    @property
    def is_vague(self) -> bool:
        """True if it says more than a side, and yet names no one site: "inner", or "back and sole"."""
        return self.site is None and not self.terms <= _SIDES.keys()

    def combined_with(self, other: "Place") -> "Place | None":
        """Two descriptions of one lesion, such as "left foot" and "sole". None if they cannot both hold."""
        both = Place.joining([self, other])
        return both if both.is_coherent else None

    def could_be(self, other: "Place") -> bool:
        """False if the words tell the two apart: "left back" from "left chest", "upper back" from "lower"."""
        positions = (
            ({group[term] for term in place.terms if term in group} for place in (self, other))
            for group in _POSITIONS
        )
        related = (_is_prefix(a, b) or _is_prefix(b, a) for a in self.regions for b in other.regions)
        return (
            self.combined_with(other) is not None
            and (not self.side or not other.side or self.side is other.side)
            and (not self.regions or not other.regions or any(related))
            and all(not ours or not theirs or ours & theirs for ours, theirs in positions)
        )

    def lies_at(self, site: Site) -> bool:
        """A part on a border, such as the shoulder, lies at either site."""
        named = [_SITES[term] for term in self.terms & _SITES.keys()]
        return site is self.site or any(site in sites[1:] and self.site in sites for sites in named)

    @property
    def _sides(self) -> set[Side]:
        return {_SIDES[term] for term in self.terms if term in _SIDES}


def _is_within(site: Site, other: Site) -> bool:
    return site is other or other in _LIES_WITHIN.get(site, ())


def _is_prefix(path: str, longer: str) -> bool:
    return f"{longer}/".startswith(f"{path}/")


def _terms(text: str) -> list[str]:
    words = re.sub(r"\bback of\b", "posterior", normalise(text).replace("_", " "))
    terms = _PHRASES.sub(lambda phrase: phrase[1].replace(" ", "_"), words).split()
    return [_PLURALS.get(term, term) for term in terms]


@lru_cache(maxsize=4096)
def is_place_word(word: str) -> bool:
    return word.isalnum() and _KNOWN.issuperset(_terms(word))


@lru_cache(maxsize=4096)
def read_place(text: str) -> Place:
    """Raises ValueError unless every word is known, since an unknown one could make a foot a sole."""
    terms = _terms(text)
    if not terms or not _KNOWN.issuperset(terms):
        raise ValueError(NOT_A_SITE)
    place = Place(frozenset(terms) - _FILLER)
    if not place.is_coherent:
        raise ValueError("names more than one place; keep one")
    return place


@lru_cache(maxsize=4096)
def place_mentioned(text: str) -> Place:
    """The known words of free text such as a lesion's label. For telling lesions apart, never for a site."""
    return Place(frozenset(_KNOWN.intersection(_terms(text)) - _FILLER))


def site_named(text: str) -> Site | None:
    """None if the text names no site, or is not understood in full."""
    try:
        return read_place(text).site
    except ValueError:
        return None


@lru_cache(maxsize=1024)
def coded_place(scheme: str, code: str, meaning: str) -> Place:
    """A code of DICOM's CID 4029, Dermatology Anatomic Site, in any language; any other by its meaning.

    `scheme` is DICOM's designator, which for SNOMED CT is `SCT`. Raises ValueError as `read_place` does.
    """
    from pydicom.sr.codedict import codes  # slow to load
    from pydicom.sr.coding import Code

    wanted = Code(code, scheme, meaning)  # equal to its SCT code if it is of the retired scheme SRT
    listed = next((known for known in codes.cid4029.concepts.values() if known == wanted), None)
    if listed is None:
        return read_place(meaning)
    return Place.joining(
        [read_place(listed.meaning), *([read_place(meaning)] if site_named(meaning) else [])]
    )
