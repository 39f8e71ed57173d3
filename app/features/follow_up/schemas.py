from datetime import date, datetime
from enum import StrEnum
from uuid import UUID

from pydantic import Field

from app.platform.schemas import View


class LesionPhoto(View):
    lesion_id: UUID
    case_id: UUID
    image_id: UUID
    created_at: datetime
    taken_on: date | None = Field(description="If that was before the day of its upload.")
    width: int
    height: int
    size_mm: float | None = Field(description="The lesion's, as recorded in that case.")
    readable: bool = Field(description="It is a dermoscopic photo that the model could read.")

    @property
    def order(self) -> tuple[date, datetime]:
        return self.taken_on or self.created_at.date(), self.created_at


class Match(StrEnum):
    ALIGNED = "aligned"
    LOOKS_DIFFERENT = "looks_different"
    CANNOT_ALIGN = "cannot_align"


class AlignmentView(View):
    matrix: tuple[float, float, float, float, float, float] = Field(
        description="`a b c d e f`, as in SVG and CSS: the photo's point (x, y) lies at "
        "(ax + cy + e, bx + dy + f) in the baseline. In pixels of the upright originals, from the top left."
    )
    rotation_degrees: float = Field(description="How far the photo is turned clockwise.")
    magnification: float = Field(
        description="How many times as large things are in the photo as in the baseline, as shares of each "
        "one's longer side. The matrix removes this difference, and with it any even growth."
    )


class Comparison(View):
    photo: LesionPhoto
    baseline: LesionPhoto
    match: Match = Field(
        description="`looks_different` may be a photo filed under the wrong lesion, or a lesion that has "
        "changed. `aligned` does not mean unchanged. None of them alters a case's `standing`."
    )
    message: str
    alignment: AlignmentView | None = Field(description="Null unless `match` is `aligned`.")
