"""The unit that a header names."""

import re
import unicodedata
from collections.abc import Sequence

from engine.core import units
from engine.core.channels import Channel
from engine.core.display import Display
from engine.logbook import words
from engine.logbook.words import Words

HEIGHT = re.compile(r"(?<![\d.])(\d{1,3}(?:[.,]\d+)?) ?(m|ft)(?![a-z/²³^\d])", re.IGNORECASE)

_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_DEGREES = re.compile(
    r"(?:[°˚º*]|(?<![A-Za-z])o|(?<![A-Z])[Dd]eg(?:rees?)?[ ._]?)([CF]|(?<=[°˚º])[cf])(?![a-z])"
    r"|(?i:(?<![a-z])(celsius|fahrenheit|deg[ _]?[cf](?![a-z])))|[℃℉]"
)
_DRY = re.compile(r"(?:(?<![a-z])|(?<=mc))(?:kg/kg )?(?:d\.?b(?![a-z])\.?|dry[ _-]basis)|干基", re.IGNORECASE)
_TRAILING = re.compile(r"(?i:(?<=[ _,/])(?:ft|feet|m|mm|cm|s|sec|kpa|hpa|psi|mph|pct|[cf]))$|(?<=emp)[CF]$|%")
_LETTERED = re.compile(r"[ _(\[][ABDEGH][)\]]?$")
_LENGTH = Words("rain* precip* snow* depth height level diameter width length")
_DIFFERENCE = Words("rise drop delta diff* change gain spread depression δ")


def find_unit(header: str) -> tuple[str, tuple[int, int]]:
    """The unit, and where it stands."""
    unit, span = _written_unit(header)
    apart = unit in ("°C", "°F") and (header in _DIFFERENCE or "Δ" in header)
    return f"Δ{unit}" if apart else unit, span


def header_units(headers: Sequence[str]) -> list[str]:
    """Among 'Cable A' to 'Cable F', C and F are only letters."""
    lettered = sum(bool(_LETTERED.search(header)) for header in headers) > 1
    found = map(find_unit, headers)
    return [
        "" if lettered and header[slice(*span)] in ("C", "F") else unit
        for header, (unit, span) in zip(headers, found, strict=True)
    ]


def renamed_to(header: str, unit: str) -> str:
    """The header with the unit it names replaced, so that a converted column is not converted twice."""
    written, (start, end) = find_unit(header)
    if not written or written.removeprefix("Δ") == unit.removeprefix("Δ"):
        return header
    return (
        header[:start]
        + ("w.b." if written in (units.DRY_BASIS, units.DRY_RATIO) else unit.removeprefix("Δ"))
        + header[end:]
    )


def shown_name(channel: Channel, display: Display) -> str:
    """A name that holds its unit follows the unit shown."""
    unit = display.unit(channel.unit)
    return channel.name if unit == channel.unit else renamed_to(channel.name, unit)


def _written_unit(header: str) -> tuple[str, tuple[int, int]]:
    bracketed = list(_BRACKETED.finditer(header.replace("（", "(").replace("）", ")")))
    if (dry := _DRY.search(header)) and ("%" in header or header in words.MOISTURE or "mcdb" in header.lower()):
        return units.DRY_RATIO if dry[0].lower().startswith("kg") else units.DRY_BASIS, dry.span()
    for found in reversed(bracketed):
        # 'Moisture (in)' is the inlet's.
        if (unit := units.known_unit(found[1])) and (found[1].strip().lower() != "in" or header in _LENGTH):
            return unit, found.span(1)
    if degrees := _DEGREES.search(header):
        letters = unicodedata.normalize("NFKC", degrees[0]).upper()
        return "°F" if letters.endswith("F") or "FAHR" in letters else "°C", degrees.span()
    if (trailing := _TRAILING.search(header)) and not HEIGHT.search(header):
        return units.known_unit(trailing[0]) or "", trailing.span()
    plain = header in words.TEMPERATURE or header in words.MOISTURE or header in words.HUMIDITY
    for found in reversed(bracketed):
        # A unit that we do not know still stops a wrong one being assumed. A word such as (north) is not one.
        symbolic = re.fullmatch(r"[^\s:\d][^\s:]{0,9}", found[1]) and re.search(r"[/^*%²³µμ]", found[1])
        if symbolic or (
            not plain and re.fullmatch(r"[a-z]{1,3}|[a-z]+[A-Z][a-z]?", found[1]) and found[1] not in "in out top"
        ):
            return found[1], found.span(1)
    return "", (0, 0)
