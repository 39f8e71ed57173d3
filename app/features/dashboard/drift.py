"""Whether the model's scores here look like those it was calibrated on, and like those of before."""

from bisect import bisect_right
from collections import Counter

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from app.chart.models import Case, CaseAssessment
from app.features.dashboard.activity import FIRST_ASSESSMENT
from app.features.dashboard.period import Period
from app.features.dashboard.schemas import Drift, RiskBand
from app.features.dashboard.statistics import stability_index
from ml.serving.bundle import Bundle

_EDGES = (0.02, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9)
# By chance alone the index is about (bands - 1) * (1/n + 1/m): at this size, 0.14 at the most.
_FEWEST_CASES = 100


def drift(session: Session, period: Period, bundle: Bundle) -> Drift:
    calibrated = Counter(
        bisect_right(_EDGES, scores.cancer_risk) for _, scores in bundle.calibration_scores()
    )
    calibration = [calibrated[band] for band in range(len(_EDGES) + 1)]
    now, before = (_counts(session, days, bundle.version) for days in (period, period.before))
    return Drift(
        model_version=bundle.version,
        bands=[
            RiskBand(below=edge, now=now[band], period_before=before[band], calibration=calibration[band])
            for band, edge in enumerate((*_EDGES, 1))
        ],
        against_calibration=_index(now, calibration),
        against_period_before=_index(now, before),
    )


def _counts(session: Session, period: Period, version: str) -> list[int]:
    risk = CaseAssessment.cancer_risk
    band = case(*((risk < edge, band) for band, edge in enumerate(_EDGES)), else_=len(_EDGES)).label("band")
    # As a FILTER, the version cannot draw the planner onto its index, which spans all time.
    groups = session.execute(
        select(band, func.count(risk).filter(CaseAssessment.model_version == version))
        .join_from(Case, CaseAssessment, FIRST_ASSESSMENT)
        .where(period.holds(Case.created_at))
        .group_by(band)
    )
    counts = {band: count for band, count in groups}  # noqa: C416 (dict() would take the result for a mapping)
    return [counts.get(band, 0) for band in range(len(_EDGES) + 1)]


def _index(counts: list[int], reference: list[int]) -> float | None:
    return stability_index(counts, reference) if min(sum(counts), sum(reference)) >= _FEWEST_CASES else None
