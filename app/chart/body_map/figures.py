"""The figures, each drawn about x = 0. Zones are cut to the outline, and later ones cover earlier ones."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from app.chart.body_map.geometry import Shape, box, curve, moved, oval, points
from ml.vocabulary import Site

HEAD, TRUNK, ARM, LEG = Site.HEAD_NECK, Site.TRUNK, Site.UPPER_EXTREMITY, Site.LOWER_EXTREMITY


class Zone(NamedTuple):
    name: str  # with {} for the side; one that has none lies across the midline
    site: Site | str  # or the view that shows it large enough to tell a nail, palm or lip from the skin by it
    shape: Shape
    midline: str | None = None  # the name of its strip along x = 0


class Sketch(NamedTuple):
    """Half of a symmetrical figure, or the whole of a one-sided one."""

    outline: Shape
    zones: Sequence[Zone]
    lines: Sequence[Shape]


def _curves(*lines: str) -> list[Shape]:
    return [curve(points(line)) for line in lines]


def _band(top: float, bottom: float) -> Shape:
    return box(0, top, 98, bottom)


def _across(top: float, bottom: float) -> Shape:
    return box(-98, top, 98, bottom)


_BODY = curve(
    points(
        "0,12 11,15 17,25 18,37 20,39 19,46 16,50 13,58 10,63 10,70 15,77 28,82 41,87 49,97 52,114 55,135 "
        "59,155 65,172 70,195 74,215 80,221 88,231 87,235 81,232 84,246 82,256 76,258 70,250 66,235 63,220 "
        "56,200 48,178 44,160 39,140 36,122 35,122 33,145 31,165 34,188 39,210 40,235 37,270 32,300 31,315 "
        "32,340 28,370 23,398 24,407 30,420 28,427 17,428 10,424 11,408 11,396 9,365 7,338 9,315 7,298 4,265 "
        "2,238 0,233"
    )
)
_SHOULDER = points("31,78 60,78 60,112 35.5,116")
_UPPER_ARM = points("35.5,116 60,112 70,146 38,154 35.5,135")
_ELBOW = points("38,154 70,146 75,164 41,174")
_FOREARM = points("41,174 75,164 90,209 53,222")
_ENDS = (
    Zone("Head", "head", box(-30, 8, 30, 62)),
    Zone("{} hand", "hands", points("53,222 90,209 98,264 56,264")),
    Zone("{} foot", "feet", _band(405, 432)),
)

FRONT = Sketch(
    _BODY,
    (
        Zone("{} side of the neck", HEAD, _band(62, 80), "Front of the neck"),
        Zone("{} upper chest", TRUNK, _band(80, 108), "Upper sternum"),
        Zone("{} lower chest", TRUNK, _band(108, 140), "Lower sternum"),
        Zone("{} upper abdomen", TRUNK, _band(140, 174), "Upper abdomen, midline"),
        Zone("{} lower abdomen", TRUNK, _band(174, 212), "Lower abdomen, midline"),
        Zone("{} flank", TRUNK, box(24, 140, 45, 190)),
        Zone("Front of the {} thigh", LEG, points("0,232 12,220 38,196 50,196 50,296 0,296")),
        Zone("{} groin", TRUNK, points("8,212 34,190 38,198 10,226")),
        Zone("{} side of the genitals", Site.GENITAL, points("0,212 10,212 10,226 0,238"), "Genitals"),
        Zone("{} knee", LEG, _band(296, 324)),
        Zone("{} shin", LEG, _band(324, 390)),
        Zone("Front of the {} ankle", LEG, _band(390, 405)),
        Zone("Front of the {} shoulder", ARM, _SHOULDER),
        Zone("Front of the {} upper arm", ARM, _UPPER_ARM),
        Zone("{} axilla", TRUNK, oval(34, 120, 6, 8)),
        Zone("{} antecubital fossa", ARM, _ELBOW),
        Zone("Front of the {} forearm", ARM, _FOREARM),
        *_ENDS,
    ),
    (
        *_curves("4,86 14,85 28,87", "5,124 16,129 28,123", "15,312 20,316 25,312", "0,53 2,53 5,52"),
        *(oval(18, 118, 1.2, 1.2), oval(0, 177, 1.2, 1.6), oval(7, 37, 2, 0.9)),
        *_curves("0,63 6,62 13,57", "0,46 1,46 2.5,45"),
    ),
)
BACK = Sketch(
    _BODY,
    (
        Zone("{} side of the nape", HEAD, _band(62, 80), "Nape"),
        Zone("{} upper back", TRUNK, _band(80, 130), "Upper back, midline"),
        Zone("{} scapula", TRUNK, points("13,94 36,94 36,130 13,130")),
        Zone("{} mid back", TRUNK, _band(130, 164), "Mid back, midline"),
        Zone("{} lower back", TRUNK, _band(164, 196), "Lower back, midline"),
        Zone("{} buttock", TRUNK, _band(196, 238), "Natal cleft"),
        Zone("Back of the {} thigh", LEG, _band(238, 298)),
        Zone("Perianal skin", Site.GENITAL, box(-4, 225, 4, 238)),
        Zone("{} popliteal fossa", LEG, _band(298, 322)),
        Zone("{} calf", LEG, _band(322, 390)),
        Zone("Back of the {} ankle", LEG, _band(390, 405)),
        Zone("Back of the {} shoulder", ARM, _SHOULDER),
        Zone("Back of the {} upper arm", ARM, _UPPER_ARM),
        Zone("{} elbow", ARM, _ELBOW),
        Zone("Back of the {} forearm", ARM, _FOREARM),
        *_ENDS,
    ),
    _curves(
        *("0,84 0,186", "0,204 0,233", "14,98 13,114 20,125 28,118"),
        *("2,231 14,238 30,234", "14,310 20,311 26,310", "0,54 8,52 16,42"),
    ),
)

_HEAD = curve(
    points(
        "0,10 28,16 47,38 51,70 51,82 58,79 61,90 57,108 49,116 44,136 33,154 32,172 "
        "40,186 58,196 58,196 0,196"
    )
)
_EAR = Zone("{} ear", HEAD, points("51,74 70,74 70,120 48,120"))
FACE = Sketch(
    _HEAD,
    (
        Zone("{} frontal scalp", HEAD, _band(6, 42), "Frontal scalp, midline"),
        Zone("{} forehead", HEAD, _band(42, 76), "Forehead, midline"),
        Zone("{} cheek", HEAD, _band(76, 166)),
        Zone("{} temple", HEAD, box(38, 50, 60, 88)),
        Zone(
            "{} side of the neck",
            HEAD,
            points("0,168 18,163 36,148 98,148 98,198 0,198"),
            "Front of the neck",
        ),
        Zone("{} side of the chin", HEAD, points("0,144 22,144 26,157 18,163 0,168"), "Chin"),
        Zone("{} eyelids", HEAD, oval(23, 87, 15, 11)),
        Zone("{} eye", Site.MUCOSA, oval(23, 87, 9, 4)),
        Zone("{} side of the nose", HEAD, points("0,76 6,76 8,98 14,112 12,118 0,118"), "Nose, midline"),
        Zone("Above the lip, {}", HEAD, points("0,118 12,118 22,133 0,133"), "Philtrum"),
        Zone("Upper lip, {}", Site.MUCOSA, points("0,126 8,125 21,134 0,134"), "Upper lip, midline"),
        Zone("Lower lip, {}", Site.MUCOSA, points("0,134 21,134 11,143 0,145"), "Lower lip, midline"),
        _EAR,
    ),
    (
        *_curves("11,75 23,71 36,75", "14,87 23,83 32,87", "14,87 23,91 32,87", "7,103 11,113 5,115 0,117"),
        *_curves("0,134 9,133 20,134", "0,128 6,126 20,134", "0,143 10,141 20,134", "0,168 18,163 36,150"),
        oval(23, 87, 2.5, 2.5),
    ),
)
BACK_OF_HEAD = Sketch(
    _HEAD,
    (
        Zone("{} crown", HEAD, _band(6, 56), "Vertex"),
        Zone("{} occipital scalp", HEAD, _band(56, 138), "Occiput, midline"),
        Zone("{} side of the nape", HEAD, _band(138, 198), "Nape"),
        Zone("Behind the {} ear", HEAD, box(36, 80, 60, 138)),
        _EAR._replace(name="Back of the {} ear"),
    ),
    _curves("0,140 20,136 38,116 51,82"),
)
PROFILE = Sketch(  # the nose points to +x
    curve(
        points(
            "-44,196 -44,196 -33,170 -34,140 -52,114 -63,78 -55,38 -26,14 10,11 40,26 54,52 56,74 54,84 "
            "60,98 68,112 64,117 57,120 59,129 55,134 58,139 53,146 53,159 43,166 24,165 18,176 "
            "24,196 24,196"
        )
    ),
    (
        Zone("{} parietal scalp", HEAD, _across(6, 56)),
        Zone("{} temporal scalp", HEAD, _across(56, 124)),
        Zone("{} occipital scalp", HEAD, box(-70, 56, -36, 124)),
        Zone("{} side of the neck", HEAD, _across(124, 198)),
        Zone("Behind the {} ear", HEAD, box(-32, 80, -8, 124)),
        Zone("{} forehead", HEAD, points("30,40 70,30 70,78 30,78")),
        Zone("{} cheek", HEAD, points("-2,78 72,78 72,146 10,146 -4,120")),
        Zone("{} temple", HEAD, box(8, 56, 34, 88)),
        Zone("{} jaw", HEAD, points("-4,120 18,140 72,146 72,168 26,166 2,148")),
        Zone("{} eyelids", HEAD, oval(43, 87, 10, 10)),
        Zone("{} side of the nose", HEAD, points("53,78 72,78 72,120 47,119")),
        Zone("Lips, {}", Site.MUCOSA, points("41,134 56,124 66,124 66,145 54,145")),
        Zone("{} ear", HEAD, oval(-9, 98, 13, 21)),
    ),
    (
        *_curves("1,88 -8,78 -20,85 -19,104 -8,118 0,112", "-4,92 -11,87 -14,97 -7,106", "34,75 44,72 53,75"),
        *_curves("48,83 38,87 48,91", "44,134 55,134", "-2,124 6,148 24,165", "54,108 52,114 57,116"),
    ),
)


class _Digit(NamedTuple):
    name: str
    base: tuple[float, float]
    tip: tuple[float, float]
    width: float

    def along(self, shape: Shape) -> Shape:
        """`shape` is in half widths across, and in half widths back from the tip."""
        length, unit = math.dist(self.base, self.tip), self.width / 2
        dx, dy = ((self.base[axis] - self.tip[axis]) / length * unit for axis in (0, 1))
        return [
            (self.tip[0] + back * dx + out * dy, self.tip[1] + back * dy - out * dx) for out, back in shape
        ]

    @property
    def length(self) -> float:
        return math.dist(self.base, self.tip) / (self.width / 2)

    @property
    def edge(self) -> Shape:
        half = [(1, self.length), (0.98, (self.length + 1) / 2), (0.92, 1), (0.62, 0.25)]
        return self.along([*moved(half, flip=True), (0, 0), *reversed(half)])


def _extremity(
    digits: Sequence[_Digit],
    before: str,
    after: str,
    zones: Sequence[Zone],
    lines: Sequence[Shape],
    *,
    top: bool,
) -> Sketch:
    """The thumb or great toe is at +x. A nail's zone takes in the folds around it."""
    outline = curve([*points(before), *(point for digit in digits for point in digit.edge), *points(after)])
    zones, lines = list(zones), list(lines)
    for digit in digits:
        name, site = ("{} %s", Site.HAND_FOOT) if top else ("Underside of the {} %s", Site.PALM_SOLE)
        zones.append(Zone(name % digit.name, site, digit.along(box(-1.1, -1, 1.1, digit.length))))
        if top:
            zones.append(
                Zone(f"Nail of the {{}} {digit.name}", Site.NAIL, digit.along(box(-1.1, -1, 1.1, 2.2)))
            )
            lines.append(digit.along(oval(0, 1.05, 0.56, 0.68)))
    return Sketch(outline, zones, lines)


