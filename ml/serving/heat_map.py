"""Where the model finds its evidence for cancer, measured by hiding one part of the image at a time."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from ml.photos.field import Box

CELLS = 7
# Blurred this far, a region keeps its colour and loses its structures.
BLUR_RADIUS = 14
# A fall in log-odds below this is never drawn at full heat, so that noise is not stretched into a pattern.
FULL_HEAT = 0.5


class HeatMap(NamedTuple):
    grid: NDArray[np.float32]  # [CELLS, CELLS], 0 to 1
    box: Box  # the part of the photo that it covers


def occlusion_map(
    view: NDArray[np.uint8], cancer_risk: Callable[[NDArray[np.uint8]], float]
) -> NDArray[np.float32]:
    """[CELLS, CELLS], 0 to 1: how far the log-odds of cancer fall when windows over each cell are blurred."""

    def log_odds(pixels: NDArray[np.uint8]) -> float:
        risk = np.clip(cancer_risk(pixels), 1e-6, 1 - 1e-6)
        return float(np.log(risk / (1 - risk)))

    blurred = np.asarray(Image.fromarray(view).filter(ImageFilter.GaussianBlur(BLUR_RADIUS)))
    cell = len(view) // CELLS
    whole = log_odds(view)
    falls = np.zeros((CELLS, CELLS), dtype=np.float32)
    for row, column in product(range(CELLS - 1), repeat=2):
        window = np.s_[row * cell : (row + 2) * cell, column * cell : (column + 2) * cell]
        hidden = view.copy()
        hidden[window] = blurred[window]
        falls[row : row + 2, column : column + 2] += whole - log_odds(hidden)
    # Four windows cover an inner cell. A mean over an edge cell's fewer would give it its neighbour's heat.
    heat: NDArray[np.float32] = (falls / 4).clip(min=0)
    return heat / max(float(heat.max()), FULL_HEAT)
