"""What the import forms send back from templates/imports/parts.html."""

from collections.abc import Iterable
from typing import ClassVar

from pydantic import Field

from ml.schemas.presentation import InputModel

_PREFIX = "column:"


class RowPage(InputModel):
    """The file is kept only in the browser, which sends it again for each page of its rows."""

    size: ClassVar[int] = 50
    start: int = Field(0, ge=0, le=10**6)

    @property
    def rows(self) -> slice:
        return slice(self.start, self.start + self.size)


def choices_among(sent: Iterable[tuple[str, object]]) -> dict[str, str]:
    """A question that is still unanswered sends a blank."""
    return {
        name.removeprefix(_PREFIX): value
        for name, value in sent
        if name.startswith(_PREFIX) and isinstance(value, str) and value
    }
