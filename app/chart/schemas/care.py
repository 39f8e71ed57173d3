from datetime import date, datetime, timedelta
from typing import Self
from uuid import UUID

from pydantic import Field, ValidationInfo, field_validator, model_validator

from app.access.accounts.actor import AccountName
from app.chart.terms import Action
from app.platform.schemas import Instant, Prose, View
from app.platform.storage.tables import now
from ml.schemas.presentation import InputModel
from ml.vocabulary import Diagnosis

_FURTHEST_RECALL_YEARS = 10


class NewPlan(InputModel):
    action: Action
    recall_on: date | None = Field(
        None,
        validate_default=True,
        description="When to see the lesion again. Required to monitor. Replaces any earlier recall.",
    )
    cancels_biopsy: bool = Field(False, description="Stop waiting for histology from an earlier plan.")
    note: Prose = Field("", description="Required to discharge a case that is `feared`.")
    as_of: Instant | None = Field(
        None,
        description="The case's `updated_at` when you read it. The plan is refused if an assessment, "
        "verdict, histology result, impression or other plan has come since.",
    )

    @field_validator("recall_on")
    @classmethod
    def _can_be_kept(cls, day: date | None, info: ValidationInfo) -> date | None:
        today = now().date()
        if day is None:
            if info.data.get("action") is Action.MONITOR:
                raise ValueError("Monitoring needs a recall date")
        elif day < today - timedelta(days=1):  # west of Greenwich it may still be yesterday
            raise ValueError("This date has passed")
        elif day.year > today.year + _FURTHEST_RECALL_YEARS:
            raise ValueError(f"This is more than {_FURTHEST_RECALL_YEARS} years away")
        return day


class NewImpression(InputModel):
    diagnosis: Diagnosis | None = None
    disagrees: bool = Field(False, description="With the model's result.")
    note: Prose = ""
    assessment_id: UUID | None = Field(
        None, description="The assessment seen. The impression is refused if the case has a newer one."
    )

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.diagnosis or self.disagrees or self.note):
            raise ValueError("Choose a diagnosis, disagree, or write a note")
        return self


class Seen(InputModel):
    verdict_id: UUID | None = Field(None, description="The verdict that was read.")
    histology_ids: list[UUID] = Field([], max_length=100, description="The histology results that were read.")

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.verdict_id or self.histology_ids):
            raise ValueError("Name the verdict or the results that were read")
        return self


class PlanView(View):
    id: UUID
    created_at: datetime
    number: int = Field(description="Each after the first replaces the one before.")
    assessment_id: UUID = Field(description="The assessment that its author saw, and so signed.")
    author: AccountName
    action: Action
    recall_on: date | None
    cancels_biopsy: bool
    note: str


class ImpressionView(View):
    id: UUID
    created_at: datetime
    author: AccountName
    assessment_id: UUID | None = Field(description="Null if given before any result was shown.")
    diagnosis: Diagnosis | None
    disagrees: bool
    note: str
