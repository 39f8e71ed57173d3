"""Field types for input, and the base of every view."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, StringConstraints


def _refuse_nul(text: str) -> str:
    if "\0" in text:  # Postgres cannot store it
        raise ValueError("Text must not contain the NUL character.")
    return text


def _to_utc(time: datetime) -> datetime:
    try:
        return time.astimezone(UTC)
    except OverflowError:
        raise ValueError("The time is out of range.") from None


Instant = Annotated[AwareDatetime, AfterValidator(_to_utc)]
Label = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), AfterValidator(_refuse_nul)
]
Prose = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=10_000), AfterValidator(_refuse_nul)
]


class View(BaseModel):
    """What a service returns: plain data, readable after its transaction has ended."""

    model_config = ConfigDict(from_attributes=True, frozen=True)
