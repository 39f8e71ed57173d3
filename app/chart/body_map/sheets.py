"""The five views of the map, and what a pin on one of them means."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

from app.chart.body_map import figures
from app.chart.body_map.figures import Sketch
from app.chart.body_map.geometry import Point, Shape, box, contains, moved
from app.chart.body_map.pins import BodyView, Pin
from app.platform.errors import Invalid
from ml.vocabulary import Side, Site

HEIGHT = 440
_PIN_WIDTH = 12
_MIDLINE = 3  # half the width of its strip
_NEAR = ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))  # a click on the outline itself counts
_OTHER = {Side.LEFT: Side.RIGHT, Side.RIGHT: Side.LEFT}


@dataclass(frozen=True)
class Region:
    name: str
    site: Site | BodyView  # a view, if it must be pinned there
    side: Side
    shape: Shape


@dataclass(frozen=True)
class Caption:
    text: str
    at: Point  # the middle of its baseline


@dataclass(frozen=True)
class Figure:
    outline: Shape
    lines: Sequence[Shape]  # landmarks
    regions: Sequence[Region]  # cut to the outline; later ones cover earlier ones
    captions: Sequence[Caption]

    def region_at(self, point: Point) -> Region | None:
        if not any(contains(self.outline, (point[0] + dx, point[1] + dy)) for dx, dy in _NEAR):
            return None
        return next((region for region in reversed(self.regions) if contains(region.shape, point)), None)


@dataclass(frozen=True)
class Sheet:
    """Points count from its top left corner."""

    view: BodyView
    width: int
    figures: Sequence[Figure]
    height: int = HEIGHT

    def region_at(self, point: Point) -> Region | None:
        return next(filter(None, (figure.region_at(point) for figure in self.figures)), None)

    def point_of(self, pin: Pin) -> Point:
        return pin.x * self.width, pin.y * self.height


def _regions(sketch: Sketch, origin: Point, sides: dict[Side, bool]) -> Iterator[Region]:
    """`sides` says of each side whether it is the sketch's mirror image."""
    for zone in sketch.zones:
        site = zone.site if isinstance(zone.site, Site) else BodyView(zone.site)
        if "{}" not in zone.name:
            yield Region(zone.name, site, Side.MIDLINE, moved(zone.shape, origin))
            continue
        for side, flip in sides.items():
            name = zone.name.format(side).capitalize()
            yield Region(name, site, side, moved(zone.shape, origin, flip=flip))
        if zone.midline:
            heights = [y for x, y in zone.shape if x == 0]
            strip = box(-_MIDLINE, min(heights), _MIDLINE, max(heights))
            yield Region(zone.midline, site, Side.MIDLINE, moved(strip, origin))


def _symmetrical(
    half: Sketch, origin: Point, caption: Caption, *, on_the_right: Side, marks_at: float
) -> Figure:
    sides = {on_the_right: False, _OTHER[on_the_right]: True}
    marks = (
        Caption(side[0].upper(), (origin[0] + (-72 if flip else 72), origin[1] + marks_at))
        for side, flip in sides.items()
    )
    return Figure(
        [*moved(half.outline, origin), *moved(reversed(half.outline), origin, flip=True)],
        [moved(line, origin, flip=flip) for line in half.lines for flip in (False, True)],
        list(_regions(half, origin, sides)),
        [caption, *marks],
    )


def _whole(view: BodyView, half: Sketch, on_the_right: Side) -> Sheet:
    caption = Caption(view.label, (100, HEIGHT - 3))
    return Sheet(view, 200, [_symmetrical(half, (100, -6), caption, on_the_right=on_the_right, marks_at=56)])


def _head(half: Sketch, x: float, caption: str, on_the_right: Side) -> Figure:
    return _symmetrical(half, (x, 0), Caption(caption, (x, 211)), on_the_right=on_the_right, marks_at=40)


