"""One standard way round for a view, so that turning or mirroring a photo does not change its answer."""

from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

Scalar = TypeVar("Scalar", bound=np.generic)


class Orientation(NamedTuple):
    """The flips that bring a square view's darkness towards its bottom right, and more down than across."""

    down: int  # 1, or -1 to flip
    across: int
    transposed: bool

    @classmethod
    def of(cls, pixels: NDArray[np.uint8]) -> Self:
        green = pixels[..., 1].astype(np.float32)
        offsets = np.linspace(-1, 1, len(green))
        down, across = -offsets @ green.sum(1), -offsets @ green.sum(0)
        return cls(1 if down >= 0 else -1, 1 if across >= 0 else -1, bool(abs(across) > abs(down)))

    def apply(self, square: NDArray[Scalar]) -> NDArray[Scalar]:
        flipped = square[:: self.down, :: self.across]
        return np.ascontiguousarray(flipped.swapaxes(0, 1) if self.transposed else flipped)

    def undo(self, square: NDArray[Scalar]) -> NDArray[Scalar]:
        return (square.swapaxes(0, 1) if self.transposed else square)[:: self.down, :: self.across]


def standard_way_round(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return Orientation.of(pixels).apply(pixels)
