"""Breslow depth and margin status in a wording."""

import re
from collections.abc import Iterator

from ml.tables.pathology.text import Remainder, any_of, phrase
from ml.vocabulary import Margins

DEEPEST_BRESLOW_MM = 50
CLOSE_MARGIN_MM = 1  # a clearance under this is close

_NUMBER = r"(?:\d{1,3}(?:\.\d{1,2})?|\.\d{1,2})"
_LINK = rf"(?:{any_of('of is are was measures measuring at_least approx approximately about by')} |[:=(~>.] )"
_DEPTH = any_of("thickness depth depth_of_invasion")
_BRESLOW = rf"(?:breslows?(?: {_DEPTH})?(?: \( mm \))?|bt)"
_IN_MM = r"(?: mm| millimet(?:er|re)s?|(?! [a-z\u03bc]m\b| micro| -))"  # or in no other unit, and no range
_DEPTHS = [
    phrase(rf"{_BRESLOW} {_LINK}{{0,3}}(?P<mm>{_NUMBER}){_IN_MM}"),
    phrase(rf"{_DEPTH} {_LINK}{{0,3}}(?P<mm>{_NUMBER}) mm"),
    phrase(rf"(?P<mm>{_NUMBER}) mm (?:\( |in )?(?:{_BRESLOW}|thick|{_DEPTH})"),
]
_MAY_GIVE_DEPTH = re.compile("breslow|bt|thick|depth")  # much quicker than the patterns
_NO_DEPTH = phrase(rf"{_BRESLOW} {_LINK}?(?:n / a|not applicable)")

_PLANE = any_of("peripheral deep lateral radial circumferential side")
_WHICH = any_of(
    "the a an all both one any either its and / surgical excision resection specimen biopsy inked nearest "
    "closest examined medial superior inferior"
)
_BASE = "base(?! of (?!(?:the )?(?:specimen|biopsy)))"  # not the base of the neck
_EDGE = rf"(?:(?:{_WHICH}|{_PLANE}) ){{0,6}}(?:margin|edge|{_BASE})"
_SUBJECT = (
    rf"(?:(?:margin : )?{_PLANE}|{_EDGE})(?: status)? (?:(?:[:=]|is|are|appears?|focally|widely|all) ){{0,3}}"
)
_REACHES = any_of(
    "extends_to extend_to extending_to extends_into involves involve involving reaches reach reaching "
    "present_at present_in seen_at at abuts abutting touches touching transected_at"
)
_EXCISED = any_of("excised removed resected")
_WHOLLY = any_of("completely fully entirely adequately")
_OF_TUMOR = r"(?: (?:of|for|by) (?:tumor|lesion|malignancy|carcinoma|involvement))?"
_CLEAR = any_of("clear free negative uninvolved tumor_free")
_CLEARANCE = rf"(?P<under>< |less than )?(?P<mm>{_NUMBER}) mm"
_ALL_CLEAR = (
    rf"{_SUBJECT}(?:{_CLEAR}{_OF_TUMOR}|complete)|{_CLEAR} (?:of |at )?{_EDGE}|r0"
    rf"|{_EXCISED} (?:completely|in full|in toto)"
    rf"|(?:appears )?{_WHOLLY} {_EXCISED}"
    rf"|complete (?:excision|removal)|excision (?:is |appears |: )?complete"
)
_ANSWER_NO = r" [:?=] (?:no|n|false|none|absent|not identified)(?= [.,;]|$)"