def _pair(sketch: Sketch, top: float, caption: str, *, drawn: Side) -> Iterator[Figure]:
    """The patient's right is on the viewer's left, as when facing them. `drawn` is the sketch's own side."""
    for side, x in (Side.RIGHT, 100), (Side.LEFT, 300):
        origin, flip = (x, top), side is not drawn
        yield Figure(
            moved(sketch.outline, origin, flip=flip),
            [moved(line, origin, flip=flip) for line in sketch.lines],
            list(_regions(sketch, origin, {side: flip})),
            [Caption(caption.format(side).capitalize(), (x, top + 211))],
        )


SHEETS = {
    sheet.view: sheet
    for sheet in (
        _whole(BodyView.FRONT, figures.FRONT, Side.LEFT),
        _whole(BodyView.BACK, figures.BACK, Side.RIGHT),
        Sheet(
            BodyView.HEAD,
            400,
            [
                _head(figures.FACE, 100, "Face", Side.LEFT),
                _head(figures.BACK_OF_HEAD, 300, "Back of the head", Side.RIGHT),
                *_pair(figures.PROFILE, 222, "{} side", drawn=Side.RIGHT),
            ],
        ),
        Sheet(
            BodyView.HANDS,
            400,
            [
                *_pair(figures.BACK_OF_HAND, 0, "Back of the {} hand", drawn=Side.LEFT),
                *_pair(figures.PALM, 222, "{} palm", drawn=Side.RIGHT),
            ],
        ),
        Sheet(
            BodyView.FEET,
            400,
            [
                *_pair(figures.TOP_OF_FOOT, 0, "Top of the {} foot", drawn=Side.LEFT),
                *_pair(figures.SOLE, 222, "{} sole", drawn=Side.RIGHT),
            ],
        ),
    )
}


@dataclass(frozen=True)
class Place:
    name: str
    site: Site
    side: Side


def place_of(pin: Pin) -> Place:
    sheet = SHEETS[pin.view]
    region = sheet.region_at(sheet.point_of(pin))
    if region is None:
        raise Invalid("This point is not on the body.", code="off_the_body", field="pin")
    if isinstance(region.site, BodyView):
        message = f"Pin this on the view “{region.site}”, which tells nails, palms, soles and lips apart."
        raise Invalid(message, code="needs_closer_view", field="pin")
    return Place(region.name, region.site, region.side)


# Where each region can be pinned. One that shows in two figures counts in the first.
REGIONS = {
    region.name: (sheet, figure, region)
    for sheet in reversed(SHEETS.values())
    for figure in reversed(sheet.figures)
    for region in figure.regions
    if isinstance(region.site, Site)
}


def middle_of(name: str, taken: Iterable[Pin] = ()) -> Pin:
    """For a place that is chosen from a list. It keeps clear of the pins in `taken`, if there is room."""
    if name not in REGIONS:
        raise Invalid("The body map has no region of this name.", code="unknown_region", field="region")
    sheet, figure, region = REGIONS[name]

    def steps(axis: int) -> list[float]:
        spans = [[point[axis] for point in shape] for shape in (region.shape, figure.outline)]
        start, stop = max(map(min, spans)), min(map(max, spans))
        return [start + (stop - start) * step / 12 for step in range(1, 12)]

    def is_inside(x: float, y: float, margin: float) -> bool:
        around = [(x + margin * dx, y + dy) for dx, dy in _NEAR]
        is_near = all(contains(region.shape, point) for point in around)  # which is quicker to ask
        return is_near and all(figure.region_at(point) is region for point in around)

    grid = list(product(steps(0), steps(1)))
    outwards = sorted(grid, key=partial(math.dist, grid[len(grid) // 2]))
    others = [sheet.point_of(pin) for pin in taken if pin.view is sheet.view]
    clear = [point for point in outwards if all(math.dist(point, other) >= _PIN_WIDTH for other in others)]
    choices = ((clear, _PIN_WIDTH * 2 / 3), (clear, 2), (outwards, 2))
    x, y = next(point for points, margin in choices for point in points if is_inside(*point, margin))
    return Pin(view=sheet.view, x=x / sheet.width, y=y / sheet.height)
