"""How values are written on pages."""

from collections.abc import Iterable, Mapping
from enum import StrEnum

from markupsafe import Markup

from ml.vocabulary import Ethnicity, Geography

_PROPER_NAMES: dict[str, str] = {
    Ethnicity.NON_HISPANIC: "Non-Hispanic",
    Geography.ABOVE_TROPIC_OF_CANCER: "North of the Tropic of Cancer",
    Geography.BELOW_TROPIC_OF_CANCER: "South of the Tropic of Cancer",
    "fitzpatrick": "Skin type",
    "size_mm": "Size in mm",
}


def probability(value: float) -> str:
    """A model's estimate. It is never certain, so it never reads 0% or 100%."""
    if value < 0.001:
        return "<0.1%"
    if value > 0.99:
        return ">99%"
    # The thresholds for a likely benign result are a percent or two, so tenths decide outcomes.
    return f"{value:.1%}" if value < 0.0995 else f"{value:.0%}"


def threshold(value: float) -> str:
    return f"{value * 100:.4g}%"


def millimetres(size: float | None) -> str:
    return f"{size:g} mm" if size else ""


def percent(value: float, digits: int = 0) -> str:
    """A counted share, which can be none or all."""
    return f"{value:.{digits}%}"


def svg_percent(fraction: float) -> str:
    return f"{min(max(fraction, 0), 1):.2%}"


def points(change: float) -> str:
    """A change of probability, in percentage points."""
    size = round(abs(change) * 100)
    sign = "+" if change > 0 else "\N{MINUS SIGN}"
    return f"{sign}{size}" if size else "<1"


def label(term: str) -> str:
    """A term's own label, or else its name as words."""
    return getattr(term, "label", None) or _PROPER_NAMES.get(term) or term.replace("_", " ").capitalize()


def options(terms: Iterable[StrEnum]) -> list[tuple[str, str]]:
    return [(term.value, label(term)) for term in terms]


def attributes(values: Mapping[str, object]) -> Markup:
    """HTML attributes: underscores become hyphens, True stands alone, None and False are left out."""
    return Markup().join(
        Markup(" {}" if value is True else ' {}="{}"').format(name.replace("_", "-"), value)
        for name, value in values.items()
        if value is not None and value is not False
    )


FILTERS = {
    f.__name__: f
    for f in (probability, threshold, millimetres, percent, svg_percent, points, label, options, attributes)
}
