"""Bringing a "Change findings" form up to date with an assessment made while it was open."""

from typing import Any, NamedTuple
from uuid import UUID

from app.chart.schemas.cases import CaseView
from app.platform.errors import Invalid
from ml.schemas.presentation import Concern, LesionExam, PatientProfile, Presentation
from ml.vocabulary import FINDINGS


class Change(NamedTuple):
    part: str
    name: str
    value: object
    overruled: bool  # the user has typed yet another value, which is kept

    @property
    def field(self) -> str:
        return f"{self.part}.{self.name}"


class Changes(NamedTuple):
    changes: list[Change]
    new_photo: bool

    @property
    def updates(self) -> dict[str, object]:
        """What to put in the form's fields."""
        return {change.field: change.value for change in self.changes if not change.overruled}


def changes_since_opened(case: CaseView, *, opened_on: UUID, entered: Presentation) -> Changes:
    seen = next((each for each in case.earlier_assessments if each.id == opened_on), None)
    if seen is None:
        raise Invalid("This form is not of this case. Open it again.", code="unknown_assessment")
    before, typed = _by_field(seen.entered), _by_field(entered)
    changes = [
        Change(*field, value, overruled=typed[field] not in (before[field], value))
        for field, value in _by_field(case.entered).items()
        if value != before[field]
    ]
    return Changes(changes, new_photo=seen.image_id != case.image_id)


def _by_field(entered: Presentation) -> dict[tuple[str, str], Any]:
    fields = {
        (part, name): getattr(getattr(entered, part), name)
        for part, model in (("patient", PatientProfile), ("lesion", LesionExam), ("concern", Concern))
        for name in model.model_fields
    }
    findings = {str(name): present for name, present in entered.findings.items()}
    return fields | {("findings", finding.name): findings.get(finding.name) for finding in FINDINGS}
