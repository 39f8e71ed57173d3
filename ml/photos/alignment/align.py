"""Laying one photo of a lesion over another, and judging whether the two show the same skin."""

from typing import NamedTuple

import numpy as np

from ml.photos.alignment.guesses import guesses
from ml.photos.alignment.planes import Placement, Plane, blurred, centres, sampled, slopes
from ml.photos.alignment.skin import Skin
from ml.photos.photo import Photo

# Chosen with `python -m benchmarks.same_lesion calibration`.
SAME_SKIN_SCORE = 18
MOST_SCALE = 5
_LEAST_OVERLAP = 100  # pixels
_NOISE = 0.002
_STEPS = 4


class Alignment(NamedTuple):
    score: float  # the correlation of the fine texture, times the root of the pixels that overlap
    placement: Placement  # of the photo on the baseline, each counted in its own width

    @property
    def is_found(self) -> bool:
        return self.score >= SAME_SKIN_SCORE


_NONE = Alignment(0, Placement(1, 0))


def align(photo: Photo, baseline: Photo) -> Alignment:
    """The best placement, which means nothing unless it `is_found`. The same photos give the same answer."""
    source, target = Skin(photo), Skin(baseline)
    if source.is_empty or target.is_empty:
        return _NONE
    rough = [
        _refined(source, target, guess, reduction=2) for guess in guesses(source.spots(), target.spots())
    ]
    best = max(rough, key=lambda each: each.score, default=_NONE)
    if best.score <= 0:
        return _NONE
    score, placement = _refined(source, target, best.placement, reduction=1)
    factor, shift = placement.between(1 / source.unit, 1 / target.unit)
    return Alignment(score, Placement(factor, shift + target.origin - factor * source.origin))


def _refined(source: Skin, target: Skin, guess: Placement, *, reduction: int) -> Alignment:
    """Inverse compositional Lucas-Kanade, on both textures at the resolution of the coarser."""
    scale = abs(guess.factor)
    if not 1 / MOST_SCALE < scale < MOST_SCALE:
        return _NONE
    source_unit, target_unit = reduction * max(1, 1 / scale), reduction * max(1, scale)
    source_grey, overlap = source.reduced(source_unit)
    target_grey, inside = target.reduced(target_unit)
    placement = guess.between(source_unit, target_unit)
    overlap[overlap] = sampled(inside.astype(np.float32), placement.of(centres(overlap))) > 0.5
    if overlap.sum() < _LEAST_OVERLAP:
        return _NONE

    points, texture, target_texture = centres(overlap), _texture(source_grey), _texture(target_grey)
    down, across = (slope[overlap] for slope in slopes(texture))
    wanted, middle = texture[overlap], complex(points.mean())
    turning = np.conj(points - middle) * (across + 1j * down)
    jacobian = np.stack([turning.real, turning.imag, across, down])
    solver = np.linalg.pinv(np.einsum("in,jn->ij", jacobian, jacobian))
    found = sampled(target_texture, placement.of(points))
    for _ in range(_STEPS):
        gain = _correlation(wanted, found)
        step = solver @ (jacobian * (found - gain * wanted)).sum(1) / max(gain, 0.4)
        (factor, shift), turn, move = placement, complex(*step[:2]), complex(*step[2:])
        placement = Placement(factor * (1 - turn), shift + factor * (turn * middle - move))
        found = sampled(target_texture, placement.of(points))
    score = _correlation(wanted, found) * len(points) ** 0.5
    return Alignment(score, placement.between(1 / source_unit, 1 / target_unit))


def _texture(grey: Plane) -> Plane:
    """Fine detail at an even contrast, so that two round outlines count for no more than the skin does."""
    smooth = blurred(grey, 0.8)
    detail = smooth - blurred(smooth, 1.6)
    even: Plane = detail / np.sqrt(blurred(detail**2, 3) + _NOISE**2)
    return even


def _correlation(one: Plane, other: Plane) -> float:
    return float((one * other).sum() / np.sqrt((one**2).sum() * (other**2).sum() + 1e-9))
