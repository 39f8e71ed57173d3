"""Writing figures into Markdown, and reading it back as HTML."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ml.serving.figures import Estimate, Share

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_SOURCE_NAMES = {"ham10000": "HAM10000", "milk10k": "MILK10k"}


def parser() -> "MarkdownIt":
    """A bundle's text stays text, and can fetch nothing."""
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")


def source_name(source: str) -> str:
    return _SOURCE_NAMES.get(source, source)


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    heading, *body = ("| " + " | ".join(map(cell, row)) + " |" for row in (header, *rows))
    return "\n".join([heading, "|---" * len(header) + "|", *body])


def cell(value: object) -> str:
    match value:
        case None:
            return "n/a"
        case Share():
            return f"{value.value:.1%} ({value.low:.1%} to {value.high:.1%}), {value.count}/{value.of}"
        case Estimate():
            return f"{value.value:.3f} ({value.low:.3f} to {value.high:.3f})"
        case float():
            return f"{value:.3f}"
        case int():
            return f"{value:,}"
        case _:  # names come from users' tables, and must stay text
            return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(str(value).split()))
