"""Filtering and sampling grey pictures. A point is a complex number, x + yj, from the top left corner."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Plane = NDArray[np.float32]
Points = NDArray[np.complex64]


class Placement(NamedTuple):
    """Takes a point of one picture to `factor * point + shift` in another: a turn, a scale and a shift."""

    factor: complex
    shift: complex

    def of(self, points: Points) -> Points:
        return points * np.complex64(self.factor) + np.complex64(self.shift)

    def between(self, source_unit: float, target_unit: float) -> "Placement":
        """The same, for pictures whose pixels are this many times as large."""
        return Placement(self.factor * source_unit / target_unit, self.shift / target_unit)


def blurred(plane: Plane, sigma: float) -> Plane:
    reach = round(2.5 * sigma)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1, dtype=np.float32) / sigma) ** 2)
    weights /= weights.sum()
    for _ in range(2):
        padded = plane[np.arange(-reach, len(plane) + reach).clip(0, len(plane) - 1)]
        total = np.zeros_like(plane, order="C")
        for start, weight in enumerate(weights):
            total += weight * padded[start : start + len(plane)]
        plane = total.T
    return plane


def slopes(plane: Plane) -> tuple[Plane, Plane]:
    """Down, and across."""
    return np.asarray(np.gradient(plane, axis=0)), np.asarray(np.gradient(plane, axis=1))


def shrunk(plane: Plane, factor: float) -> Plane:
    """By exactly this factor, at the cost of a sliver on the right and at the bottom."""
    height, width = (max(1, int(side / factor)) for side in plane.shape)
    box = 0, 0, min(width * factor, plane.shape[1]), min(height * factor, plane.shape[0])
    return np.asarray(Image.fromarray(plane).resize((width, height), Image.Resampling.BICUBIC, box))


def sampled(plane: Plane, points: Points) -> Plane:
    """Bilinear. A point beyond the edge takes the edge's value."""
    height, width = plane.shape
    x, y = (points.real - 0.5).clip(0, width - 1.001), (points.imag - 0.5).clip(0, height - 1.001)
    left, top = np.floor(x), np.floor(y)
    across, down, flat = x - left, y - top, plane.ravel()
    corner = (top * width + left).astype(np.intp)
    upper = flat[corner] * (1 - across) + flat[corner + 1] * across
    lower = flat[corner + width] * (1 - across) + flat[corner + width + 1] * across
    values: Plane = upper * (1 - down) + lower * down
    return values


def centres(mask: NDArray[np.bool_]) -> Points:
    rows, columns = np.nonzero(mask)
    return np.asarray(columns + 0.5 + 1j * (rows + 0.5), np.complex64)
