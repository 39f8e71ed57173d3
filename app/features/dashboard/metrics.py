"""The clinic's state, read when Prometheus asks. Every server gives the same figures."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from prometheus_client.core import GaugeMetricFamily, Metric
from sqlalchemy import func, select
from sqlalchemy.exc import SQLAlchemyError

from app.chart.models import Case, Referral
from app.platform.clinic import Clinic
from app.platform.errors import Unavailable
from app.platform.storage.tables import now
from ml.schemas.assessment import Outcome


@dataclass(frozen=True)
class ClinicMetrics:
    clinic: Clinic

    def collect(self) -> Iterator[Metric]:
        """Answers during an outage too, which is when it is needed."""
        up = GaugeMetricFamily("lesionwise_up", "Whether a part answers.", labels=["part"])
        for part, read in ("database", self._from_database), ("image_store", self.clinic.images.check):
            try:
                yield from read() or ()
                up.add_metric([part], 1)
            except (SQLAlchemyError, Unavailable):
                up.add_metric([part], 0)
        yield up

    def _from_database(self) -> list[Metric]:
        cases = GaugeMetricFamily("lesionwise_cases_last_day", "Created in 24 hours.", labels=["outcome"])
        recent = select(func.count()).where(Case.created_at > now() - timedelta(days=1))
        waiting = select(func.count()).where(Referral.answered_at.is_(None))
        with self.clinic.db.read() as session:
            for outcome in Outcome:
                cases.add_metric([outcome], session.scalars(recent.where(Case.outcome == outcome)).one())
            depth = session.scalars(waiting).one()
            overdue = session.scalars(waiting.where(Referral.due_at < now())).one()
        active = self.clinic.model.current()
        model = GaugeMetricFamily(
            "lesionwise_model",
            "The model in use: 1, or 0 if it stands in for one that failed.",
            labels=["version"],
        )
        model.add_metric([active.assessor.bundle.version], active.fault is None)
        return [
            cases,
            model,
            GaugeMetricFamily("lesionwise_queue_waiting", "Cases waiting for an expert.", depth),
            GaugeMetricFamily("lesionwise_queue_overdue", "Of those, the ones past their due time.", overdue),
        ]
