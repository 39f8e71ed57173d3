"""Plane shapes as lists of points, with y growing downwards."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

Point = tuple[float, float]
Shape = Sequence[Point]
_STEPS = 5  # straight pieces between two points of a curve


def points(text: str) -> Shape:
    """From pairs written as SVG writes them: `0,12 11,15`."""
    return [(float(x), float(y)) for x, y in (pair.split(",") for pair in text.split())]


def box(left: float, top: float, right: float, bottom: float) -> Shape:
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def oval(x: float, y: float, across: float, down: float) -> Shape:
    """It ends where it starts, so it can be drawn as a line."""
    turns = (math.tau * step / 20 for step in range(21))
    return [(x + across * math.cos(turn), y + down * math.sin(turn)) for turn in turns]


def curve(through: Shape) -> Shape:
    """A Catmull-Rom spline. A point given twice is a corner."""
    padded = [through[0], *through, through[-1]]

    def between(four: Sequence[float], t: float) -> float:
        a, b, c, d = four
        return b + t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a))) / 2

    pieces = (zip(*padded[at : at + 4], strict=True) for at in range(len(through) - 1))
    return [
        *(
            (between(xs, step / _STEPS), between(ys, step / _STEPS))
            for xs, ys in pieces
            for step in range(_STEPS)
        ),
        through[-1],
    ]


def moved(shape: Iterable[Point], to: Point = (0, 0), *, flip: bool = False) -> Shape:
    return [(round(to[0] + (-x if flip else x), 1), round(to[1] + y, 1)) for x, y in shape]


def contains(shape: Shape, point: Point) -> bool:
    x, y = point
    crossings = (
        (y1 > y) != (y2 > y) and x < x1 + (y - y1) * (x2 - x1) / (y2 - y1)
        for (x1, y1), (x2, y2) in pairwise([*shape, shape[0]])
    )
    return sum(crossings) % 2 == 1
