"""How risks, sizes and histology are written, alike on pages and in reports."""

from app.chart.schemas.histology import HistologyView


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


def histology_details(result: HistologyView) -> str:
    details = (
        result.invasion and result.invasion.label.lower(),
        result.breslow_mm and f"Breslow depth {millimetres(result.breslow_mm)}",
        result.margins and f"margins {result.margins.label.lower()}",
    )
    return ", ".join(str(detail) for detail in details if detail)
