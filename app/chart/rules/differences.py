"""Where what was entered about a patient contradicts their record, as when it is the wrong patient."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from app.chart.details import is_within
from app.chart.rules.profile import Profile
from ml.schemas.presentation import PatientProfile

_AGE_MARGIN = 4  # years; archives round ages down to fives


class Difference(NamedTuple):
    field: str
    entered: object
    recorded: object  # None if the caller may not know it

    @property
    def in_words(self) -> str:
        recorded = "differs" if self.recorded is None else f"has {self.show(self.recorded)}"
        field = self.field.replace("_", " ")
        return f"The {field} entered is {self.show(self.entered)}, but the record {recorded}."

    @staticmethod
    def show(value: object) -> str:
        return f"{value.day} {value:%b %Y}" if isinstance(value, date) else str(value)


def identity_differences(name: str | None, birth_date: date | None, record: Profile) -> Iterator[Difference]:
    known = record.details
    if not (is_within(name, known.name) or is_within(known.name, name)):
        yield Difference("name", name, known.name)
    if birth_date and known.birth_date and birth_date != known.birth_date:
        yield Difference("birth_date", birth_date, known.birth_date)


def profile_differences(
    entered: PatientProfile, record: Profile, day: date, taken_on: date | None = None
) -> Iterator[Difference]:
    ages = [age for age in (record.on(day).age, record.on(day, taken_on).age) if age is not None]
    if entered.age is not None and ages and all(abs(entered.age - age) > _AGE_MARGIN for age in ages):
        yield Difference("age", entered.age, ages[0])
    if entered.sex and (sex := record.on(day).sex) and entered.sex is not sex:
        yield Difference("sex", entered.sex, sex)
