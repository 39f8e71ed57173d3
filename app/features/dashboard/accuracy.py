"""The model against histology."""

from collections import Counter
from collections.abc import Iterable

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from app.chart.cases.models import Case, CaseAssessment
from app.chart.histology.models import MALIGNANT, Histology, MissedCancer, Pathology
from app.features.dashboard.period import Period
from app.features.dashboard.schemas import Accuracy, Verified
from app.features.dashboard.statistics import Share
from ml.schemas.assessment import Outcome


def accuracy(session: Session, period: Period) -> Accuracy:
    # Counted, because Postgres answers a long period's EXISTS by reading the assessments of all time.
    assessed = select(func.count()).where(CaseAssessment.case_id == Case.id)
    # A case that only ever got "retake" has no result to be right or wrong, unless another visit had one.
    missed = exists().where(MissedCancer.case_id == Case.id)
    scored = assessed.where(CaseAssessment.cancer_risk.is_not(None)).scalar_subquery() > 0
    cleared = (assessed.where(CaseAssessment.outcome == Outcome.LIKELY_BENIGN).scalar_subquery() > 0) | missed
    # Looked up for each case: given a join, Postgres reads the results of all time.
    results = select(Histology.diagnosis).where(Histology.case_id == Case.id)
    standing = results.order_by(Histology.number.desc()).limit(1).scalar_subquery()
    found = standing.label("found")
    groups = session.execute(
        select(found, func.count().filter(scored | missed), func.count().filter(cleared))
        .select_from(Case)
        .where(period.holds(Case.created_at), standing.is_not(None))
        .group_by(found)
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
        specificity=share(shown_benign, set(Pathology) - set(MALIGNANT)),
        by_diagnosis=[
            Verified(diagnosis=diagnosis, cases=cases[diagnosis], shown_likely_benign=shown_benign[diagnosis])
            for diagnosis in Pathology
            if cases[diagnosis]
        ],
    )
