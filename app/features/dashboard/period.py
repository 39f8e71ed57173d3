"""The days shown, cut into steps."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Self

from sqlalchemy import BigInteger, ColumnElement, cast, extract
from sqlalchemy.orm import InstrumentedAttribute

from app.platform.storage.tables import now

_MOST_DAILY_STEPS = 35


@dataclass(frozen=True)
class Period:
    start: datetime
    step: timedelta
    steps: int

    @classmethod
    def ending_today(cls, days: int) -> Self:
        """In days or whole weeks, by the server's clock."""
        step = timedelta(days=1 if days <= _MOST_DAILY_STEPS else 7)
        steps = -(-days // step.days)
        midnight = now().astimezone().replace(hour=0, minute=0, second=0, microsecond=0)
        return cls(midnight + timedelta(days=1) - steps * step, step, steps)

    @property
    def end(self) -> datetime:
        return self.start + self.steps * self.step

    @property
    def before(self) -> "Period":
        return Period(self.start - self.steps * self.step, self.step, self.steps)

    def first_day(self, step: int) -> date:
        return (self.start + step * self.step).date()

    def holds(
        self, time: InstrumentedAttribute[datetime] | InstrumentedAttribute[datetime | None]
    ) -> ColumnElement[bool]:
        return (time >= self.start) & (time < self.end)

    def step_of(self, time: InstrumentedAttribute[datetime]) -> ColumnElement[int]:
        return (seconds(time) - int(self.start.timestamp())) // int(self.step.total_seconds())


def seconds(
    time: InstrumentedAttribute[datetime] | InstrumentedAttribute[datetime | None],
) -> ColumnElement[int]:
    return cast(extract("epoch", time), BigInteger)
