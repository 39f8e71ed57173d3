"""A point on the map."""

from pydantic import Field

from app.chart.terms import Term
from ml.schemas.presentation import InputModel


class BodyView(Term):
    FRONT = "front"
    BACK = "back"
    HEAD = "head"
    HANDS = "hands"
    FEET = "feet"


class Pin(InputModel):
    view: BodyView
    x: float = Field(ge=0, le=1, description="From the view's left edge, as a share of its width.")
    y: float = Field(ge=0, le=1, description="From its top edge, as a share of its height.")
