"""A decoded photo, and the error for a file that is not one."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ml.vocabulary import Sex, Site

VIEW_SIDE = 224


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

    @property
    def view_box(self) -> tuple[float, float, float, float]:
        """The centre square of `image`: left, top, right, bottom."""
        width, height = self.image.size
        side = min(width, height)
        return (width - side) / 2, (height - side) / 2, (width + side) / 2, (height + side) / 2

    @cached_property
    def view(self) -> NDArray[np.uint8]:
        """What the model and the quality checks see, [VIEW_SIDE, VIEW_SIDE, 3]."""
        return np.asarray(self.image.resize((VIEW_SIDE, VIEW_SIDE), Image.Resampling.BILINEAR, self.view_box))
