"""Every figure of the dashboard. They are counts only, so no case is read or audited."""

from datetime import datetime, timedelta

from sqlalchemy import func, select, text
from sqlalchemy.orm import InstrumentedAttribute, Session

from app.chart.models import Case
from app.chart.review.second_read import read_setting
from app.features.dashboard.accuracy import accuracy
from app.features.dashboard.activity import activity, escalated_second_reads, turnaround
from app.features.dashboard.drift import drift
from app.features.dashboard.period import Period
from app.features.dashboard.schemas import Dashboard, DashboardQuery, SecondReads
from app.platform.clinic import Clinic

_POSTGRES_SETTINGS = (
    # Starting workers and compiling each take longer than a month's counts do.
    "max_parallel_workers_per_gather = 0",
    "jit = off",
    # Up to several years of cases, Postgres would rather read them all than look up the period's.
    "enable_seqscan = off",
    "enable_hashjoin = off",
    "enable_mergejoin = off",
)


def read_dashboard(clinic: Clinic, *, query: DashboardQuery) -> Dashboard:
    period = Period.ending_today(query.days)
    bundle, picked = clinic.model.current().assessor.bundle, read_setting(clinic).percent
    with clinic.db.read() as session:
        for setting in () if clinic.db.is_sqlite else _POSTGRES_SETTINGS:
            session.execute(text(f"SET LOCAL {setting}"))
        total, steps = activity(session, period)
        times, waits = turnaround(session, period)
        return Dashboard(
            last_day=(period.end - timedelta(days=1)).date(),
            step_days=period.step.days,
            total=total,
            steps=steps,
            turnaround=times,
            waits=waits,
            accuracy=accuracy(session, period),
            drift=drift(session, period, bundle),
            second_reads=SecondReads(percent=picked, escalated=escalated_second_reads(session, period)),
            missed_cancers=_count_where_set(session, Case.missed_at),
            feared_discharges=_count_where_set(session, Case.feared_discharge_at),
        )


def _count_where_set(session: Session, time: InstrumentedAttribute[datetime | None]) -> int:
    return session.scalars(select(func.count()).where(time.is_not(None))).one()
