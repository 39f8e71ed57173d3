"""A wording in one spelling, from which each reader takes the words that it understands."""

import re
import unicodedata

# Stands where words were taken out, so that those on either side never join into a phrase.
GAP = "\N{MIDDLE DOT}"

_RESPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[\u0300-\u036f\u200b\u00ad]", ""),  # accents, once decomposed, and invisible marks
        (r"['\u2019`]s\b", "s"),
        (r"\b(n|h)(?:ae|\u00e6)(?=[vm])", r"\1e"),
        (r"(?<=rrh|rph)oe", "e"),
        (r"(?<=tum|fav)our", "or"),
        (r"(?<=\w{3}[nt]i)s(?=ed\b|ing\b)", "z"),
        (r"\b(nevi|nevus cell nevus|nevocellular nevus)\b", "nevus"),
        (r"\bkeratoses\b", "keratosis"),
        (r"\b(\w{3,}oma|tumor|cyst|lesion|margin|edge|polyp|tag|wart|mole|bcc|scc)s\b", r"\1"),
        (r"\bin[-_ ]?situ\b", "in situ"),
        (r"(?<=\d),(?=\d)", "."),
        (r"(?<=\d)(?=mm|cm|x)|(?<=\dx)(?=\d)", " "),
        (r"(^|(?<=[.;:\n] )|(?<=\n))\(?[1-9a-f][.):] ", " "),  # the numbers of a list
        (r"[\r\n]+| [-\u2013\u2014]+ ", ";"),
        (r"(?<=[a-z])[-\u2010-\u2014_](?=\w)", " "),
        (r"\b(re|intra|micro|pre|non|un) (?=excis|dermal|epi|invas|nodular|existing|involved)", r"\1"),
        (r"([^\w\s.]|(?<!\d)\.(?!\d)|\.(?!\d)|(?<=[a-z])\.)", r" \1 "),
        (r"\s+", " "),
        (r"\bno residual(?= [.,;]| ?$)", "no residual tumor"),
    )
]


def respelt(wording: str) -> str:
    """Lower case, American spelling and mostly singular, with one space round each word and mark."""
    text = unicodedata.normalize("NFKD", wording).casefold()
    for pattern, replacement in _RESPELLINGS:
        text = pattern.sub(replacement, text)
    return text.strip()


def phrase(pattern: str) -> re.Pattern[str]:
    """Matches whole words of respelt text."""
    return re.compile(rf"(?<!\S)(?:{pattern})(?!\S)")


def any_of(words: str) -> str:
    """A pattern for one of these words. An underscore joins the words of a phrase."""
    return f"(?:{'|'.join(sorted(words.split(), key=len, reverse=True)).replace('_', ' ')})"


class Remainder:
    """The words that no reader has taken yet."""

    def __init__(self, wording: str) -> None:
        self.text = respelt(wording)

    def take(self, pattern: re.Pattern[str], leaving: str = GAP) -> list[re.Match[str]]:
        found = list(pattern.finditer(self.text))
        if found:
            self.text = pattern.sub(leaving, self.text)
        return found
