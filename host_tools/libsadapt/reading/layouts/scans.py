"""Spectra one below the other: a long table, or blocks that each have a header."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from libsadapt.arrays import Doubles, Indices
from libsadapt.reading.grid import Grid
from libsadapt.reading.labels.columns import Column
from libsadapt.reading.layouts.kinds import spectra_among
from libsadapt.reading.layouts.sheet import Sheet

SCAN = re.compile(r"\W*(shot|scan|frame|pulse|time|date)", re.IGNORECASE)
SETTING = re.compile(r"\W*(?:(.*?)\s*[=:\t][\s=:]*)?(.*?)[\s\]:]*")


def scans_in(axis: Doubles) -> int:
    """How often the axis is repeated."""
    scans = max(1, int(np.count_nonzero(axis == axis[0])))
    if len(axis) % scans or (axis.reshape(scans, -1) != axis[: len(axis) // scans]).any():
        return 1
    return scans if scans < len(axis) else 1


def tag_columns(
    grid: Grid, rows: Indices, table: Doubles, headings: list[str], scans: int
) -> dict[int, Column]:
    """In a long table, the columns that repeat a name or a label beside each channel."""
    tags, length = {}, len(rows) // scans
    for column, heading in enumerate(headings[: table.shape[1]]):
        values = table[:, column].reshape(scans, length)
        text = np.isnan(values).all() and column in grid.words.get(rows[0], ())
        if text or (scans > 1 and (values == values[:, :1]).all()):
            cells = [grid.cells(row, column + 1)[column] for row in rows]
            if all(cell == cells[k - k % length] for k, cell in enumerate(cells)):
                tags[column] = Column(heading, cells[::length], [*map(grid.line, rows[::length])])
    return tags


def captions(grid: Grid, rows: Indices, axis: Doubles) -> list[Column]:
    """The settings in which the blocks' headers differ. Raises at any other break in the data."""
    length = len(rows) // scans_in(axis)
    scan, headers = axis[:length], []
    reach = abs(np.sort(scan)[length // 2] - scan[0])
    again = (abs(scan[1:] - scan[0]) < reach / 10) & (abs(np.diff(scan)) > reach / 2)
    for back in np.flatnonzero(again):
        raise grid.fault(rows[back + 1], "starts a spectrum that is cut short or on another axis")
    interrupted = rows - np.roll(rows, 1) > 1
    interrupted[::length] = True
    for channel in np.flatnonzero(interrupted).tolist():
        before, after = rows[channel - 1] if channel else -1, rows[channel]
        lines = {row: "\t".join(grid.cells(row)).strip() for row in range(before + 1, after)}
        if channel % length == 0:
            headers.append(list(lines.values()))
            continue
        for row, line in lines.items():
            if not grid.is_comment(row) and line not in headers[0]:
                start = line[:40].replace("\t", " ")
                raise grid.fault(row, f"has no wavelength, though it is among the data: {start!r}")
    common, space = set(headers[0]).intersection(*headers), " " if grid.delimiter == " " else "\t"
    own = [[line.replace("\t", space) for line in h if line not in common] for h in headers]
    settings = [{m[1] or "": m[2] for m in map(SETTING.fullmatch, lines) if m} for lines in own]
    lines_of = [*map(grid.line, rows[::length])]
    return [Column(key, [s.get(key, "") for s in settings], lines_of) for key in settings[-1]]


def split_scans(sheet: Sheet, tags: list[Column], path: Path, wanted: tuple[str, ...]) -> Sheet:
    """A spectrum for each scan of each column. Scans that nothing tells apart are a series."""
    scans, lone = scans_in(sheet.wavelength), len(sheet.names) == 1
    columns = np.repeat(np.arange(len(sheet.names)), scans).tolist()
    tags = [tag.take([*range(scans)] * len(sheet.names)) for tag in tags]
    telling = [t for t in tags if len(set(t.cells)) > 1 and not SCAN.match(t.heading or t.cells[0])]
    titles = [t for t in tags if t.is_names] + [t for t in telling if t.cells[0][:1].isalpha()]
    sheet = replace(
        sheet,
        wavelength=sheet.wavelength[: len(sheet.wavelength) // scans],
        intensity=sheet.intensity.reshape(len(columns), -1),
        names=titles[0].cells if titles and lone else [sheet.names[c] for c in columns],
        about=[*(about.take(columns) for about in sheet.about), *tags],
        series=lone and not telling,
    )
    if wanted or (titles and scans > 1):
        names = titles[0].cells if titles else [""] * scans
        return sheet.take(*spectra_among(names, [], path, wanted, listing=True))
    return sheet
