"""From a pathologist's wording to a result, or to the reason why a person must read it.

Measures, denials and history are taken out first, then the diagnoses. A benign result needs every word
to be accounted for.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from ml.tables.pathology import terms
from ml.tables.pathology.measures import (
    DEEPEST_BRESLOW_MM,
    take_breslow,
    take_margins,
    unread_measure,
    worst_margins,
)
from ml.tables.pathology.text import GAP, Remainder, any_of, phrase, respelt
from ml.tables.sites import is_place_word, place_mentioned
from ml.vocabulary import Invasion, Margins, Pathology

LONGEST_WORDING = 4000
# A clear re-excision outranks a mole found beside the scar: the lesion that was excised was not benign.
WORST_FIRST = (
    *(Pathology.MEL, Pathology.OTHER_MALIGNANT, Pathology.SCC, Pathology.BCC, Pathology.AKIEC),
    Pathology.NO_RESIDUAL,
    *(Pathology.NV, Pathology.BKL, Pathology.DF, Pathology.VASC, Pathology.OTHER_BENIGN),
)


@dataclass(frozen=True)
class Reading:
    diagnoses: tuple[Pathology, ...]  # worst first
    invasion: Invasion | None = None  # of the worst; None unless the wording says
    breslow_mm: float | None = None
    margins: Margins | None = None

    @property
    def diagnosis(self) -> Pathology:
        return self.diagnoses[0]


@dataclass(frozen=True)
class NeedsPerson:
    reason: str  # a sentence, which may quote the wording
    may_be_cancer: bool  # a cancer or a word of warning is there; False does not mean benign


_DIAGNOSES = {name.replace("_", " "): kind for kind, names in terms.NAMES.items() for name in names.split()}
_DIAGNOSES |= {name.replace("_", " "): Pathology.AKIEC for name in terms.SCC_IN_SITU.split()}
_NAME = any_of(" ".join([*terms.NAMES.values(), terms.SCC_IN_SITU]))
_NAMED = phrase(_NAME)
_ABBREVIATED = {short: name for name, shorts in terms.ABBREVIATIONS.items() for short in shorts.split()}
_ABBREVIATION = phrase(any_of(" ".join(_ABBREVIATED)))

_SCC = any_of("scc cscc squamous_cell_carcinoma squamous_carcinoma squamous_cell_ca")
_BOWENS = any_of(terms.SCC_IN_SITU)
_SCC_IN_SITU = phrase(
    rf"(?<!invasive ){_SCC} (?:[,(:;] )?(?:in situ|{_BOWENS})"
    rf"|(?:in situ|intraepidermal|intraepithelial) {_SCC}"
)
_LENTIGO_MALIGNA_TYPE = phrase("lentigo maligna (?:sub)?type")
_IN_SITU = phrase(
    rf"in situ|lentigo maligna(?! melanoma)|melanotic freckle|p?tis|{_BOWENS}|clark level (?:i|1)"
)
_INVASIVE = phrase(
    r"(?:micro)?invasive|(?:micro)?invasion|invading|invades|metastatic|metastasis|lentigo maligna melanoma"
    r"|nodular (?:malignant )?melanoma|p?t[1-4][ab]?|clarks? level (?:ii|iii|iv|v|[2-5])"
)
_VASCULAR_INVASION = phrase("vascular invasion")  # which is no vascular lesion
_NOT_INVASIVE = phrase("noninvasive")

_THING = (
    rf"(?:{any_of(terms.FEATURE_QUALIFIERS)} (?:or |/ )?){{0,4}}"
    rf"(?:{_NAME}|{any_of(terms.FEATURES)})(?: in situ)?"
)
_SEEN = any_of("seen identified present found detected evident noted")
# A comma continues a denial only in a list that ends with "or": "no atypia, melanoma in situ" is a melanoma.
_DENIED = phrase(
    rf"negative for {_THING} and {_THING}(?= [.,;]|$)"
    rf"|(?:no|without|negative for|free of|absence of|nil) (?:(?:definite|histologic|histological) )?"
    rf"(?:(?:evidence|signs?|features?) (?:of|for) )?(?:any )?{_THING}"
    rf"(?:(?: , {_THING}){{0,5}}(?: ,)?(?: (?:or|nor|/) {_THING}){{1,4}})?(?: (?:is |are )?{_SEEN})?"
    rf"|{_THING} (?:: |is |are )?(?:not {_SEEN}|absent)"
    rf"|{any_of(terms.FEATURES)} : (?:no|none|negative)(?= [.,;]|$)"
    rf"|(?:not|non) (?:ulcerated|malignant)"
)
_RESIDUAL = phrase("residual|remaining|further")
_WHOLE_LESION = phrase(
    rf"{_NAME}|tumor|malignancy|cancer|carcinoma|lesion|disease|neoplas(?:m|ia)|proliferation"
)
_REEXCISION = any_of("reexcision wide_local_excision wide_excision wider_excision wle")
_HISTORY = phrase(
    rf"(?:previous|prior|previously (?:excised|diagnosed|biopsied)|history of"
    rf"|(?:{_REEXCISION}|site) (?:of|for))"
    rf"(?: a| the| previous)? {_THING}|{_THING} (?:{_REEXCISION}|scar|(?:excision|biopsy) (?:site|scar))"
)
_IS_REEXCISION = phrase(_REEXCISION)
_SCAR = phrase(rf"(?:(?:dermal|surgical|biopsy) )?{any_of(terms.SCARS)}")
_EARLIER_SURGERY = phrase("(?:previous|prior) (?:biopsy|surgery|excision|procedure|surgical)")

_DOUBT = phrase(any_of(terms.DOUBT))
_DENIAL = phrase("no|not|non|nil|none|without|negative|free|absent|absence")
_WARNING = phrase(any_of(terms.WARNINGS))
_LIKE_CANCER = re.compile(r"melan(?!ocyt|otic|in\b|ophag)|malig|cancer|carc|sarc")
_LIKE_A_TUMOUR = re.compile(rf"{_LIKE_CANCER.pattern}|(?<!str)oma\b")
_UNUSUAL_GROWTH = re.compile("atypi|dysplas|invas|in situ")
_GRADE = any_of("mild mildly moderate moderately low_grade slight minimal")
_MILD_ATYPIA = phrase(
    rf"{_GRADE}(?: (?:to )?{_GRADE})?(?: (?:cytologic|cytological|architectural|melanocytic|and)){{0,3}}"
    r" (?:atypia|dysplasia|dysplastic|atypical)"
    rf"|(?:atypia|dysplasia|dysplastic nevus) (?:[,:(] )?{_GRADE}(?: (?:to )?{_GRADE})?(?= [.,;)]|$)"
    r"|atypical(?= (?:(?:compound|junctional|melanocytic) ){0,2}(?:nevus|mole))"
)
_UNUSUAL_NEVUS = phrase("spitz|reed|blue|spindle cell")
_BENIGN = phrase("benign")
_HARMLESS = phrase(any_of(terms.HARMLESS))
_SUBTYPES = {kind: phrase(any_of(words)) for kind, words in terms.SUBTYPES.items()}
_CANCER_SUBTYPES = phrase(any_of(terms.CANCER_SUBTYPES))
_HAS_A_WORD = re.compile(r"[^\W\d]{3}")
_MARKS = set(f'{GAP}.,;:()[]&+/-"*\N{BULLET}')
_CLAUSE_END = re.compile(r" [.,;] ")
_STATEMENT_END = re.compile(r" (?:[.,;+&]|and|with|arising) ")
_SLASH_BETWEEN_NAMES = phrase(rf"({_NAME})(?: in situ)? / (?:\w+ ){{0,2}}?({_NAME})")


class _Unclear(Exception):
    """Its argument is the reason why a person must read the wording."""


@lru_cache(maxsize=4096)
def read_wording(wording: str) -> Reading | NeedsPerson:
    try:
        if len(wording) > LONGEST_WORDING:
            raise _Unclear(f"It is longer than {LONGEST_WORDING:,} characters.")
        return _Reader(wording).read()
    except _Unclear as unclear:
        words = Remainder(wording)
        has_depth = bool(take_breslow(words))
        take_margins(words)
        words.text = _spelt_out(words.text)
        _take_denials(words)
        return NeedsPerson(str(unclear), has_depth or _is_worrying(words.text, strictly=True))


def with_remarks(
    reading: Reading | NeedsPerson, remarks: str, heading: str, *, is_note: bool
) -> Reading | NeedsPerson:
    """The reading, given free text beside it. Any may cast doubt, and a note may add a depth or margins."""
    worst = reading.diagnosis if isinstance(reading, Reading) else Pathology.OTHER_BENIGN
    if _says_worse(remarks, worst, strictly=is_note):
        return NeedsPerson(f'What is under "{heading}" may be worse than the diagnosis.', may_be_cancer=True)
    if isinstance(reading, NeedsPerson) or not is_note:
        return reading
    words = Remainder(remarks)
    breslow_mm = max(take_breslow(words) or 0, reading.breslow_mm or 0)
    margins = take_margins(words)
    try:
        if reading.diagnosis.is_cancer:
            _check_measures(words, margins)
        return _with_depth(replace(reading, margins=worst_margins(margins, reading.margins)), breslow_mm)
    except _Unclear as unclear:
        return NeedsPerson(str(unclear), may_be_cancer=True)


@lru_cache(maxsize=4096)
def wording_key(wording: str) -> str:
    """The same for wordings that differ only in letter case, spacing, spelling or a last full stop."""
    return respelt(wording).removesuffix(" .")


def mentions_cancer(wording: str) -> bool:
    """Other than to deny it."""
    words = Remainder(wording)
    words.text = _spelt_out(words.text)
    _take_denials(words)
    return any(kind.is_cancer for kind in _kinds(words.text)) or bool(_LIKE_CANCER.search(words.text))


@lru_cache(maxsize=4096)
def _says_worse(remarks: str, diagnosis: Pathology, *, strictly: bool) -> bool:
    if not _HAS_A_WORD.search(remarks):  # most cells are numbers, codes or dates
        return False
    words = Remainder(remarks)
    _take_denials(words)
    if not diagnosis.is_cancer:
        return _is_worrying(words.text, strictly=strictly)
    return _worst_first({diagnosis, *_kinds(words.text)})[0] is not diagnosis


def _take_denials(words: Remainder) -> list[re.Match[str]]:
    return words.take(_DENIED) if _DENIAL.search(words.text) else []  # the search is much the quicker


def _spelt_out(text: str) -> str:
    return _ABBREVIATION.sub(lambda short: _ABBREVIATED[short[0]], text)


def _is_worrying(text: str, *, strictly: bool = False) -> bool:
    """`strictly` is for a pathologist's words, in which atypia or an unknown tumour is worrying too."""
    if any(kind.is_cancer for kind in _kinds(text)) or _WARNING.search(text) or "breslow" in text:
        return True
    rest = _NAMED.sub(GAP, _without_mild_atypia(text))
    return strictly and bool(_LIKE_A_TUMOUR.search(rest) or _UNUSUAL_GROWTH.search(rest))


