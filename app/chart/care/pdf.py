"""A report as one page of PDF. Import this where it is used: ReportLab is slow to load."""

import io
import unicodedata
from collections.abc import Sequence
from threading import Lock
from typing import Any
from xml.sax.saxutils import escape

from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4, LETTER
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, Frame, Image, KeepInFrame, Paragraph, Spacer, Table

from app.chart.care.report import DISCLAIMER, TITLE, Line, Report
from app.chart.schemas.cases import CaseView
from app.platform.folders import STATIC
from app.platform.storage.images import ImageStore
from ml.photos.display import display_jpeg

_FONTS = STATIC / "vendor" / "dejavu"
_REGULAR, _BOLD = (TTFont(name, _FONTS / f"{name}.ttf") for name in ("DejaVuSans", "DejaVuSans-Bold"))
registerFont(_REGULAR)
registerFont(_BOLD)
_DRAWABLE = set(_REGULAR.face.charToGlyph) & set(_BOLD.face.charToGlyph)
_ONE_AT_A_TIME = Lock()  # a font keeps its read position while it is being embedded

# In points. The page is A4, and its contents also fit the shorter US Letter.
_MARGIN = 42
_WIDTH, _HEIGHT = A4[0] - 2 * _MARGIN, LETTER[1] - 2 * _MARGIN
_PHOTO_BOX = 250, 200
_PHOTO_PIXELS = 1000
_LABEL_WIDTH = 92

_INK, _MUTED, _LINE = HexColor("#16202a"), HexColor("#55616d"), HexColor("#e0e3e7")
_TONES = {
    "danger": ("#ab2328", "#fdeeee"),
    "warning": ("#855000", "#fdf4e0"),
    "info": ("#27548f", "#ebf2fb"),
    "good": ("#1c6640", "#eaf6ef"),
    "neutral": ("#47535f", "#eef0f2"),
}
_TEXT = ParagraphStyle("text", fontName=_REGULAR.fontName, fontSize=8.5, leading=12, textColor=_INK)
_LABEL = ParagraphStyle("label", _TEXT, textColor=_MUTED)
_SMALL = ParagraphStyle("small", _LABEL, fontSize=7, leading=10)
_HEADING = ParagraphStyle("heading", _TEXT, fontName=_BOLD.fontName, fontSize=14, leading=19)


def report_pdf(report: Report, images: ImageStore) -> bytes:
    photo = _text("The photo was withdrawn.", _LABEL)
    if report.case.has_photo:
        jpeg = display_jpeg(images.get(report.case.image_id), _PHOTO_PIXELS)
        photo = Image(io.BytesIO(jpeg), *_PHOTO_BOX, kind="proportional")
    beside_photo = _WIDTH - _PHOTO_BOX[0]
    top = Table(
        [[_facts(report.subject, beside_photo - 12, label_width=60), photo]],
        [beside_photo, _PHOTO_BOX[0]],
        style=[("VALIGN", (0, 0), (-1, -1), "TOP"), ("ALIGN", (1, 0), (1, 0), "RIGHT"), *_padding(0, 0)],
    )
    gap = Spacer(0, 12)
    story = [_text(TITLE, _HEADING), gap, _conclusion(report.case), gap, top, gap]
    story += [
        _facts(report.body_for_one_page, _WIDTH),
        gap,
        _text(report.source, _SMALL),
        _text(DISCLAIMER, _SMALL),
    ]
    file = io.BytesIO()
    with _ONE_AT_A_TIME:
        page = Canvas(file, A4, lang="en")
        page.setTitle(TITLE)
        page.setAuthor("Lesionwise")
        frame = Frame(_MARGIN, A4[1] - _MARGIN - _HEIGHT, _WIDTH, _HEIGHT, 0, 0, 0, 0)
        frame.addFromList([KeepInFrame(_WIDTH, _HEIGHT, story, mode="shrink")], page)
        page.save()
    return file.getvalue()


def _conclusion(case: CaseView) -> Flowable:
    standing = case.standing
    colour, wash = map(HexColor, _TONES[standing.tone])
    words = [
        _text(standing.title, ParagraphStyle("conclusion", _HEADING, textColor=colour)),
        _text(standing.summary),
        Spacer(0, 4),
        _text(f"What to do: {standing.advice}"),
    ]
    style = [
        ("BACKGROUND", (0, 0), (0, 0), wash),
        ("LINEBEFORE", (0, 0), (0, 0), 3, colour),
        *_padding(12, 9),
    ]
    return Table([[words]], [_WIDTH], style=style)


def _facts(lines: Sequence[Line], width: float, label_width: float = _LABEL_WIDTH) -> Flowable:
    return Table(
        [[_text(name, _LABEL), _text(text)] for name, text in lines],
        [label_width, width - label_width],
        style=[
            ("VALIGN", (0, 0), (-1, -1), "TOP"),
            ("LINEABOVE", (0, 0), (-1, -1), 0.5, _LINE),
            *_padding(0, 4),
        ],
    )


def _padding(across: int, down: int) -> list[tuple[Any, ...]]:
    sides = {"LEFT": across, "RIGHT": across, "TOP": down, "BOTTOM": down}
    return [(f"{side}PADDING", (0, 0), (-1, -1), points) for side, points in sides.items()]


def _text(text: str, style: ParagraphStyle = _TEXT) -> Flowable:
    return Paragraph(escape("".join(map(_drawable, unicodedata.normalize("NFC", text)))), style)


def _drawable(character: str) -> str:
    """A character that would come out blank, or in the wrong direction, is named instead."""
    left_to_right = unicodedata.bidirectional(character) not in ("R", "AL")
    return character if ord(character) in _DRAWABLE and left_to_right else f"[U+{ord(character):04X}]"
