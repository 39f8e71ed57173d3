"""How values are written on pages."""

from collections.abc import Iterable, Mapping
from enum import StrEnum

from markupsafe import Markup

from app.chart.formatting import histology_details, lesion_name, millimetres, probability, threshold
from app.chart.schemas.cases import AssessmentView, CaseView
from ml.vocabulary import Ethnicity, Geography

_PROPER_NAMES: dict[str, str] = {
    Ethnicity.NON_HISPANIC: "Non-Hispanic",
    Geography.ABOVE_TROPIC_OF_CANCER: "North of the Tropic of Cancer",
    Geography.BELOW_TROPIC_OF_CANCER: "South of the Tropic of Cancer",
    "fitzpatrick": "Skin type",
    "size_mm": "Size in mm",
}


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


def other_views(case: CaseView) -> list[AssessmentView]:
    """The latest result of each view that stands beside the one that decided."""
    latest = {each.image_id: each for each in case.earlier_assessments}
    return [latest[image_id] for image_id in case.view_ids if image_id != case.image_id]


def attributes(values: Mapping[str, object]) -> Markup:
    """HTML attributes: underscores become hyphens, True stands alone, None and False are left out."""
    return Markup().join(
        Markup(" {}" if value is True else ' {}="{}"').format(name.replace("_", "-"), value)
        for name, value in values.items()
        if value is not None and value is not False
    )


FILTERS = {
    f.__name__: f
    for f in (
        *(probability, threshold, millimetres, histology_details, lesion_name),
        *(percent, svg_percent, points, label, options, other_views, attributes),
    )
}
