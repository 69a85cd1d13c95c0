"""A row of wavelengths, and a row for each spectrum."""

import re
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from libsadapt.arrays import Doubles
from libsadapt.reading.axis_check import LEAST_CHANNELS, is_axis, is_counting, is_nanometres
from libsadapt.reading.grid import Grid
from libsadapt.reading.labels.columns import LABEL, SAMPLE, Column
from libsadapt.reading.layouts.kinds import spectra_among
from libsadapt.reading.layouts.sheet import Sheet
from libsadapt.reading.notation import is_spoilt, parse_number
from libsadapt.spectra.analytes import formula

# 240.81, X240.81, wl_240.81 or 240.81 nm
HEADING = re.compile(r"(\D*?)(\d[\d.,]*(?:[eE][-+]?\d+)?)(\D*)")
ROWS_TRIED = 3
# Below a row of headings, a few numbers in order are more likely a rock's oxides than an axis.
BEYOND_CHANCE = 16


@dataclass(frozen=True, eq=False)
class InRows:
    """The row that holds the wavelengths, and the cell at which they start."""

    grid: Grid
    header: int
    start: int
    axis: Doubles
    affix: str

    @classmethod
    def find(cls, grid: Grid) -> "InRows | None":
        """The axis that runs across the grid, if there is one."""
        wide = max(LEAST_CHANNELS, grid.counts.max(initial=0) // 2)
        rows = np.flatnonzero(grid.widths[:-1] >= wide)[:ROWS_TRIED].tolist()
        numbering = None
        for tried, row in enumerate(rows):
            found = cls._at(grid, row)
            if found and len(found.axis) >= max(wide, BEYOND_CHANCE if tried else 0):
                if not is_counting(found.axis):
                    return found
                numbering = numbering or found
        return numbering

    @classmethod
    def _at(cls, grid: Grid, row: int) -> "InRows | None":
        affixes, numbers = [], []
        for cell in grid.cells(row):
            match = HEADING.fullmatch(cell)
            mark = "." if match and match[1] and "," not in cell else grid.mark
            numbers.append(parse_number(match[2], mark) if match else None)
            affixes.append(f"{match[1]} {match[3]}" if match and numbers[-1] is not None else "")
        runs = groupby(range(len(affixes)), affixes.__getitem__)
        if not (run := max((list(run) for affix, run in runs if affix), key=len, default=[])):
            return None
        axis = np.array([numbers[column] for column in run])
        # Some programs put zeros in the corner, above the spectra's numbers or places.
        if 0 < (zeros := int(np.argmax(axis != 0))) < 3 and axis[zeros] > 50:
            run, axis = run[zeros:], axis[zeros:]
        return cls(grid, row, run[0], axis, affixes[run[0]]) if is_axis(axis) else None

    def sheet(self, wanted: tuple[str, ...]) -> Sheet:
        """Read the spectra. Raises if a line among them is not as the others are."""
        grid, (rows, captions) = self.grid, self._rows()
        headings = grid.cells(self.header)
        width = int(grid.widths[self.header])
        # R, and spaces as the delimiter, leave the corner out of the first line.
        shift = min(grid.widths[row] for row in rows) - width
        if shift == 2 or any(min(grid.words.get(row, [shift])) < shift > 0 for row in rows):
            headings, width = [""] * shift + headings, width + shift
        start = self.start + width - grid.widths[self.header]
        span = range(start, start + len(self.axis))
        intensity = np.full((len(rows), len(span)), np.nan)
        others = [column for column in range(width) if column not in span]
        # A map has its places in two columns, which often have no headings.
        if start == 2 and not "".join(headings[:2]).strip("0.,") and rows[0] not in grid.words:
            headings[:2] = "x", "y"
        about = [Column(headings[column], [], []) for column in others]
        for spectrum, row in zip(intensity, rows, strict=True):
            grid.require_numbers(row, span)
            if grid.widths[row] > width and not np.isnan(grid.values(row)[width:]).all():
                raise grid.fault(row, f"has more numbers than line {grid.line(self.header)} names")
            values = grid.values(row)[span.start : span.stop]
            spectrum[: len(values)] = values
            cells = grid.cells(row, width) if others else []
            for column, place in zip(about, others, strict=True):
                column.cells.append(cells[place])
                column.lines.append(grid.line(row))
        for column, place in zip(about, others, strict=True):
            self._refuse_lost_channel(column, beside=place in (span.start - 1, span.stop))
        names = next((column.cells for column in about if column.is_names), captions)
        # A class may be called `background`.
        worded = about and rows[0] in grid.words and not LABEL.fullmatch(about[0].heading)
        kinds = about[0].cells if worded else names
        if worded and not wanted and SAMPLE.fullmatch(about[0].heading):
            kinds = [re.sub(r"(?i)^reference$", "reference sample", name) for name in kinds]
        kinds = self._with_other_axes(kinds, intensity, rows)
        heading = self.affix + (headings[start - 1] if start else "")
        sheet = Sheet("rows", self.axis, intensity, heading, names, about)
        return sheet.take(*spectra_among(kinds, intensity, grid.path, wanted, listing=True))

    def _with_other_axes(self, names: list[str], intensity: Doubles, rows: list[int]) -> list[str]:
        """The names, saying which first rows are more axes. Raises at one among the spectra."""
        axes = [is_axis(row) and (is_nanometres(row) or is_counting(row)) for row in intensity]
        if all(axes) or len(self.axis) < BEYOND_CHANCE:
            return names
        if any(axes[(first := axes.index(False)) :]):
            problem = "is a second, different axis; save the spectra of each axis as a file"
            raise self.grid.fault(rows[axes.index(True, first)], problem)
        return [f"wavelengths on line {self.grid.line(r)}" for r in rows[:first]] + names[first:]

    def _refuse_lost_channel(self, column: Column, *, beside: bool) -> None:
        heading, mark = column.heading, self.grid.mark
        numbers = [parse_number(cell, mark) for cell in column.cells]
        spoilt = (
            any(column.cells)
            and not formula(heading)
            and any(is_spoilt(heading, end) for end in self.axis[[0, -1]])
        )
        unnamed = not heading and all(numbers) and any((number or 0) % 1 for number in numbers)
        if (beside and (spoilt or unnamed)) or parse_number(heading, mark):
            problem = f"has a break in its wavelengths, at {heading[:40]!r}"
            raise self.grid.fault(self.header, problem)

    def _rows(self) -> tuple[list[int], list[str]]:
        """The rows of spectra, and for each the caption that stands on a line above it, or ""."""
        grid, header = self.grid, self.grid.cells(self.header)[self.start :]
        below = [
            row
            for row in range(self.header + 1, len(grid))
            if not (grid.is_comment(row) and grid.counts[row] < len(self.axis))
            and grid.cells(row)[self.start :] != header
        ]
        filled = [row for row in below if grid.counts[row] >= LEAST_CHANNELS - 1]
        if not filled:
            raise grid.fault(self.header, "has wavelengths, but no spectrum follows it")
        numeric = {row for row in below if grid.counts[row] == grid.widths[row]}
        if filled[-1] + 1 in numeric:
            filled.append(filled[-1] + 1)
        captions, caption = {}, ""
        for row in below[: below.index(filled[-1]) + 1]:
            if not grid.counts[row] and len(cells := [*filter(None, grid.cells(row))]) == 1:
                caption = cells[0].strip("[]: ")
            elif row >= filled[0]:
                captions[row] = caption
        return [*captions], [*captions.values()]
