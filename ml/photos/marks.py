"""Marks on the skin: whatever differs in colour from the skin around it and is thicker than a hair."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ml.photos.field import Box, Field

Grid = NDArray[np.float32]

# Marks are found on a grid with so many cells along its short side.
_GRID_SIDE = 40
_PLAIN_SKIN_SHARE, _FITS = 0.6, 3
# Contrasts are in optical density: 0.1 is about a tenth darker or lighter than the skin.
_EDGE_CONTRAST, _PEAK_CONTRAST, _CORNER_PEAK_CONTRAST = 0.16, 0.25, 0.5
# Contrast summed over a mark's cells. A freckle weighs less.
_MIN_WEIGHT = 3.0
_VIGNETTE_SHARE = 0.4


class Marks:
    """The marks in one field. Boxes are in the pixels of its image."""

    def __init__(self, field: Field) -> None:
        image = field.image
        self._cell = min(image.size) / _GRID_SIDE
        self._size = round(image.width / self._cell), round(image.height / self._cell)
        # Sampling first is several times quicker than averaging every pixel.
        sampled = image.resize((4 * self._size[0], 4 * self._size[1]), Image.Resampling.NEAREST)
        self._colours = np.asarray(sampled.reduce(4), np.float32)
        self._contrast = contrast = _contrast_with_skin(self._colours)
        if field.photographed is not None:
            contrast *= np.asarray(Image.fromarray(field.photographed).resize(contrast.shape[::-1]))
        # What darkens three or four mirror-image places alike, at the edge, is the lens.
        mirrors = [contrast, contrast[::-1], contrast[:, ::-1], contrast[::-1, ::-1]]
        self._symmetric: Grid = np.sort(mirrors, axis=0)[1]

    @property
    def contrast(self) -> float:
        """That of the most striking spot, however small."""
        beyond_vignette = self._contrast - self._symmetric
        edge = _GRID_SIDE // 5
        beyond_vignette[edge:-edge, edge:-edge] = self._contrast[edge:-edge, edge:-edge]
        return float(beyond_vignette[1:-1, 1:-1].max())

    def boxes(self, *, outside: Box | None = None) -> list[Box]:
        """Around each mark, the most striking first. With `outside`, only around their parts beyond it."""
        mask = self._contrast > _EDGE_CONTRAST
        if outside:
            left, top, right, bottom = (int(edge / self._cell) for edge in outside)
            mask[top:bottom, left:right] = False
        groups = sorted(_connected(mask), key=lambda cells: (-self._contrast[cells].sum(), cells))
        return [self._box(cells) for cells in groups if self._may_be_lesion(cells)]

    def _may_be_lesion(self, cells: "_Cells") -> bool:
        contrast = self._contrast[cells]
        if contrast.sum() < _MIN_WEIGHT:
            return False
        shape = self._contrast.shape
        edges = sum(0 in along or side - 1 in along for along, side in zip(cells, shape, strict=True))
        if edges and self._symmetric[cells].sum() > _VIGNETTE_SHARE * contrast.sum():
            return False
        peak = _CORNER_PEAK_CONTRAST if edges == 2 else _PEAK_CONTRAST
        return bool(contrast.max() > peak) and not _is_sticker(*np.median(self._colours[cells], axis=0))

    def _box(self, cells: "_Cells") -> Box:
        # Each contrast stands for a block of two by two cells.
        box = Box(min(cells.columns), min(cells.rows), max(cells.columns) + 2, max(cells.rows) + 2)
        return box.scaled(self._cell, self._cell)


class _Cells(NamedTuple):
    rows: list[int]
    columns: list[int]


def _is_sticker(red: float, green: float, blue: float) -> bool:
    """A bright blue, green, yellow or orange, as on the markers that some clinics put beside a lesion."""
    return (max(green, blue) > max(150, red + 40)) or (red > 180 and green > 100 and blue < 0.3 * red)


def _contrast_with_skin(colours: Grid) -> Grid:
    """[rows - 1, columns - 1]: the least that a block of four cells differs from plain skin at that place."""
    density = -np.log(colours.reshape(-1, 3) + 16)
    terms = _bowl_terms(*colours.shape[:2])
    gaps = density @ np.ones(3, np.float32)
    count = int(_PLAIN_SKIN_SHARE * len(gaps))
    for _ in range(_FITS):
        plain = np.argpartition(gaps, count)[:count]
        known = terms[plain]
        bowl = np.linalg.solve(known.T @ known + 1e-3 * np.eye(4, dtype=np.float32), known.T @ density[plain])
        gaps = np.square(density - terms @ bowl) @ np.full(3, 1 / 3, np.float32)
    grid = np.sqrt(gaps).reshape(colours.shape[:2])
    least: Grid = np.minimum.reduce([grid[1:, 1:], grid[1:, :-1], grid[:-1, 1:], grid[:-1, :-1]])
    return least


@lru_cache(maxsize=16)
def _bowl_terms(rows: int, columns: int) -> Grid:
    """Light falls off smoothly towards the edges, so plain skin is fitted by a tilted bowl."""
    y, x = (np.mgrid[:rows, :columns].reshape(2, -1) - [[rows / 2], [columns / 2]]) / _GRID_SIDE
    return np.stack([np.ones_like(x), x, y, x * x + y * y], axis=1).astype(np.float32)


def _connected(mask: NDArray[np.bool_]) -> Iterator[_Cells]:
    """Each group of touching cells."""
    width = mask.shape[1] + 1  # a spare column keeps the end of a row from touching the next row's start
    rows, columns = np.nonzero(mask)
    unseen = set((rows * width + columns).tolist())
    while unseen:
        group = [unseen.pop()]
        for cell in group:
            for neighbour in (cell - width, cell + width, cell - 1, cell + 1):
                if neighbour in unseen:
                    unseen.remove(neighbour)
                    group.append(neighbour)
        yield _Cells([cell // width for cell in group], [cell % width for cell in group])
