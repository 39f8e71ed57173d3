"""Rough placements of one photo on another, from the spots that look alike in both."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ml.photos.alignment.planes import Placement, Points
from ml.photos.alignment.skin import ANGLES, Spots

_MOST_MATCHES, _MOST_TRIED, _MOST_GUESSES = 400, 600, 3


def guesses(source: Spots, target: Spots) -> Iterator[Placement]:
    """As in RANSAC, two matches propose a placement and the rest vote; but in order of merit, not by lot."""
    if not len(source.at) or not len(target.at):
        return
    in_source, in_target, factors = _matches(source, target)
    start, end = source.at[in_source], target.at[in_target]
    start_gaps, end_gaps = start[:, None] - start, end[:, None] - end
    agree = (
        (abs(factors[:, None] - factors) < 0.42 * abs(factors))
        & (abs(end_gaps - factors * start_gaps) < 0.25 * abs(end_gaps))
        & (abs(start_gaps) > 4 * source.size[in_source])
    )
    pairs = np.argwhere(np.triu(agree & agree.T))
    one, other = pairs[np.argsort(pairs.sum(1))[:_MOST_TRIED]].T
    proposed = (end_gaps[one, other] / start_gaps[one, other])[:, None]
    misses = abs(proposed * start_gaps.T[one] - end_gaps.T[one])
    votes = (misses < 2 * target.size[in_target]) & (abs(proposed - factors) < 0.35 * abs(factors))
    for _ in range(_MOST_GUESSES if len(votes) else 0):
        voters = votes[votes.sum(1).argmax()]
        if len(np.unique(start[voters])) < 2:
            return
        yield _fitted(start[voters], end[voters])
        votes = votes & ~voters


def _matches(source: Spots, target: Spots) -> tuple[NDArray[np.intp], NDArray[np.intp], Points]:
    """Each spot with its likest in the other photo, the best first, and the turn and scale between them."""
    looks = source.looks.reshape(len(source.at), -1)
    turned = (np.roll(target.looks, -step, 2).reshape(len(target.at), -1) for step in range(ANGLES))
    by_angle = np.stack([looks @ each.T for each in turned])
    likeness = by_angle.max(0)
    likest = (likeness == likeness.max(0)) | (likeness == likeness.max(1, keepdims=True))
    in_source, in_target = np.argwhere(likest)[np.argsort(-likeness[likest])[:_MOST_MATCHES]].T
    turns = np.exp(2j * np.pi * by_angle[:, in_source, in_target].argmax(0) / ANGLES)
    return (
        in_source,
        in_target,
        (turns * target.size[in_target] / source.size[in_source]).astype(np.complex64),
    )


def _fitted(start: Points, end: Points) -> Placement:
    """By least squares."""
    spread = start - start.mean()
    factor = complex(np.vdot(spread, end - end.mean()) / np.vdot(spread, spread))
    return Placement(factor, complex(end.mean() - factor * start.mean()))
