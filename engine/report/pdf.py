"""A report as a PDF."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from reportlab.lib.colors import HexColor
from reportlab.lib.enums import TA_RIGHT
from reportlab.lib.pagesizes import A4, LETTER
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BaseDocTemplate, CondPageBreak, Flowable, Frame, KeepTogether, PageTemplate, Paragraph
from reportlab.platypus import Table as Grid

from engine import VERSION
from engine.core.display import Display
from engine.core.figures import LEVEL_COLOURS, LEVEL_WORDS, Chart, Table
from engine.core.files import replacing
from engine.jobs import Job
from engine.report import fonts
from engine.report.model import Report
from engine.report.pdf_charts import FAINT, GRID, INK, ChartFlowable, draw_text

MARGIN, CELL_SIZE, CELL_PADDING = 48, 7.5, 5


def write_pdf(report: Report, target: Path, job: Job) -> None:
    fonts.load(fonts.REGULAR)
    page = LETTER if report.display.us_units else A4
    width = page[0] - 2 * MARGIN
    story = _opening(report, width)
    for section in report.sections:
        if section.blocks:
            story += [CondPageBreak(280), _text(section.title, 14, bold=True, spaceBefore=20, spaceAfter=4)]
        for block in section.blocks:
            job.check()
            story.append(_block(block, report.display, width))
    frame = Frame(MARGIN, MARGIN + 6, width, page[1] - 2 * MARGIN, 0, 0, 0, 0)
    with replacing(target) as draft, draft.open("wb") as file:
        document = BaseDocTemplate(
            file,
            pagesize=page,
            pageTemplates=[PageTemplate(frames=[frame], onPage=lambda *_: job.check())],
            title=f"{report.title}, {report.period}",
            author="",
            creator=f"GrainDesk {VERSION}",
            initialFontName=fonts.REGULAR,
        )
        document.build(story, canvasmaker=_with_footers(f"{report.title} · {report.period}", page[0]))


def _text(text: str, size: float = 9, bold: bool = False, **style: Any) -> Paragraph:
    style.setdefault("textColor", INK)
    look = ParagraphStyle("text", fontName=fonts.REGULAR, fontSize=size, leading=1.35 * size, **style)
    return Paragraph(fonts.markup(text, bold), look)


def _opening(report: Report, width: float) -> list[Flowable]:
    display = report.display
    rows = [
        [
            _text(LEVEL_WORDS[notice.level], bold=True, textColor=HexColor(LEVEL_COLOURS[notice.level])),
            _text(title),
            _text(notice.text),
        ]
        for title, notice in report.attention
    ]
    names = min(max(fonts.width(section.title, 9) for section in report.sections) + 14, 130)
    style: list[Any] = [
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("LINEBELOW", (0, 0), (-1, -1), 0.4, GRID),
        ("FONT", (0, 0), (-1, -1), fonts.REGULAR),
    ]
    return [
        _text(report.title, 20, bold=True),
        _text(f"Plant report, {report.period}", 11, spaceAfter=2),
        _text(
            f"Made {display.time(report.made)} by GrainDesk {VERSION}. Times are in {display.zone}.", 8, textColor=FAINT
        ),
        _text("What needs attention", 14, bold=True, spaceBefore=14, spaceAfter=4),
        Grid(rows, [44, names, width - 44 - names], style=style),
    ]


def _block(block: str | Chart | Table, display: Display, width: float) -> Flowable:
    if isinstance(block, str):
        return _text(block, spaceAfter=4, spaceBefore=4)
    if isinstance(block, Chart):
        return ChartFlowable(block, display, width)
    return KeepTogether(
        [_text(block.title, 9.5, bold=True, spaceBefore=10, spaceAfter=3), _grid(block, display, width)]
    )


def _grid(table: Table, display: Display, width: float) -> Grid:
    texts = [
        [display.text(cell, column.decimals) for cell, column in zip(row, table.columns, strict=True)]
        for row in table.rows
    ]
    numeric = [any(isinstance(row[index], float | int) for row in table.rows) for index in range(len(table.columns))]
    needed = [
        max(*(fonts.width(word, CELL_SIZE, bold=True) for word in column.heading.split()), 0)
        for column in table.columns
    ]
    for row in texts:
        needed = [max(room, fonts.width(text, CELL_SIZE)) for room, text in zip(needed, row, strict=True)]
    needed = [room + 2 * CELL_PADDING + 1 for room in needed]
    widest = needed.index(max(needed))
    needed[widest] = max(min(needed[widest], width - sum(needed) + needed[widest]), 60)
    spare = (width - sum(needed)) / len(needed)

    def cell(text: str, index: int, bold: bool = False) -> Paragraph | str:
        if numeric[index] and not bold:
            return text
        return _text(text, CELL_SIZE, bold, alignment=TA_RIGHT if numeric[index] else 0)

    header = [cell(column.heading, index, bold=True) for index, column in enumerate(table.columns)]
    everywhere = (0, 0), (-1, -1)
    style: list[Any] = [
        ("FONT", *everywhere, fonts.REGULAR, CELL_SIZE, 1.35 * CELL_SIZE),
        ("TEXTCOLOR", *everywhere, INK),
        ("ALIGN", *everywhere, "RIGHT"),
        ("VALIGN", *everywhere, "BOTTOM"),
        *((f"{side}PADDING", *everywhere, CELL_PADDING) for side in ("LEFT", "RIGHT")),
        *((f"{side}PADDING", *everywhere, 1.5) for side in ("TOP", "BOTTOM")),
        ("BACKGROUND", (0, 0), (-1, 0), HexColor("#EEF1F4")),
        ("LINEBELOW", *everywhere, 0.3, GRID),
    ]
    body = [[cell(text, index) for index, text in enumerate(row)] for row in texts]
    return Grid([header, *body], [each + spare for each in needed], style=style, repeatRows=1)


def _with_footers(caption: str, page_width: float) -> Callable[..., Canvas]:
    class Numbered(Canvas):
        """Each page refers to a footer that is drawn at the end, when the number of pages is known."""

        def showPage(self) -> None:
            self.doForm(f"footer{self.getPageNumber()}")
            super().showPage()

        def save(self) -> None:
            pages = self.getPageNumber() - 1
            for number in range(1, pages + 1):
                self.beginForm(f"footer{number}")
                self.setFillColor(FAINT)
                draw_text(self, MARGIN, 30, caption[:110])
                draw_text(self, page_width - MARGIN, 30, f"Page {number} of {pages}", anchor=1)
                self.endForm()
            super().save()

    return Numbered
