from enum import StrEnum
from uuid import UUID

from pydantic import Field

from app.platform.schemas import View
from ml.vocabulary import Pathology, Site

LEAST_OF_EACH = 25


class Availability(StrEnum):
    OFFERED = "offered"
    TOO_FEW = "too_few"
    NO_PHOTO = "no_photo"


class SimilarLesion(View):
    case_id: UUID
    image_id: UUID
    diagnosis: Pathology = Field(
        description="Its histology; or a cancer found in the lesion at another visit."
    )
    cancer: bool = Field(description="The diagnosis is a cancer or a precancer.")
    site: Site | None
    age: int | None


class SimilarLesions(View):
    availability: Availability = Field(
        description=f"`too_few` until the caller can see {LEAST_OF_EACH} cancers and {LEAST_OF_EACH} benign "
        "lesions that have histology and have been read by the model in use. `no_photo` if the case has none "
        "that the model could read."
    )
    items: list[SimilarLesion] = Field(
        description="The most similar first. They are no diagnosis: a cancer's likest may all be benign."
    )
    model_version: str
