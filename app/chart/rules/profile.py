"""A patient's age, skin type and so on, from what all their cases say.

Where cases contradict each other, the one that calls for an expert wins until it is corrected.
"""

from collections.abc import Iterable
from datetime import date
from typing import Any

from app.chart.models import Statement
from ml.schemas.presentation import OLDEST_AGE, PatientProfile
from ml.serving.decision import ADULT_AGE, SKIN_TYPES_OUTSIDE_EVIDENCE

_YEAR = 365.25


class Profile:
    def __init__(self, statements: Iterable[Statement]) -> None:
        self.statements = list(statements)
        said: dict[str, list[tuple[date, Any]]] = {}
        for statement in self.statements:
            for fact, value in statement.patient:
                if value is not None:
                    said.setdefault(fact, []).append((statement.day, value))
        self._age = _youngest(said.pop("age")) if "age" in said else None
        if dark := [each for each in said.get("fitzpatrick", ()) if each[1] in SKIN_TYPES_OUTSIDE_EVIDENCE]:
            said["fitzpatrick"] = dark
        self._lasting = PatientProfile(**{fact: max(values)[1] for fact, values in said.items()})

    def on(self, day: date) -> PatientProfile:
        return self._lasting.model_copy(update={"age": self._age_on(day)})

    def cautions_on(self, day: date) -> dict[str, int]:
        """The facts that put the patient outside the model's evidence."""
        age, skin_type, cautions = self._age_on(day), self._lasting.fitzpatrick, {}
        if age is not None and age < ADULT_AGE:
            cautions["age"] = age
        if skin_type and skin_type in SKIN_TYPES_OUTSIDE_EVIDENCE:
            cautions["fitzpatrick"] = skin_type
        return cautions

    def _age_on(self, day: date) -> int | None:
        """Only whole years count, so a child is never taken to have had a birthday."""
        if self._age is None:
            return None
        said_on, years = self._age
        return min(max(years + int((day - said_on).days / _YEAR), 0), OLDEST_AGE)


def _youngest(ages: list[tuple[date, int]]) -> tuple[date, int]:
    """Ages within a year of the youngest agree with it. Of those, the oldest is nearest to a birthday."""

    def born(age: tuple[date, int]) -> float:
        return age[0].toordinal() - age[1] * _YEAR

    latest_birth = max(map(born, ages))
    return min((age for age in sorted(ages) if born(age) >= latest_birth - _YEAR), key=born)