_FINGERS = (
    _Digit("little finger", (-35, 103), (-54, 52), 16),
    _Digit("ring finger", (-15, 92), (-24, 22), 18),
    _Digit("middle finger", (6, 88), (6, 11), 18),
    _Digit("index finger", (27, 93), (38, 24), 18),
    _Digit("thumb", (46, 136), (78, 97), 21),
)
_HAND = (_FINGERS, "-25,196 -25,196 -26,176 -37,150 -41,122", "43,160 29,178 28,196 28,196")
BACK_OF_HAND = _extremity(
    *_HAND,
    (
        Zone("Back of the {} hand", Site.HAND_FOOT, _across(60, 176)),
        Zone("Back of the {} wrist", ARM, _across(176, 198)),
    ),
    _curves("-18,104 -14,102 -10,104", "2,100 6,98 10,100", "21,105 25,103 29,105"),
    top=True,
)
PALM = _extremity(
    *_HAND,
    (
        Zone("{} palm", Site.PALM_SOLE, _across(60, 180)),
        Zone("Front of the {} wrist", ARM, _across(180, 198)),
    ),
    _curves("-38,120 -10,116 16,102", "-28,138 4,126 34,114", "34,118 12,140 8,170"),
    top=False,
)
_TOES = (
    _Digit("fifth toe", (-38, 66), (-43, 44), 14),
    _Digit("fourth toe", (-24, 56), (-28, 29), 14),
    _Digit("third toe", (-9, 50), (-12, 19), 15),
    _Digit("second toe", (7, 48), (6, 12), 15),
    _Digit("great toe", (29, 50), (31, 10), 26),
)
_FOOT = (_TOES, "2,197 -16,191 -25,170 -31,135 -42,95", "44,72 35,104 27,135 27,170 19,191 2,197")
TOP_OF_FOOT = _extremity(
    *_FOOT,
    (Zone("Top of the {} foot", Site.HAND_FOOT, _across(30, 148)), Zone("{} ankle", LEG, _across(148, 199))),
    _curves("-22,158 0,150 23,158", "24,78 16,106 10,136"),
    top=True,
)
SOLE = _extremity(
    *_FOOT,
    (
        Zone("Ball of the {} foot", Site.PALM_SOLE, _across(30, 98)),
        Zone("{} sole", Site.PALM_SOLE, _across(98, 154)),
        Zone("{} heel", Site.PALM_SOLE, _across(154, 199)),
    ),
    _curves("34,96 10,108 6,134 22,156"),
    top=False,
)
