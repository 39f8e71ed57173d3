"""Finding the dermatoscope's field of view inside a black surround or on a page, such as a screenshot."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from ml.photos.masks import Mask, blocks, convex_hull, eroded, extent, oval

Pixels = NDArray[np.uint8]

# The picture is sampled on a grid, and judged in square cells of samples.
_CELLS, _FINE_ENOUGH_CELLS, _SAMPLES_PER_CELL = 120, 100, 4
_GLANCE_SIDE, _MIN_SURROUND_SHARE = 48, 0.04
# Levels are out of 255. In a dim photo, black is a share of the brightest skin.
_DARK_LEVEL, _DARK_SHARE, _BLACK_SPREAD = 48, 0.25, 16
_WHITE_LEVEL = 252
_PAGE_COLOUR_SHARE = 0.02
# Beside a picture, JPEG compression moves the page's colour further.
_PAGE_TOLERANCE, _EDGE_TOLERANCE = 2, 16
# Skin is redder than it is blue by more than this, and paper and window frames are not.
_MAX_PAGE_WARMTH = 12
_MIN_PICTURE_CELLS, _MAX_PICTURES = 5, 12
_MIN_SHAPE_MATCH = 0.95
# A round field fades into its surround. Its rim, up to this share of its width, is too dim to use.
_MAX_RIM_SHARE, _LIT_SHARE = 0.06, 0.88
_MIRROR_SIDE = 320


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def moved(self, across: float, down: float) -> "Box":
        return Box(self.left + across, self.top + down, self.right + across, self.bottom + down)

    def scaled(self, across: float, down: float) -> "Box":
        return Box(self.left * across, self.top * down, self.right * across, self.bottom * down)


@dataclass(frozen=True)
class Field:
    """A part of a photo that shows skin."""

    box: Box  # in the photo's pixels
    image: Image.Image  # that part, with skin mirrored into the corners around a round field
    photographed: Mask | None = None  # a coarse grid over a round field: False where it is mirrored


def find_fields(image: Image.Image) -> list[Field]:
    """One field, or one for each picture on a page, largest first. In doubt, the field is the whole image."""
    whole = Field(Box(0, 0, *image.size), image)
    glance = np.asarray(image.resize((_GLANCE_SIDE, _GLANCE_SIDE), Image.Resampling.NEAREST))
    pictures = _pictures_on_page(whole) if _page(glance).mean() > _MIN_SURROUND_SHARE else []
    if not pictures and _black(glance).mean() < _MIN_SURROUND_SHARE:
        return [whole]
    fields = map(_without_black_surround, pictures or [whole])
    return sorted(fields, key=lambda field: -field.box.width * field.box.height)


def _black(pixels: Pixels) -> Mask:
    level = np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
    dark: Mask = level <= min(_DARK_LEVEL, _DARK_SHARE * int(level.max()))
    # A dark lesion is still lighter than the surround beside it.
    return dark & (level <= np.median(level[dark]) + _BLACK_SPREAD) if dark.any() else dark


def _page(pixels: Pixels, tolerance: int = _PAGE_TOLERANCE) -> Mask:
    """White, and any cool or neutral colour that is repeated too exactly to have been photographed."""
    red, green, blue = pixels.astype(np.int32).transpose(2, 0, 1)
    page: Mask = np.minimum(np.minimum(red, green), blue) >= _WHITE_LEVEL - tolerance
    packed = (red << 16 | green << 8 | blue)[red - blue <= _MAX_PAGE_WARMTH]
    colours, counts = np.unique(packed, return_counts=True)
    for colour in colours[counts > _PAGE_COLOUR_SHARE * red.size].tolist():
        gaps = abs(red - (colour >> 16)), abs(green - (colour >> 8 & 255)), abs(blue - (colour & 255))
        page |= np.maximum.reduce(gaps) <= tolerance
    return page & ~_black(pixels)


def _pictures_on_page(whole: Field) -> list[Field]:
    """Empty unless every picture has a clean outline: a lesion on overexposed skin is not a page."""
    samples = _sampled(whole.image)
    # Between the letters of a text the page shows through, so text is not solid.
    solid = _solid_cells(~_page(samples))
    distinct = ~_page(samples, _EDGE_TOLERANCE)
    pictures = []
    for rows, columns in blocks(solid):
        block = solid[rows, columns]
        within = _in_samples(rows), _in_samples(columns)
        if min(block.shape) < _MIN_PICTURE_CELLS or not _may_be_skin(samples[within]):
            continue
        hull = convex_hull(block)
        has_sharp_edge = _solid_cells(distinct[within]).sum() > _MIN_SHAPE_MATCH * block.sum()
        if hull.mean() > _MIN_SHAPE_MATCH:
            pictures.append(_cut_out(whole, distinct, rows, columns))
        elif has_sharp_edge and (block == oval(block.shape)).mean() > _MIN_SHAPE_MATCH:
            inside = np.zeros_like(solid)
            inside[rows, columns] = hull
            pictures.append(_round_field(whole, inside))
        else:
            return []
    return pictures if len(pictures) <= _MAX_PICTURES else []


def _may_be_skin(pixels: Pixels) -> bool:
    """False for a button or a toolbar, which is mostly of one exact colour."""
    lit = pixels[~_black(pixels)].astype(np.int32)
    if not lit.size:
        return False
    return bool((abs(lit - np.median(lit, axis=0)).max(1) <= 1).mean() < 0.6)


def _without_black_surround(field: Field, *, closer: bool = True) -> Field:
    if field.photographed is not None:
        return field
    lit = ~_black(_sampled(field.image))
    solid = _solid_cells(lit)
    if not solid.any():
        return field
    rows, columns = extent(solid)
    if closer and max(solid[rows, columns].shape) < _FINE_ENOUGH_CELLS:
        # Closer in, the cells are finer, and less skin is lost along the edge.
        around = Box(columns.start - 2, rows.start - 2, columns.stop + 2, rows.stop + 2)
        return _without_black_surround(_cropped(field, _in_pixels(around, solid, field)), closer=False)
    hull = convex_hull(solid)
    # A black lesion at the edge must not be mirrored over. It darkens one corner, or dents the outline.
    dark_corners = not hull[rows, columns][[0, 0, -1, -1], [0, -1, 0, -1]].any()
    if dark_corners and solid[hull & ~eroded(hull, 3)].mean() > _MIN_SHAPE_MATCH:
        return _round_field(field, hull)
    return _cut_out(field, lit, rows, columns)


def _round_field(field: Field, inside: Mask) -> Field:
    """Cut to the lit part. Black corners look like a warning to the model, so skin is mirrored into them."""
    lit = _without_dim_rim(np.asarray(field.image.resize(inside.shape[::-1], Image.Resampling.BOX)), inside)
    if not lit.any():
        return field
    rows, columns = extent(lit)
    box = Box(columns.start, rows.start, columns.stop, rows.stop)
    cropped = _cropped(field, _in_pixels(box, lit, field))
    return Field(cropped.box, _mirrored_outwards(cropped.image, lit[rows, columns]), lit[rows, columns])


def _without_dim_rim(cells: Pixels, inside: Mask) -> Mask:
    layers = [inside]
    for _ in range(max(1, round(_MAX_RIM_SHARE * min(inside.sum(0).max(), inside.sum(1).max()))) + 1):
        layers.append(eroded(layers[-1], 1, frame=False))
    if not layers[-1].any():
        return layers[-1]
    levels = [np.median(cells[outer & ~inner].sum(1)) for outer, inner in pairwise(layers)]
    depth = next(depth for depth, level in enumerate(levels) if level >= _LIT_SHARE * levels[-1])
    return layers[depth + 1]


def _mirrored_outwards(image: Image.Image, inside: Mask) -> Image.Image:
    """Each point outside the convex `inside` takes the colour of the point as far inside its edge."""
    small = ImageOps.contain(image, (min(_MIRROR_SIDE, max(image.size)),) * 2)

    def polar(shape: tuple[int, ...]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        down, across = ((np.arange(side, dtype=np.float32) + 0.5) / side * 2 - 1 for side in shape)
        return np.hypot(down[:, None], across), np.arctan2(down[:, None], across)

    outline = inside & ~eroded(inside, 1, frame=False)
    edge_radii, edge_angles = (values[outline] for values in polar(inside.shape))
    radii, angles = polar(small.size[::-1])
    edges = np.interp(angles, edge_angles, edge_radii, period=2 * np.pi)
    outside = radii > edges
    source, angles = (2 * edges - radii)[outside].clip(0), angles[outside]
    rows = ((source * np.sin(angles) + 1) / 2 * small.height).astype(int).clip(0, small.height - 1)
    columns = ((source * np.cos(angles) + 1) / 2 * small.width).astype(int).clip(0, small.width - 1)
    pixels = np.array(small)
    pixels[outside] = pixels[rows, columns]
    mask = Image.fromarray(outside).resize(image.size)
    return Image.composite(Image.fromarray(pixels).resize(image.size, Image.Resampling.BILINEAR), image, mask)


def _in_pixels(box: Box, grid: Mask, field: Field) -> Box:
    """From the cells of a grid over the field to whole pixels within it."""
    width, height = field.image.size
    left, top, right, bottom = map(round, box.scaled(width / grid.shape[1], height / grid.shape[0]))
    left, top = min(max(left, 0), width - 1), min(max(top, 0), height - 1)
    return Box(left, top, min(max(right, left + 1), width), min(max(bottom, top + 1), height))


def _cropped(field: Field, box: Box) -> Field:
    return Field(box.moved(field.box.left, field.box.top), field.image.crop(box))


def _sampled(image: Image.Image) -> Pixels:
    """Single pixels, not averages, so that the page between letters keeps its exact colour."""
    across, down = (max(1, round(_CELLS * side / max(image.size))) for side in image.size)
    size = across * _SAMPLES_PER_CELL, down * _SAMPLES_PER_CELL
    return np.asarray(image.resize(size, Image.Resampling.NEAREST))


def _in_samples(cells: slice) -> slice:
    return slice(cells.start * _SAMPLES_PER_CELL, cells.stop * _SAMPLES_PER_CELL)


def _solid_cells(samples: Mask) -> Mask:
    """The cells that are nearly full, without the lines and specks that are under three cells thick."""
    shares = np.asarray(Image.fromarray(samples).convert("L").reduce(_SAMPLES_PER_CELL))
    return ~eroded(~eroded(shares > 0.8 * 255, 1), 1)


def _cut_out(field: Field, samples: Mask, rows: slice, columns: slice) -> Field:
    """The part in these cells, with its edges found to the nearest sample."""
    down, across = _in_samples(rows), _in_samples(columns)
    top, bottom = _edges(down, samples[:, across].mean(1))
    left, right = _edges(across, samples[down].mean(0))
    return _cropped(field, _in_pixels(Box(left, top, right, bottom), samples, field))


def _edges(span: slice, shares: NDArray[np.float64]) -> tuple[int, int]:
    """Looks a cell either way, and stops a sample short of the surround so that no line of it is left."""
    step = _SAMPLES_PER_CELL
    start, stop = min(span.start + step, span.stop - 1), max(span.stop - step, span.start + 1)
    least = shares[[start, stop - 1]] / 2
    while start > max(0, span.start - step) and shares[start - 1] >= least[0]:
        start -= 1
    while stop < min(len(shares), span.stop + step) and shares[stop] >= least[1]:
        stop += 1
    start, stop = start + (start > 0), stop - (stop < len(shares))
    return (start, stop) if start < stop else (span.start, span.stop)
