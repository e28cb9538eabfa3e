"""Readings typed or pasted into a grid. They go through the logbook reader, so the same spellings work."""

from collections.abc import Sequence

from engine.core import clock
from engine.core.display import Display
from engine.core.errors import UserError
from engine.jobs import Job
from engine.logbook.choices import ChannelChoice, Choices, Use
from engine.logbook.examining import examine
from engine.logbook.findings import WHOLE
from engine.logbook.sheet import build_sheet
from engine.plant.importing import Delivery
from engine.site.assets import Asset

SOURCE = "Typed readings"


def typed_delivery(
    asset: Asset, rows: Sequence[Sequence[str]], display: Display, day_first: bool, replace_stored: bool, job: Job
) -> Delivery:
    """Each row is a time and then a cell for each channel, in the units shown. One bad cell stops them all."""
    rows = [row if any(cell.strip() for cell in row[1:]) else [""] * len(row) for row in rows]
    used = [index for index in range(len(asset.channels)) if any(row[index + 1].strip() for row in rows)]
    if not used:
        raise UserError("There are no readings to save. Type or paste a time and at least one value.")
    channels = [asset.channels[index] for index in used]
    headers = [f"#{index}" for index in used]
    sheet = build_sheet(SOURCE, [["Time", *headers], *([row[0], *(row[i + 1] for i in used)] for row in rows)], job)
    choices = Choices(
        header_rows=(0,),
        uses={0: Use.TIME} | dict.fromkeys(range(1, len(used) + 1), Use.READING),
        channels={
            h: ChannelChoice(c.name, c.role, display.unit(c.unit)) for h, c in zip(headers, channels, strict=True)
        },
        date_order="dmy" if day_first else "mdy",
        decimal_mark=display.decimal_mark,
        keep_doubtful_rows=True,
    )
    examined = examine(sheet, choices, display.zone, job)
    if not examined.logbook:
        raise UserError("No row can be read. Each needs a time such as 2026-03-31 14:00, and numbers for its readings.")
    for finding in examined.logbook.findings.entries:
        row, column = int(finding.rows[0]), int(finding.columns[0])
        if finding.reason != "marked as no reading" and (finding.skipped or "impossible" in finding.reason):
            where = [f"row {row}"] * (row != WHOLE) + ([channels[column - 1].name] if column > 0 else [])
            raise UserError(f"Check {', '.join(where)}: {finding.reason}. Nothing was saved.")
    if (last := examined.logbook.times[-1]) > clock.now() + clock.HOUR:
        raise UserError(f"{display.time(last)} is in the future. Correct it. Nothing was saved.")
    return Delivery(examined, asset.name, replace_stored=replace_stored, remember=False)
