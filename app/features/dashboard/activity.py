"""How many cases came, what became of them, and how long experts took."""

from bisect import bisect_right
from collections import Counter, defaultdict
from datetime import date

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from app.chart.models import Case, CaseAssessment, Referral, Verdict
from app.chart.terms import Decision, Urgency
from app.features.dashboard.period import Period, seconds
from app.features.dashboard.schemas import Activity, Turnaround, Wait
from app.features.dashboard.statistics import Share, quantile
from ml.schemas.assessment import Outcome

FIRST_ASSESSMENT = (CaseAssessment.case_id == Case.id) & (CaseAssessment.number == Case.first_assessment)
MINUTES_WAITED = ((seconds(Referral.answered_at) - seconds(Referral.created_at)) // 60).label("minutes")
_WAIT_HOURS = (1, 4, 24, 72, 168)


def activity(session: Session, period: Period) -> tuple[Activity, list[Activity]]:
    """In all, and in each step."""
    step = period.step_of(Case.created_at).label("step")
    referred = exists().where(Referral.case_id == Case.id, Referral.second_read.is_(False))
    groups = session.execute(
        select(step, CaseAssessment.outcome, func.count(), func.count().filter(referred))
        .add_columns(
            func.count(CaseAssessment.cancer_risk), func.count().filter(CaseAssessment.unfamiliarity > 1)
        )
        .join_from(Case, CaseAssessment, FIRST_ASSESSMENT)
        .where(period.holds(Case.created_at))
        .group_by(step, CaseAssessment.outcome)
    )
    steps = [Counter[str]() for _ in range(period.steps)]
    for index, outcome, cases, *counts in groups:
        tally = steps[min(index, period.steps - 1)]  # Postgres rounds the last half second up
        tally.update({outcome: cases, **dict(zip(("referred", "scored", "unfamiliar"), counts, strict=True))})
    total = _activity(period.first_day(0), sum(steps, Counter()))
    return total, [_activity(period.first_day(index), tally) for index, tally in enumerate(steps)]


def _activity(first_day: date, tally: Counter[str]) -> Activity:
    cases = sum(tally[outcome] for outcome in Outcome)
    return Activity(
        first_day=first_day,
        cases=cases,
        outcomes={outcome: tally[outcome] for outcome in Outcome},
        referred=Share.of(tally["referred"], cases),
        retakes=Share.of(tally[Outcome.RETAKE], cases),
        unfamiliar=Share.of(tally["unfamiliar"], tally["scored"]),
        suspicious=Share.of(tally[Outcome.SUSPICIOUS], tally["scored"]),
    )


def turnaround(session: Session, period: Period) -> tuple[list[Turnaround], list[Wait]]:
    groups = session.execute(
        select(
            Referral.urgency,
            MINUTES_WAITED,
            func.count(),
            func.count().filter(Referral.answered_at <= Referral.due_at),
        )
        .where(period.holds(Referral.answered_at))
        .group_by(MINUTES_WAITED, Referral.urgency)
    )
    minutes: dict[Urgency | None, Counter[int]] = defaultdict(Counter)
    on_time, bands = Counter[Urgency | None](), Counter[int]()
    for urgency, wait, answers, punctual in groups:
        bands[bisect_right(_WAIT_HOURS, wait / 60)] += answers
        for group in (urgency, None):
            minutes[group][wait] += answers
            on_time[group] += punctual
    times = [
        Turnaround(
            urgency=group,
            median_minutes=quantile(minutes[group], 0.5),
            ninetieth_percentile_minutes=quantile(minutes[group], 0.9),
            on_time=Share.of(on_time[group], minutes[group].total()),
        )
        for group in (None, *Urgency)
    ]
    return times, [Wait(under_hours=hours, answers=bands[i]) for i, hours in enumerate((*_WAIT_HOURS, None))]


def escalated_second_reads(session: Session, period: Period) -> Share:
    decisions = select(Verdict.decision).where(
        Verdict.referral_id == Referral.id, Verdict.undone_at.is_(None)
    )
    decision = decisions.order_by(Verdict.number.desc()).limit(1).scalar_subquery()
    escalated = decision.in_([Decision.BIOPSY, Decision.EXCISE, Decision.TREAT, Decision.SEE_IN_PERSON])
    counts = select(func.count().filter(escalated), func.count()).select_from(Referral)
    return Share.of(
        *session.execute(counts.where(period.holds(Referral.answered_at), Referral.second_read)).one()
    )
