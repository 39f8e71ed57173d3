"""A patient's age, skin type and so on, from their record and from what all their cases say.

Where these contradict each other, the one that calls for an expert wins until it is corrected.
"""

from collections.abc import Iterable
from datetime import date
from typing import Any

from app.chart.details import PatientDetails
from app.chart.models import Statement
from ml.schemas.presentation import OLDEST_AGE, PatientProfile
from ml.serving.decision import ADULT_AGE, SKIN_TYPES_OUTSIDE_EVIDENCE
from ml.tables.ages import age_on

_YEAR = 365.25
NO_DETAILS = PatientDetails()


class Profile:
    def __init__(self, statements: Iterable[Statement], details: PatientDetails = NO_DETAILS) -> None:
        self.statements, self.details = list(statements), details
        births = filter(None, (statement.birth_date for statement in self.statements))
        self.birth_date = details.birth_date or max(births, default=None)
        said: dict[str, list[tuple[date, Any]]] = {}
        on_record = date.max, PatientProfile(sex=details.sex, fitzpatrick=details.fitzpatrick)
        for day, patient in (*((each.day, each.patient) for each in self.statements), on_record):
            for fact, value in patient:
                if value is not None:
                    said.setdefault(fact, []).append((day, value))
        self._age = _youngest(said.pop("age")) if "age" in said else None
        if dark := [each for each in said.get("fitzpatrick", ()) if each[1] in SKIN_TYPES_OUTSIDE_EVIDENCE]:
            said["fitzpatrick"] = dark
        self._lasting = PatientProfile(**{fact: max(values)[1] for fact, values in said.items()})

    def on(self, day: date, taken_on: date | None = None) -> PatientProfile:
        """`taken_on` is the date of a photo that is older than its case."""
        return self._lasting.model_copy(update={"age": next(iter(self._ages(day, taken_on)), None)})

    def cautions_on(self, day: date, taken_on: date | None = None) -> dict[str, int]:
        """The facts that put the patient outside the model's evidence."""
        age, skin_type = min(self._ages(day, taken_on), default=ADULT_AGE), self._lasting.fitzpatrick
        cautions = {"age": age} if age < ADULT_AGE else {}
        if skin_type and skin_type in SKIN_TYPES_OUTSIDE_EVIDENCE:
            cautions["fitzpatrick"] = skin_type
        return cautions

    def bearing_on(self, days: Iterable[date]) -> tuple[object, ...]:
        """All that the rules take from it for the cases of these days."""
        cautions = {day: self.cautions_on(day) for day in days}
        return cautions, self.birth_date, self.details.is_high_risk, self._age is None

    def _ages(self, day: date, taken_on: date | None) -> list[int]:
        """By the birth date, then by the ages entered."""
        ages = []
        if born := self.birth_date:
            ages.append(age_on(taken_on if taken_on and taken_on >= born else day, born))
        if self._age:  # only whole years count, so a child is never taken to have had a birthday
            said_on, years = self._age
            ages.append(years + int((day - said_on).days / _YEAR))
        return [min(max(age, 0), OLDEST_AGE) for age in ages]


def _youngest(ages: list[tuple[date, int]]) -> tuple[date, int]:
    """Ages within a year of the youngest agree with it. Of those, the oldest is nearest to a birthday."""

    def born(age: tuple[date, int]) -> float:
        return age[0].toordinal() - age[1] * _YEAR

    latest_birth = max(map(born, ages))
    return min((age for age in sorted(ages) if born(age) >= latest_birth - _YEAR), key=born)
