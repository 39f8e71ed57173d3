"""Geometry on small two-dimensional masks. Serving does without SciPy and OpenCV, which are large."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

Mask = NDArray[np.bool_]


def eroded(mask: Mask, depth: int, *, frame: bool = True) -> Mask:
    """`frame` is the value taken to lie beyond the mask's edges."""
    for _ in range(depth):
        padded = np.pad(mask, 1, constant_values=frame)
        rows = padded[:-2] & padded[1:-1] & padded[2:]
        mask = rows[:, :-2] & rows[:, 1:-1] & rows[:, 2:]
    return mask


def extent(mask: Mask) -> tuple[slice, slice]:
    """The rows and columns of the smallest rectangle around a mask that is not empty."""
    rows, columns = _runs(mask, across=1), _runs(mask, across=0)
    return slice(rows[0].start, rows[-1].stop), slice(columns[0].start, columns[-1].stop)


def blocks(mask: Mask, top: int = 0, left: int = 0) -> Iterator[tuple[slice, slice]]:
    """The rows and columns of each part that empty rows or columns set apart (a recursive XY cut)."""
    for rows in _runs(mask, across=1):
        for columns in _runs(mask[rows], across=0):
            part = mask[rows, columns]
            if part.shape == mask.shape:
                yield slice(top, top + part.shape[0]), slice(left, left + part.shape[1])
            else:
                yield from blocks(part, top + rows.start, left + columns.start)


def _runs(mask: Mask, *, across: int) -> list[slice]:
    """The stretches of rows (`across=1`) or of columns (`across=0`) that are not empty."""
    edges = np.flatnonzero(np.diff(mask.any(across), prepend=False, append=False)).tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def oval(shape: tuple[int, ...]) -> Mask:
    down, across = ((np.arange(side) + 0.5) / side * 2 - 1 for side in shape)
    inside: Mask = np.hypot(down[:, None], across) <= 1
    return inside


def convex_hull(mask: Mask) -> Mask:
    """Andrew's monotone chain, over the first and last cell of each row."""
    rows = np.flatnonzero(mask.any(1))
    firsts, lasts = mask[rows].argmax(1), mask.shape[1] - 1 - mask[rows, ::-1].argmax(1)
    outline: list[tuple[int, int]] = []
    for columns, order in ((lasts, 1), (firsts, -1)):
        chain: list[tuple[int, int]] = []
        for x, y in list(zip(columns.tolist(), rows.tolist(), strict=True))[::order]:
            while len(chain) > 1:
                (x0, y0), (x1, y1) = chain[-2:]
                if (x1 - x0) * (y - y0) > (y1 - y0) * (x - x0):
                    break
                chain.pop()
            chain.append((x, y))
        outline += chain
    hull = Image.new("1", mask.shape[::-1])
    ImageDraw.Draw(hull).polygon(outline, fill=1)
    filled: Mask = np.asarray(hull) | mask
    return filled
