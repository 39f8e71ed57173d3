"""The parts of a photo that the model looks at. Together they cover all of its skin."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ml.photos.field import Box, Field
from ml.photos.marks import Marks

VIEW_SIDE = 224
# A field this close to square is squeezed into one view.
_NEARLY_SQUARE = 1.06
# Up to this aspect ratio, one squeezed view of the whole field does for two ends that show plain skin.
_MAX_SQUEEZE = 1.55
# The model attends to the middle of a view, and can overlook a second lesion beside the one there. So a
# mark this far from the middle of the field, in short sides of the field, gets a view of its own.
_OFF_CENTRE = 0.35
_CLOSE_UP_MARGIN, _MIN_CLOSE_UP, _MAX_CLOSE_UPS = 1.3, 0.5, 3


@dataclass(frozen=True)
class View:
    field: Field
    within: Box  # in the field's pixels
    adds_only_plain_skin: bool = False  # to the centre view, whose lesion it shows again

    @property
    def box(self) -> Box:
        """In the photo's pixels."""
        return self.within.moved(self.field.box.left, self.field.box.top)

    @cached_property
    def pixels(self) -> NDArray[np.uint8]:
        """[VIEW_SIDE, VIEW_SIDE, 3]."""
        return np.asarray(self.field.image.resize((VIEW_SIDE,) * 2, Image.Resampling.BILINEAR, self.within))


def centre_view(field: Field) -> View:
    width, height = field.image.size
    if max(width, height) <= _NEARLY_SQUARE * min(width, height):
        return View(field, Box(0, 0, width, height))
    return View(field, _square(field, width / 2, height / 2, min(width, height)))


def side_views(field: Field, marks: Marks) -> list[View]:
    """Views of the ends of an oblong field, and close-ups of marks away from its middle."""
    width, height = field.image.size
    side, centre = min(width, height), centre_view(field).within
    beyond = marks.boxes(outside=centre) if centre != (0, 0, width, height) else None
    ends = [] if beyond is None else [_square(field, 0, 0, side), _square(field, width, height, side)]
    views = [View(field, end, not any(end.holds(*mark.centre) for mark in beyond or [])) for end in ends]
    if ends and not beyond and max(width, height) <= _MAX_SQUEEZE * side:
        views = [View(field, Box(0, 0, width, height), adds_only_plain_skin=True)]

    close_ups: list[Box] = []
    # A mark that runs into the middle one is found by its part beyond the centre view.
    for mark in marks.boxes() + (beyond or []):
        x, y = mark.centre
        is_shown = any(np.hypot(x - box.centre[0], y - box.centre[1]) < box.width / 2 for box in close_ups)
        if np.hypot(x - width / 2, y - height / 2) > _OFF_CENTRE * side and not is_shown:
            wanted = _CLOSE_UP_MARGIN * max(mark.width, mark.height)
            close_ups.append(_square(field, x, y, min(max(wanted, _MIN_CLOSE_UP * side), side)))
    return views + [View(field, box) for box in close_ups[:_MAX_CLOSE_UPS] if box not in ends]


def _square(field: Field, x: float, y: float, side: float) -> Box:
    """As nearly centred on the point as the field allows."""
    width, height = field.image.size
    left, top = min(max(x - side / 2, 0), width - side), min(max(y - side / 2, 0), height - side)
    return Box(left, top, min(left + side, width), min(top + side, height))
