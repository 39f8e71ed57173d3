from datetime import date, datetime, timedelta
from typing import Annotated, Self
from uuid import UUID

from pydantic import AfterValidator, Field, model_validator

from app.access.accounts.actor import AccountName
from app.chart.terms import MALIGNANT
from app.platform.schemas import Prose, View
from app.platform.storage.tables import now
from ml.schemas.presentation import InputModel
from ml.vocabulary import Invasion, Margins, Pathology


def not_in_future(day: date) -> date:
    if day > (now() + timedelta(days=1)).date():  # east of Greenwich it may be tomorrow already
        raise ValueError("The date is in the future.")
    return day


class HistologyReport(InputModel):
    """What the laboratory says of one specimen."""

    diagnosis: Pathology | None = Field(None, description="Required, unless the result is withdrawn.")
    invasion: Invasion | None = None
    breslow_mm: float | None = Field(None, ge=0, le=100, description="Breslow depth.")
    margins: Margins | None = Field(None, description="Involved margins need a plan.")
    wording: Prose = Field("", description="The diagnosis in the pathologist's own words.")
    reported_on: Annotated[date, AfterValidator(not_in_future)] | None = None
    note: Prose = Field("", description="Such as the subtype or the laboratory's number.")

    @model_validator(mode="after")
    def _depth_fits_diagnosis(self) -> Self:
        if (self.breslow_mm or self.invasion) and self.diagnosis not in MALIGNANT:
            raise ValueError("Only a cancer has a depth or is in situ or invasive. Check the diagnosis.")
        if self.breslow_mm and self.invasion is Invasion.IN_SITU:
            raise ValueError("A cancer in situ has no Breslow depth.")
        return self


class NewHistology(HistologyReport):
    amends: UUID | None = Field(None, description="The id of a specimen's standing result, to correct it.")
    withdrawn: bool = Field(False, description="The result named by `amends` does not belong to this case.")
    new_specimen: bool = Field(
        False, description="Needed only for a further specimen that no plan to biopsy or excise announced."
    )

    @model_validator(mode="after")
    def _diagnosis_or_withdrawal(self) -> Self:
        if self.withdrawn and (self.diagnosis or not self.amends):
            raise ValueError("A withdrawal names the result that it amends, and no diagnosis.")
        if not self.withdrawn and not self.diagnosis:
            raise ValueError("Choose a diagnosis.")
        if self.amends and self.new_specimen:
            raise ValueError("A new specimen amends nothing.")
        return self


class HistologyView(View):
    id: UUID
    created_at: datetime
    number: int = Field(description="Counts all of the case's results.")
    specimen: int = Field(
        description="Counts the case's specimens. A later result amends an earlier of the same."
    )
    recorded_by: AccountName
    diagnosis: Pathology | None = Field(description="Null withdraws the specimen.")
    is_cancer: bool = Field(description="Needs treatment: mel, bcc, scc, akiec or other_malignant.")
    invasion: Invasion | None
    breslow_mm: float | None
    margins: Margins | None
    wording: str
    reported_on: date | None
    note: str
