from datetime import datetime
from uuid import UUID

from pydantic import Field

from app.chart.schemas.cases import CaseView
from app.platform.schemas import Label, View
from ml.schemas.presentation import InputModel
from ml.vocabulary import Pathology, Side, Site

MOST_CASES = 200


class PatientSearch(InputModel):
    """Holds patient data, so it travels in a request's body."""

    identifier: Label = Field(description="Its beginning, in any letter case.")
    limit: int = Field(25, ge=1, le=200)


class PatientName(View):
    id: UUID
    identifier: str
    issuer: str | None


class PatientSummary(PatientName):
    lesion_count: int
    last_case_at: datetime | None


class PatientMatches(View):
    items: list[PatientSummary] = Field(description="By identifier, so an exact match is first.")
    more: bool = Field(description="Others match too: send more of the identifier.")


class LesionView(View):
    id: UUID
    site: Site | None
    side: Side | None
    label: str | None
    cancer: Pathology | None = Field(description="What histology found in any of its cases.")
    cases: list[CaseView] = Field(description="Newest first.")


class Timeline(LesionView):
    more: bool = Field(description=f"It has over {MOST_CASES} cases. List them with `lesion_id`.")


class PatientView(PatientName):
    lesions: list[LesionView] = Field(description="The most recently seen first.")
    more: bool = Field(description=f"They have over {MOST_CASES} cases. List them with `patient_id`.")

    @property
    def newest_case(self) -> CaseView | None:
        return self.lesions[0].cases[0] if self.lesions else None
