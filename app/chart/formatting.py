"""How risks, sizes, dates and names are written, alike on pages and in reports."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

from app.chart.schemas.cases import CaseLesion, CasePatient
from app.chart.schemas.histology import HistologyView
from app.chart.schemas.patients import PatientBanner


def probability(value: float) -> str:
    """A model's estimate. It is never certain, so it never reads 0% or 100%."""
    if value < 0.001:
        return "<0.1%"
    if value > 0.99:
        return ">99%"
    # The thresholds for a likely benign result are a percent or two, so tenths decide outcomes.
    return f"{value:.1%}" if value < 0.0995 else f"{value:.0%}"


def threshold(value: float) -> str:
    """As finely as the risks that are compared with it."""
    return probability(value).replace(".0%", "%")


def millimetres(size: float | None) -> str:
    return f"{size:g} mm" if size else ""


def histology_details(result: HistologyView) -> str:
    details = (
        result.invasion and result.invasion.label.lower(),
        result.breslow_mm and f"Breslow depth {millimetres(result.breslow_mm)}",
        result.margins and f"margins {result.margins.label.lower()}",
    )
    return ", ".join(str(detail) for detail in details if detail)


def day(moment: date) -> str:
    return f"{moment.day} {moment:%b %Y}"


def local_time(moment: datetime, zone: ZoneInfo) -> str:
    local = moment.astimezone(zone)
    return f"{day(local)}, {local:%H:%M %Z}"


def joined(*parts: object) -> str:
    return ", ".join(str(part) for part in parts if part)


def patient_name(patient: CasePatient | PatientBanner) -> str:
    identifier = f"{patient.identifier} ({patient.issuer})" if patient.issuer else patient.identifier
    born = patient.birth_date and f"born {day(patient.birth_date)}"
    return joined(patient.name, identifier or "Not identified", born)


def lesion_name(lesion: CaseLesion, noun: str = "Lesion") -> str:
    place = lesion.label or joined(lesion.site and lesion.site.label, lesion.side)
    return ": ".join(filter(None, (f"{noun} {lesion.number}" if lesion.number else "", place))) or noun