def _without_mild_atypia(text: str) -> str:
    """Mild or moderate atypia is ordinary in a common nevus, and in nothing else."""
    is_common_nevus = Pathology.NV in _kinds(text) and not _UNUSUAL_NEVUS.search(text)
    return _MILD_ATYPIA.sub(GAP, text) if is_common_nevus else text


def _kinds(text: str) -> list[Pathology]:
    return [_DIAGNOSES[name] for name in _NAMED.findall(text)]


class _Reader:
    """Reads one wording, once."""

    def __init__(self, wording: str) -> None:
        self._words = words = Remainder(wording)
        self._breslow_mm = take_breslow(words) or None
        self._margins = take_margins(words)
        _check_measures(words, self._margins)
        self._is_abbreviated = bool(_ABBREVIATION.search(words.text))
        words.text = _spelt_out(words.text)
        self._is_reexcision = bool(_IS_REEXCISION.search(words.text))
        self._denials = _take_denials(words)
        self._history = [found[0] for found in words.take(_HISTORY)]
        self._has_scar = bool(words.take(_SCAR) + words.take(_EARLIER_SURGERY))
        words.take(_VASCULAR_INVASION, "invasion")
        words.take(_NOT_INVASIVE, "in situ")
        words.take(_SCC_IN_SITU, "bowens")
        words.take(_LENTIGO_MALIGNA_TYPE, "lentigo maligna" if "melanoma" not in words.text else GAP)

    def read(self) -> Reading:
        text = self._words.text
        self._check_for_doubt(text)
        kinds = set(_kinds(text))
        self._check_one_place(len(kinds))
        if any(kind.is_cancer for kind in kinds):
            return self._cancer(kinds, text)
        return self._no_cancer(kinds, text)

    def _check_for_doubt(self, text: str) -> None:
        # A few known phrases hold a word of doubt: "solar or actinic keratosis", "Clark level V".
        unnamed = _SUBTYPES[Pathology.NV].sub(GAP, _NAMED.sub(GAP, _INVASIVE.sub(GAP, text)))
        if doubt := _DOUBT.search(unnamed):
            raise _Unclear(f'It leaves doubt ("{doubt[0]}").')
        if any(_DIAGNOSES[one] != _DIAGNOSES[other] for one, other in _SLASH_BETWEEN_NAMES.findall(text)):
            raise _Unclear('It is unclear whether "/" means "and" or "or".')

    def _check_one_place(self, diagnoses: int) -> None:
        if diagnoses > 1 and not place_mentioned(_NAMED.sub(GAP, self._words.text)).is_coherent:
            raise _Unclear("It seems to report on several specimens.")

    def _cancer(self, kinds: set[Pathology], text: str) -> Reading:
        # "No atypia and melanoma" may or may not deny the melanoma.
        run_on = [found.string[found.end() :] for found in self._denials]
        in_doubt = [_CLAUSE_END.split(rest)[0] for rest in run_on if rest.startswith(" and ")]
        in_doubt += filter(_DENIAL.search, _CLAUSE_END.split(text))
        if any(kind.is_cancer for clause in in_doubt for kind in _kinds(clause)):
            raise _Unclear("It is unclear whether the cancer is present or denied.")
        worst = min(kinds, key=WORST_FIRST.index)
        self._check_not_denied(worst)
        unread = self._unread(kinds, _CANCER_SUBTYPES)
        may_be_worse = worst is not Pathology.MEL and any(map(_LIKE_A_TUMOUR.search, unread))
        if unread and (may_be_worse or self._is_abbreviated):
            raise _not_understood(unread)
        invasion = _invasion(worst, text)
        if worst is Pathology.AKIEC and invasion is Invasion.INVASIVE:
            kinds.add(Pathology.SCC)
        if worst is Pathology.SCC and invasion is Invasion.IN_SITU:
            raise _Unclear("It is unclear whether the squamous cell carcinoma is only in situ.")
        return _with_depth(Reading(_worst_first(kinds), invasion, margins=self._margins), self._breslow_mm)

    def _check_not_denied(self, cancer: Pathology) -> None:
        """In "Melanoma. No residual tumour", the first word may be why the skin was excised."""
        for denial in (found[0] for found in self._denials):
            named = _kinds(denial)
            # A precancer stands beside "no malignancy".
            could_mean_it = cancer is not Pathology.AKIEC or _RESIDUAL.search(denial)
            is_about_it = cancer in named or (not named and could_mean_it and _WHOLE_LESION.search(denial))
            if is_about_it and not (_INVASIVE.search(denial) and _IN_SITU.search(self._words.text)):
                raise _Unclear("It both names a cancer and denies one.")

    def _no_cancer(self, kinds: set[Pathology], text: str) -> Reading:
        if self._breslow_mm:
            raise _Unclear("It gives a tumour's depth, and names no melanoma.")
        self._words.text = _without_mild_atypia(text)
        if unread := self._unread(kinds):
            raise _not_understood(unread)
        denies_lesion = [found[0] for found in self._denials if _WHOLE_LESION.search(found[0])]
        after_surgery = self._is_reexcision or self._history
        if any(map(_RESIDUAL.search, denies_lesion)) or (after_surgery and denies_lesion):
            if self._margins is Margins.INVOLVED:
                raise _Unclear("It finds no residual tumour, and yet an involved margin.")
            kinds.add(Pathology.NO_RESIDUAL)
        elif any(map(_is_worrying, self._history)) or (after_surgery and not kinds):
            raise _Unclear("It speaks of an earlier lesion without saying whether any of it remains.")
        elif not kinds and (self._has_scar or _BENIGN.search(text)):
            kinds.add(Pathology.OTHER_BENIGN)
        if not kinds:
            raise _Unclear("It names no diagnosis.")
        return Reading(_worst_first(kinds), margins=self._margins)

    def _unread(self, kinds: set[Pathology], *allowed: re.Pattern[str]) -> list[str]:
        subtypes = [pattern for kind, pattern in _SUBTYPES.items() if kind in kinds]
        for pattern in (_NAMED, _HARMLESS, *subtypes, *allowed):
            self._words.take(pattern)
        return [word for word in self._words.text.split() if word not in _MARKS and not is_place_word(word)]


