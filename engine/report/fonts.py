"""The bundled fonts for the PDF. The large Chinese one is loaded only for text that needs it."""

import unicodedata
from functools import cache
from itertools import groupby
from xml.sax.saxutils import escape

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

from resources import FONTS

REGULAR, BOLD, CHINESE = "NotoSans-Regular.ttf", "NotoSans-Bold.ttf", "wqy-microhei.ttc"


@cache
def load(name: str) -> frozenset[int]:
    """Register a font, and give the characters it has."""
    font = TTFont(name, str(FONTS / name))
    pdfmetrics.registerFont(font)
    return frozenset(font.face.charToGlyph)


def runs(text: str, bold: bool = False) -> list[tuple[str, str]]:
    """The text in pieces, each with the font that has its characters."""
    latin = BOLD if bold else REGULAR
    has = load(latin)

    def font_of(character: str) -> str:
        return latin if ord(character) in has or ord(character) not in load(CHINESE) else CHINESE

    printable = "".join(c if c >= " " else " " for c in unicodedata.normalize("NFC", text))
    return [(font, "".join(characters)) for font, characters in groupby(printable, font_of)]


def markup(text: str, bold: bool = False) -> str:
    """For a paragraph. Whatever the user wrote stays text."""
    return "".join(f'<font name="{font}">{escape(piece)}</font>' for font, piece in runs(text, bold))


def width(text: str, size: float, bold: bool = False) -> float:
    return sum(pdfmetrics.stringWidth(piece, font, size) for font, piece in runs(text, bold))
