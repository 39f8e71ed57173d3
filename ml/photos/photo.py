"""A decoded photo, and the error for a file that is not one."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ml.photos.field import Field, find_fields
from ml.photos.marks import Marks
from ml.photos.views import View, centre_view, side_views
from ml.vocabulary import Sex, Site


class PhotoError(ValueError):
    """The file is not a usable image. The message names the cause and is safe to show."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


@dataclass(frozen=True)
class DicomFacts:
    patient_id: str | None = None
    age: int | None = None
    sex: Sex | None = None
    site: Site | None = None
    birth_date: date | None = None
    # Given by the file but not understood, which is a reason to refer unless a person supplies the fact.
    unreadable: tuple[Literal["age", "site"], ...] = ()


@dataclass(frozen=True)
class Photo:
    image: Image.Image  # upright sRGB; a large original may have been reduced
    width: int  # of the upright original
    height: int
    media_type: str
    dicom: DicomFacts | None = None
    taken_on: date | None = None  # as its file says

    @cached_property
    def fields(self) -> list[Field]:
        """The parts that show skin, largest first."""
        return find_fields(self.image)

    @cached_property
    def centre(self) -> View:
        """The middle of the largest field, where the lesion should be."""
        return centre_view(self.fields[0])

    @cached_property
    def other_views(self) -> list[View]:
        """With `centre`, they cover every field."""
        views = [centre_view(field) for field in self.fields[1:]]
        for field, marks in zip(self.fields, self._marks, strict=True):
            views += side_views(field, marks)
        return views

    @property
    def contrast(self) -> float:
        """How far the most striking spot differs from the skin, in optical density."""
        return max(marks.contrast for marks in self._marks)

    @cached_property
    def _marks(self) -> list[Marks]:
        return [Marks(field) for field in self.fields]

    @property
    def view(self) -> NDArray[np.uint8]:
        """The pixels of `centre`."""
        return self.centre.pixels
