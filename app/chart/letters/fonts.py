"""The fonts that between them draw the world's living scripts."""

import unicodedata
from functools import cache
from pathlib import Path

from fontTools.ttLib import TTFont

from app.platform.folders import STATIC

_VENDOR = STATIC / "vendor"
REGULAR, BOLD = (_VENDOR / "dejavu" / f"{name}.ttf" for name in ("DejaVuSans", "DejaVuSans-Bold"))
_FALLBACKS = (*sorted((_VENDOR / "noto").glob("*.ttf")), _VENDOR / "wqy" / "wqy-microhei.ttc")


def font_for(character: str) -> Path | None:
    return next((font for font in (REGULAR, *_FALLBACKS) if ord(character) in _code_points(font)), None)


def printable(text: str) -> str:
    """A character that would come out blank is named instead."""
    return "".join(
        each if each == "\n" or font_for(each) else " " if each.isspace() else f"[U+{ord(each):04X}]"
        for each in unicodedata.normalize("NFC", text.replace("\r\n", "\n"))
    )


def needs_shaping(text: str) -> bool:
    """Shaping is slow. It joins and orders Arabic, Hebrew, the scripts of South Asia and their like."""
    return any(
        unicodedata.category(each).startswith("M")
        or "\u0590" <= each < "\u1e00"
        or unicodedata.bidirectional(each) in ("R", "AL")
        for each in set(text)
    )


@cache
def _code_points(font: Path) -> frozenset[int]:
    with TTFont(font, fontNumber=0, lazy=True) as opened:
        return frozenset(opened.getBestCmap())
