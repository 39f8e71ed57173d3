"""A PDF in the clinic's style. Text flows over as many pages as it needs, and is never cut."""

import io
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from fpdf import FPDF

from app.chart.care.report import DISCLAIMER, Line
from app.chart.letters import fonts
from app.chart.models import Letterhead
from app.chart.schemas.cases import Tone

# These quote the characters that they handle.
for _library in ("fpdf", "fontTools"):
    logging.getLogger(_library).addHandler(logging.NullHandler())
    logging.getLogger(_library).propagate = False

# In points. The page is A4, and its contents also fit the shorter US Letter.
MARGIN, _BOTTOM = 42, 110
_LABEL_WIDTH, _GAP = 84, 14
_LOGO = 150, 48
INK, MUTED, LINE = "#16202a", "#55616d", "#c9ced4"
TONES: dict[Tone, str] = {
    "danger": "#ab2328",
    "warning": "#855000",
    "info": "#27548f",
    "good": "#1c6640",
    "neutral": "#47535f",
}


class Style(NamedTuple):
    size: float = 8.5
    colour: str = INK
    bold: bool = False


TEXT, LABEL, SMALL = Style(), Style(colour=MUTED), Style(7, MUTED)
LARGE, HEADING, TITLE = Style(11), Style(11, bold=True), Style(15, bold=True)


class Document(FPDF):
    def __init__(self, title: str, *, about: str, letterhead: Letterhead | None) -> None:
        """`about` names the patient on every page, since pages get separated."""
        super().__init__(unit="pt", format="A4")
        self._about, self._fallback_names = about, list[str]()
        self.set_title(title)
        self.set_author("Lesionwise")
        self.set_lang("en")
        self.set_margins(MARGIN, MARGIN)
        self.set_auto_page_break(True, _BOTTOM)
        self.c_margin = 0
        self.alias_nb_pages("")  # or "{nb}" in a note would become a number
        self.add_font("text", "", fonts.REGULAR)
        self.add_font("text", "B", fonts.BOLD)
        self.add_page()
        if letterhead:
            self._letterhead(letterhead)
        self.paragraph(title, TITLE)
        self.ln(6)

    def footer(self) -> None:
        with self.column(MARGIN, self.w - 2 * MARGIN):
            self.set_y(self.h - _BOTTOM + _GAP)
            self.paragraph(f"{self._about}. Page {self.page_no()}.\n{DISCLAIMER}", SMALL)

    def paragraph(self, text: str, style: Style = TEXT) -> None:
        text = fonts.printable(text)
        self._add_fonts_for(text)
        self.set_font("text", "B" if style.bold else "", style.size)
        self.set_text_color(style.colour)
        for line in text.split("\n"):
            self.set_text_shaping(fonts.needs_shaping(line))
            self.multi_cell(0, style.size * 1.4, line, align="L", new_x="LMARGIN", new_y="NEXT")

    def facts(self, lines: Iterable[Line]) -> None:
        for name, text in lines:
            self.make_room(2 * _GAP)
            top = self.y
            self.paragraph(name, LABEL)
            self.set_y(top)
            with self.column(self.l_margin + _LABEL_WIDTH, self.epw - _LABEL_WIDTH):
                self.paragraph(text)
            self.ln(2)

    def rule(self) -> None:
        self.ln(_GAP / 2)
        self.set_draw_color(LINE)
        self.set_line_width(0.5)
        self.line(self.l_margin, self.y, self.w - self.r_margin, self.y)
        self.ln(_GAP / 2)

    def make_room(self, height: float) -> None:
        if self.will_page_break(height):
            self.add_page()

    @contextmanager
    def column(self, left: float, width: float) -> Iterator[None]:
        before = self.l_margin, self.r_margin
        self.l_margin, self.r_margin, self.x = left, self.w - left - width, left
        yield
        self.l_margin, self.r_margin = before
        self.x = self.l_margin

    @contextmanager
    def beside(self, picture: bytes | None, width: float, height: float) -> Iterator[None]:
        """What is written meanwhile goes to the left of the picture."""
        if picture is None:
            yield
            return
        self.make_room(height)
        page, bottom = self.page, self.y + height
        left = self.w - self.r_margin - width
        self.image(io.BytesIO(picture), left, self.y, width, height, keep_aspect_ratio=True)
        with self.column(self.l_margin, self.epw - width - _GAP):
            yield
        if self.page == page:
            self.set_y(max(self.y, bottom))

    def _letterhead(self, letterhead: Letterhead) -> None:
        with self.beside(letterhead.logo, *_LOGO):
            self.paragraph(letterhead.name, HEADING)
            self.paragraph(letterhead.contact, LABEL)
        self.rule()

    def _add_fonts_for(self, text: str) -> None:
        for font in filter(None, map(fonts.font_for, set(text))):
            if font != fonts.REGULAR and font.stem not in self._fallback_names:
                self.add_font(font.stem, "", font)
                self._fallback_names.append(font.stem)
        # Last, for the few characters that the bold face lacks.
        self.set_fallback_fonts([*self._fallback_names, "text"], exact_match=False)
