"""The body map on paper, with each lesion's number on its pin."""

from collections.abc import Sequence

from app.chart.body_map.geometry import Point
from app.chart.body_map.pins import BodyView
from app.chart.body_map.sheets import HEIGHT, SHEETS, Sheet
from app.chart.letters.document import LINE, MUTED, TONES, Document
from app.chart.schemas.cases import CaseView

_SCALE = 0.55
_PIN_RADIUS = 6


def draw_map(document: Document, cases: Sequence[CaseView]) -> None:
    """The front and back, and any closer view that has a pin."""
    pinned = {case.lesion.pin.view for case in cases if case.lesion.pin}
    views = [view for view in BodyView if view in pinned | {BodyView.FRONT, BodyView.BACK}] if pinned else []
    left = document.w  # so that the first view starts a row
    for sheet in map(SHEETS.__getitem__, views):
        if left + sheet.width * _SCALE > document.w - document.r_margin:
            document.make_room(HEIGHT * _SCALE)
            left, top = document.l_margin, document.y
            document.ln(HEIGHT * _SCALE + 4)
        _draw_sheet(document, sheet, (left, top), cases)
        left += sheet.width * _SCALE


def _draw_sheet(document: Document, sheet: Sheet, origin: Point, cases: Sequence[CaseView]) -> None:
    def on_page(point: Point) -> Point:
        return origin[0] + point[0] * _SCALE, origin[1] + point[1] * _SCALE

    def centred(text: str, x: float, baseline: float, colour: str) -> None:
        document.set_text_color(colour)
        document.text(x - document.get_string_width(text) / 2, baseline, text)

    document.set_text_shaping(False)
    document.set_font("text", "", 6.5)
    document.set_line_width(0.5)
    for figure in sheet.figures:
        document.set_draw_color(MUTED)
        document.polygon(list(map(on_page, figure.outline)))
        document.set_draw_color(LINE)
        for line in figure.lines:
            document.polyline(list(map(on_page, line)))
        for caption in figure.captions:
            centred(caption.text, *on_page(caption.at), MUTED)
    document.set_font("text", "B", 7)
    document.set_draw_color("#ffffff")
    for case in reversed(cases):  # the worst last, so that no pin covers it
        if (pin := case.lesion.pin) and pin.view is sheet.view:
            x, y = on_page(sheet.point_of(pin))
            document.set_fill_color(TONES[case.standing.tone])
            document.circle(x, y, _PIN_RADIUS, "DF")
            centred(str(case.lesion.number), x, y + 2.5, "#ffffff")