def _check_measures(words: Remainder, margins: Margins | None) -> None:
    if word := unread_measure(words, margins):
        raise _Unclear(f'What it says of the depth or the margins ("{word}") was not understood.')


def _with_depth(reading: Reading, breslow_mm: float | None) -> Reading:
    """Only a melanoma has a Breslow depth, and one that has a depth is invasive."""
    if not breslow_mm or reading.diagnosis is not Pathology.MEL:
        return reading
    if breslow_mm > DEEPEST_BRESLOW_MM or reading.invasion is Invasion.IN_SITU:
        raise _Unclear("The Breslow depth does not fit the rest.")
    return replace(reading, invasion=Invasion.INVASIVE, breslow_mm=breslow_mm)


def _not_understood(unread: list[str]) -> _Unclear:
    return _Unclear(f'These words were not understood: "{" ".join(unread[:8])[:100]}".')


def _worst_first(kinds: set[Pathology]) -> tuple[Pathology, ...]:
    return tuple(sorted(kinds, key=WORST_FIRST.index))


def _invasion(cancer: Pathology, text: str) -> Invasion | None:
    about_it = " ; ".join(_statements_about(cancer, text))
    if _INVASIVE.search(about_it):
        return Invasion.INVASIVE
    return Invasion.IN_SITU if _IN_SITU.search(about_it) else None


def _statements_about(cancer: Pathology, text: str) -> Iterator[str]:
    """A statement that names no cancer is about the last one named, or else about the first."""
    subjects = [kind for kind in _kinds(text) if kind.is_cancer][:1]
    for statement in _STATEMENT_END.split(text):
        subjects = [kind for kind in _kinds(statement) if kind.is_cancer] or subjects
        if cancer in subjects:
            yield statement
