"""The model against histology."""

from collections import Counter
from collections.abc import Iterable

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.chart.models import Case
from app.chart.terms import BENIGN, MALIGNANT
from app.features.dashboard.period import Period
from app.features.dashboard.schemas import Accuracy, Verified
from app.features.dashboard.statistics import Share
from ml.vocabulary import Pathology


def accuracy(session: Session, period: Period) -> Accuracy:
    """Each lesion counts once, in the period of the case that holds its gravest result."""
    cleared = Case.cleared_before_histology
    groups = session.execute(
        select(Case.diagnosis, func.count(), func.count().filter(cleared.is_(True)))
        .where(period.holds(Case.created_at), cleared.is_not(None))
        .group_by(Case.diagnosis)
    )
    cases, shown_benign = Counter[Pathology | None](), Counter[Pathology | None]()
    for diagnosis, verified, benign in groups:
        cases[diagnosis], shown_benign[diagnosis] = verified, benign

    def share(right: Counter[Pathology | None], of: Iterable[Pathology]) -> Share:
        counts = [(right[diagnosis], cases[diagnosis]) for diagnosis in of]
        return Share.of(*map(sum, zip(*counts, strict=True)))

    return Accuracy(
        sensitivity=share(cases - shown_benign, MALIGNANT),
        melanoma_sensitivity=share(cases - shown_benign, [Pathology.MEL]),
        specificity=share(shown_benign, BENIGN),
        by_diagnosis=[
            Verified(diagnosis=diagnosis, cases=cases[diagnosis], shown_likely_benign=shown_benign[diagnosis])
            for diagnosis in Pathology
            if cases[diagnosis]
        ],
    )
