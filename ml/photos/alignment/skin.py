"""A photo's skin as a small grey picture, with the spots by which another photo of it can be found."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ml.photos.alignment.planes import Plane, Points, blurred, centres, sampled, shrunk, slopes
from ml.photos.masks import Mask, eroded, oval
from ml.photos.photo import Photo

ANGLES = 20
_SHORT_SIDE, _MOST_LONG_SIDE = 240, 480
# Spots are sought at each of these reductions, so that photos at different magnifications share some.
_SIZES = [2 ** (level / 3) for level in range(8)]
_SPOTS_AT_FULL_SIZE = 90
_RINGS = np.outer([1.5, 3, 4.7, 6.7, 9], np.exp(2j * np.pi * np.arange(ANGLES) / ANGLES)).astype(np.complex64)
_GREY = np.array([0.2, 0.4, 0.4], np.float32)  # pigment and vessels show least in red
_RIM = 10


class Spots(NamedTuple):
    at: Points
    size: NDArray[np.float32]
    looks: NDArray[np.float32]  # [spots, rings, ANGLES]: turning a photo only rolls the last axis


class Skin:
    def __init__(self, photo: Photo) -> None:
        field = photo.fields[0]
        reduction = max(min(field.image.size) / _SHORT_SIDE, max(field.image.size) / _MOST_LONG_SIDE)
        width, height = (max(1, int(side / reduction)) for side in field.image.size)
        box = 0, 0, min(width * reduction, field.image.width), min(height * reduction, field.image.height)
        pixels = np.asarray(field.image.resize((width, height), Image.Resampling.BICUBIC, box), np.float32)
        self.grey: Plane = np.log(pixels @ _GREY + 20)  # so that brighter light only adds a constant
        # The corners and the rim show the dermatoscope and its ruler, which are the same for every lesion.
        inside = oval(self.grey.shape)
        if field.photographed is not None:
            inside &= np.asarray(Image.fromarray(field.photographed).resize((width, height)))
        self._inside = eroded(inside, _RIM, frame=False).astype(np.float32)
        # A point here lies at `origin + unit * point` in the photo, counted in the photo's widths.
        self.origin = complex(field.box.left, field.box.top) / photo.image.width
        self.unit = reduction / photo.image.width

    @property
    def is_empty(self) -> bool:
        return not self._inside.any()

    def reduced(self, factor: float) -> tuple[Plane, Mask]:
        """The grey picture, and the part of it that counts."""
        return shrunk(self.grey, factor), shrunk(self._inside, factor) > 0.5

    def spots(self) -> Spots:
        return Spots(*map(np.concatenate, zip(*map(self._spots_of, _SIZES), strict=True)))

    def _spots_of(self, size: float) -> Spots:
        grey, inside = self.reduced(size)
        smooth = blurred(grey, 1)
        detail = smooth - blurred(smooth, 1.6)
        down, across = slopes(detail)
        (down_twice, mixed), across_twice = slopes(down), slopes(across)[1]
        roundness = down_twice * across_twice - mixed**2  # high at a blob, and not along a hair or an edge
        peaks = _peaks(abs(detail)) & (roundness > 0) & inside
        at = centres(peaks)[np.argsort(-roundness[peaks])[: round(_SPOTS_AT_FULL_SIZE / size**0.7)]]

        looks = sampled(smooth - blurred(smooth, 4), at[:, None, None] + _RINGS)
        looks -= 0.7 * looks.mean(2, keepdims=True)  # every blob has much the same profile
        looks -= looks.mean((1, 2), keepdims=True)
        looks = np.sign(looks) * abs(looks) ** 0.7
        looks /= np.sqrt((looks**2).sum((1, 2), keepdims=True)) + 1e-6
        return Spots(at * np.float32(size), np.full(len(at), size, np.float32), looks)


def _peaks(plane: Plane) -> Mask:
    padded = np.pad(plane, 1)
    rows = np.maximum.reduce([padded[:-2], padded[1:-1], padded[2:]])
    highest: Mask = plane == np.maximum.reduce([rows[:, :-2], rows[:, 1:-1], rows[:, 2:]])
    return highest
