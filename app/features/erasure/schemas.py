from uuid import UUID

from pydantic import Field

from app.platform.schemas import Label, View
from ml.schemas.presentation import InputModel


class Extent(View):
    """What an erasure removes."""

    patient_id: UUID | None = Field(description="Null for a case with no patient.")
    confirmation: str = Field(
        description="What must be typed: the patient's identifier, or the start of the case's id."
    )
    issuer: str | None
    lesions: int
    cases: int
    images: int
    unfinished_cases: int = Field(description="Those still waiting for an expert, a plan or a new photo.")


class Confirmation(InputModel):
    confirmation: Label = Field(
        description="The patient's identifier, or the first 8 characters of the case's id."
    )


class Erased(View):
    cases: int
    images: int
    complete: bool = Field(
        description="False if the image store or database was busy or away. The case is gone from every "
        "page and the API, and the server goes on trying until nothing is left on disk."
    )