# In this order, each taking its words: a denial comes before the words that it denies.
_STATEMENTS = [
    (status, phrase(pattern))
    for status, pattern in (
        (None, rf"{_SUBJECT}(?:cannot be|not) (?:assessed|assessable|evaluated|applicable)"),
        (
            Margins.INVOLVED,
            rf"(?:incompletely|partially|partly|inadequately|not {_WHOLLY}|not) {_EXCISED}"
            rf"|incomplete (?:excision|removal)|excision (?:is |appears |: )?(?:incomplete|not complete)"
            rf"|{_SUBJECT}(?:not {_CLEAR}|incomplete)|not clear (?:of|at) {_EDGE}"
            rf"|(?:{_ALL_CLEAR}){_ANSWER_NO}",
        ),
        (
            Margins.CLEAR,
            rf"{_SUBJECT}(?:not involved{_OF_TUMOR}|involved{_ANSWER_NO})|margin involvement{_ANSWER_NO}"
            rf"|(?:does |do |is )?not {_REACHES} {_EDGE}"
            rf"|no (?:tumor|lesion) (?:is )?{_REACHES} {_EDGE}"
            rf"|no (?:margin involvement|involvement of {_EDGE})",
        ),
        (
            Margins.CLOSE,
            rf"(?:clear but )?(?:(?:extends|extending) )?(?:very )?(?:close to|near|approaches) {_EDGE}"
            rf"|{_SUBJECT}(?:clear but )?(?:close|narrow|narrowly clear)|(?:close|narrow) {_EDGE}"
            rf"|(?:narrowly|closely) {_EXCISED}|{_EXCISED} narrowly",
        ),
        (
            Margins.INVOLVED,
            rf"{_SUBJECT}(?:involved|positive){_OF_TUMOR}|(?:involved|positive) {_EDGE}|{_REACHES} {_EDGE}"
            rf"|margin involvement|transected|r1",
        ),
    )
]
_CLEARANCES = [
    phrase(rf"(?:{_SUBJECT}(?:{_CLEAR} )?|(?:clearance|clear|{_EXCISED}) ){_LINK}{{0,2}}{_CLEARANCE}"),
    phrase(
        rf"(?:(?:extends|extending) to )?(?P<under>within |< )?(?P<mm>{_NUMBER}) mm (?:from |of |to )?{_EDGE}"
    ),
]
_CLEAR_MARGINS = phrase(_ALL_CLEAR)
_MAY_GIVE_MARGINS = re.compile(rf"margin|edge|base|clear|excis|remov|sected|r[01]|{_PLANE}")
_SIZES = phrase(
    rf"{_NUMBER}(?: (?:mm )?(?:x|\u00d7) {_NUMBER}){{0,2}} [mc]m(?: in diameter)?|(?:/|per|sq) mm ?2?"
)
# Left over, one of these shows that something was said of a measure and not understood.
_MEASURE_WORDS = phrase("margin|edge|involved|incomplete|incompletely|breslows?")
# So does one of these beside margins that seem not to be involved.
_RESERVATIONS = phrase("but|except|however|apart|positive|ink|inked|reaches|reaching|tips?")


def take_breslow(words: Remainder) -> float | None:
    """The greatest depth given, in millimetres."""
    if not _MAY_GIVE_DEPTH.search(words.text):
        return None
    words.take(_NO_DEPTH)
    return max((float(found["mm"]) for pattern in _DEPTHS for found in words.take(pattern)), default=None)


def take_margins(words: Remainder) -> Margins | None:
    """The worst status given. Takes other lengths too, whose "mm" could pass for malignant melanoma."""
    worst = worst_margins(*_statuses(words)) if _MAY_GIVE_MARGINS.search(words.text) else None
    words.take(_SIZES)
    return worst


def unread_measure(words: Remainder, margins: Margins | None) -> str | None:
    """A word that is left from something said of the depth or the margins, once both were taken."""
    found = _MEASURE_WORDS.search(words.text)
    if margins in (Margins.CLEAR, Margins.CLOSE):
        found = found or _RESERVATIONS.search(words.text)
    return found[0] if found else None


def worst_margins(*statuses: Margins | None) -> Margins | None:
    return max(filter(None, statuses), key=list(Margins).index, default=None)


def margins_of_clearance(mm: float, *, or_less: bool = False) -> Margins:
    if mm == 0:
        return Margins.INVOLVED
    return Margins.CLOSE if mm < CLOSE_MARGIN_MM or (or_less and mm == CLOSE_MARGIN_MM) else Margins.CLEAR


def _statuses(words: Remainder) -> Iterator[Margins | None]:
    for status, pattern in _STATEMENTS:
        if words.take(pattern):
            yield status
    for pattern in _CLEARANCES:
        for found in words.take(pattern):
            yield margins_of_clearance(float(found["mm"]), or_less=bool(found["under"]))
    if words.take(_CLEAR_MARGINS):
        yield Margins.CLEAR
