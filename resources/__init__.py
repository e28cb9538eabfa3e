"""Files that ship with the program."""

from pathlib import Path

FONTS = Path(__file__).parent / "fonts"
ICONS = Path(__file__).parent / "icons"
