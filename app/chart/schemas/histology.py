from datetime import date, datetime, timedelta
from typing import Annotated, Self
from uuid import UUID

from pydantic import AfterValidator, Field, model_validator

from app.access.accounts.actor import AccountName
from app.chart.histology.models import Pathology
from app.platform.schemas import Prose, View
from app.platform.storage.tables import now
from ml.schemas.presentation import InputModel


def not_in_future(day: date) -> date:
    if day > (now() + timedelta(days=1)).date():  # east of Greenwich it may be tomorrow already
        raise ValueError("The date is in the future.")
    return day


class NewHistology(InputModel):
    diagnosis: Pathology | None = Field(None, description="Required, unless the result is withdrawn.")
    reported_on: Annotated[date, AfterValidator(not_in_future)] | None = None
    note: Prose = Field("", description="Such as the subtype, depth, margins or the laboratory's number.")
    amends: UUID | None = Field(None, description="The id of the standing result, to correct it.")
    withdrawn: bool = Field(False, description="The result named by `amends` does not belong to this case.")

    @model_validator(mode="after")
    def _diagnosis_or_withdrawal(self) -> Self:
        if self.withdrawn and (self.diagnosis or not self.amends):
            raise ValueError("A withdrawal names the result that it amends, and no diagnosis.")
        if not self.withdrawn and not self.diagnosis:
            raise ValueError("Choose a diagnosis.")
        return self


class HistologyView(View):
    id: UUID
    created_at: datetime
    number: int = Field(description="Each after the first amends the one before.")
    recorded_by: AccountName
    diagnosis: Pathology | None = Field(description="Null withdraws the result before.")
    is_cancer: bool = Field(description="Needs treatment: mel, bcc, scc, akiec or other_malignant.")
    reported_on: date | None
    note: str
