"""What an admin sets for the experts' queue."""

from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from typing import Annotated, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, Field, model_validator

from app.chart.terms import Term, Urgency
from ml.schemas.presentation import InputModel

_DAY = timedelta(days=1)
_zones = cache(available_timezones)


class Weekday(Term):
    MONDAY = "monday"
    TUESDAY = "tuesday"
    WEDNESDAY = "wednesday"
    THURSDAY = "thursday"
    FRIDAY = "friday"
    SATURDAY = "saturday"
    SUNDAY = "sunday"


def _is_known(zone: str) -> str:
    if zone not in _zones():
        raise ValueError("There is no such time zone. Use a name like Europe/Madrid")
    return zone


Days = Annotated[int, Field(ge=1, le=60, description="The working days allowed for an answer.")]


class QueueRules(InputModel):
    review_suspicious: bool = Field(False, description="New cases go to an expert if they are suspicious.")
    urgent_days: Days = 1
    soon_days: Days = 3
    routine_days: Days = 7
    working_days: list[Weekday] = Field(list(Weekday), min_length=1, max_length=len(Weekday))
    holidays: list[date] = Field([], max_length=500)
    time_zone: Annotated[str, AfterValidator(_is_known)] = Field("UTC", description="In which days begin.")

    @model_validator(mode="after")
    def _the_urgent_come_first(self) -> Self:
        if not self.urgent_days <= self.soon_days <= self.routine_days:
            raise ValueError("A more urgent case cannot be allowed more days")
        return self

    def due_at(self, start: datetime, urgency: Urgency) -> datetime:
        """The same time of day, so many working days on. A day off counts from the next one's start."""
        allowed = {Urgency.URGENT: self.urgent_days, Urgency.SOON: self.soon_days}
        days, local = allowed.get(urgency, self.routine_days), start.astimezone(ZoneInfo(self.time_zone))
        day, clock = local.date(), local.time() if self._is_worked(local.date()) else time.max
        while days:
            day += _DAY
            days -= self._is_worked(day)
        return datetime.combine(day, clock, local.tzinfo).astimezone(UTC)

    def _is_worked(self, day: date) -> bool:
        return list(Weekday)[day.weekday()] in self.working_days and day not in self.holidays
