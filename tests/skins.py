"""Drawn lesions on mottled skin, which can be photographed again from another angle and distance."""

import cmath
import math
from functools import cache

import numpy as np
from PIL import Image

from tests.samples import encoded

_SIDE = 1200


@cache
def _skin(seed):
    chance = np.random.default_rng(seed)

    def mottle(cells):
        noise = Image.fromarray(chance.normal(size=(cells, cells)).astype(np.float32))
        return np.asarray(noise.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC))

    y, x = np.ogrid[:_SIDE, :_SIDE]
    radius = np.hypot(x - _SIDE / 2, y - _SIDE / 2) + 14 * mottle(20)
    pigment = (0.7 + 0.15 * mottle(80)) * ((125 - radius) / 20).clip(0, 1) + 0.04 * mottle(170)
    pixels = (220, 170, 155) - pigment[..., None].astype(np.float32) * (130, 125, 125)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def on_skin(point, *, turn=0, zoom=1, shift=0, size=(600, 450), **_):
    """Where a point of a photo, x + yj, lies on the skin. The camera turns clockwise."""
    step = cmath.rect(600 / max(size) / zoom, math.radians(turn))
    return complex(_SIDE, _SIDE) / 2 + shift + step * (point - complex(*size) / 2)


def skin_photo(seed=0, *, size=(600, 450), light=1, **pose):
    """A JPEG. Each seed is another lesion, of much the same size and colour."""
    origin = on_skin(0, size=size, **pose)
    step = on_skin(1, size=size, **pose) - origin
    affine = step.real, -step.imag, origin.real, step.imag, step.real, origin.imag
    image = _skin(seed).transform(size, Image.Transform.AFFINE, affine, Image.Resampling.BILINEAR)
    return encoded(image.point(lambda level: round(level * light)), quality=90)
