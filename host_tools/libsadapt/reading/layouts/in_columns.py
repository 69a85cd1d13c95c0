"""A column of wavelengths, and a column for each spectrum."""

import re
from dataclasses import dataclass

import numpy as np

from libsadapt.arrays import Doubles, Indices
from libsadapt.errors import InputError
from libsadapt.reading.axis_check import LEAST_CHANNELS, is_axis, is_counting, is_nanometres
from libsadapt.reading.grid import Grid
from libsadapt.reading.labels.columns import LABEL, NAMES, SAMPLE, Column
from libsadapt.reading.layouts.kinds import spectra_among
from libsadapt.reading.layouts.scans import captions, scans_in, split_scans, tag_columns
from libsadapt.reading.layouts.sheet import Sheet
from libsadapt.reading.notation import is_spoilt
from libsadapt.reading.recording import NotSpectraError
from libsadapt.reading.text import matching
from libsadapt.spectra.analytes import is_oxide

WAVELENGTH = re.compile(r"\W*(wave(?!.?num)|wl\b|wvl|lambda|λ|nm\b|wellenl|longueur)", re.I)
UNITS = re.compile(r"[(\[].*[)\]]|nm|[µμu]m|å|counts?|cts|a\.? ?u\.?|%|[-=_]*", re.IGNORECASE)
UNLIKE = re.compile("raw|dark|ref(erence)?|corrected|processed|mean", re.IGNORECASE)
PLACES = re.compile(r"(station|site|stop|point|no|nr)\W*(no|id)?\W*", re.IGNORECASE)
# A first or last line this many steps from its neighbour is a heading or a setting.
FAR_STEPS = 50
# Fewer rising numbers than this may be names of samples, or chance.
SHORT_AXIS = 256


@dataclass(frozen=True, eq=False)
class InColumns:
    """The rows that hold channels, the column that holds their wavelengths, and other tables."""

    grid: Grid
    rows: Indices
    column: int
    axis: Doubles
    others: list[int]

    @classmethod
    def find(cls, grid: Grid) -> "InColumns | None":
        """The axis that is headed as one, or else the first after numbers of frames and pixels."""
        numeric = np.flatnonzero(grid.counts > 1)
        if len(numeric) < LEAST_CHANNELS:
            return None
        middle = int(numeric[len(numeric) // 2])
        first = next(column for column, cell in enumerate(grid.cells(middle)) if cell)
        text = set(grid.words.get(middle, ()))
        above = [row for row, words in grid.words.items() if row < middle and set(words) - text]
        headings = (pair for row in above[:-4:-1] for pair in enumerate(grid.cells(row)))
        for column in (column for column, cell in headings if WAVELENGTH.match(cell)):
            if (found := cls._at(grid, column)) and not is_counting(found.axis):
                # A long table repeats each spectrum's name, where a list of lines names each row.
                named = found.rows.tolist() if first in text else []
                names = {grid.cells(row, first + 1)[first] for row in named}
                return found if len(names) <= scans_in(found.axis) else None
        pixels = None
        for column in range(first, first + min(grid.counts[middle] - 1, 6)):
            if found := cls._at(grid, column):
                if is_counting(found.axis[: len(found.axis) // scans_in(found.axis)]):
                    pixels = pixels or found
                else:
                    return found if pixels or column == first or is_nanometres(found.axis) else None
            elif np.mean(np.diff(grid.column(column)[numeric]) == 0) < 0.9:
                break
        return pixels

    @classmethod
    def _at(cls, grid: Grid, column: int) -> "InColumns | None":
        values = grid.column(column)
        empty = np.isnan(values)
        steps = np.abs(np.diff(values[~empty & (grid.counts > 1)]))
        if len(steps) < LEAST_CHANNELS - 1 or not (reach := FAR_STEPS * np.median(steps)):
            return None
        near = np.zeros(len(values), bool)
        for lag in (1, 2):
            close = np.abs(values[lag:] - values[:-lag]) <= reach
            near[lag:] |= close
            near[:-lag] |= close
        rows = np.flatnonzero(~empty)
        empty[empty] = [not grid.is_comment(row) for row in np.flatnonzero(empty).tolist()]
        breaks = np.cumsum(empty)
        runs = np.split(rows, np.flatnonzero(np.diff(breaks[rows])) + 1)
        runs = [run[at[0] : at[-1] + 1] for run in runs if len(at := np.flatnonzero(near[run]))]
        main = max(runs, key=len, default=rows)
        width, kept, others = grid.widths[main[len(main) // 2]], rows[:0], []
        for run in runs:
            # A run belongs to the table if it goes on from it, or is another scan or detector.
            joins = np.abs(values[run[[0, -1]], None] - values[main[[0, -1]]]).min() <= reach
            long = len(run) >= min(len(main), SHORT_AXIS) / 4
            joins = joins or (long and is_axis(values[run]))
            if joins and width / 2 < grid.widths[run[len(run) // 2]] < 2 * width:
                kept = np.concatenate([kept, run])
            elif len(run) >= LEAST_CHANNELS and run[0] > main[0]:
                others.append(grid.line(run[0]))
        return cls(grid, kept, column, values[kept], others) if is_axis(values[kept]) else None

    def sheet(self, wanted: tuple[str, ...]) -> Sheet:
        """Read the spectra. Raises if a line among them is not as the others are."""
        grid, scans, top = self.grid, scans_in(self.axis), int(self.rows[0])
        widths = grid.widths[rows := self.rows]
        width = int(widths[np.bincount(widths)[widths].argmax()])
        if wanted:
            # Columns that are not wanted may have gaps, also at the ends of lines.
            widest = int(widths.max())
            headed = max(len(grid.words.get(top - up, ())) for up in (1, 2))
            width = widest if widest <= headed else width
        notices = [f"left out the numbers from line {line} on" for line in self.others[:1]]
        while self._is_uncalibrated(top - 1):
            top -= 1
        if top < self.rows[0] or self._is_uncalibrated(self.rows[-1] + 1):
            notices.append("left out the pixels at its ends that have no wavelength")
        headings, about = self._headings(width, top)
        table = grid.table(rows, width)
        tags = tag_columns(grid, self.rows, table, headings, scans)
        columns = self._candidates(table, headings, set(tags))
        names, values = [headings[c] for c in columns], [table[:, c] for c in columns]
        # Of one column in several blocks, it is the blocks that are chosen.
        blocks = wanted if scans > len(values) == 1 and not matching(wanted, names, []) else ()
        numbers = [column + 1 for column in columns]
        # A first line whose wavelength is spoilt would pass for the headings.
        lost = top > 1 and grid.counts[top - 1] and not matching(wanted, names, numbers)
        if lost and not blocks and matching(wanted, grid.cells(top - 2), []):
            cell = headings[self.column][:40]
            raise grid.fault(top - 1, f"has {cell!r} where its wavelength should be")
        kept, said = spectra_among(names, values, grid.path, () if blocks else wanted, numbers)
        columns, above = [columns[place] for place in kept], grid.cells(max(0, top - 1))
        if len(kept) > 1 and not any((*names, *wanted)) and any(map(UNLIKE.fullmatch, above)):
            raise grid.fault(top - 1, "does not line up with the columns; choose with --columns")
        for row in rows[(widths != width) | (grid.counts[rows] != width)].tolist():
            grid.require_numbers(row, columns)
            # Text first means a note beside the data, such as a setting and its value.
            if grid.widths[row] > width > max(grid.words.get(row, [0])):
                raise grid.fault(row, f"has more numbers than the {width} of the other lines")
        described = [*tags.values(), *captions(grid, self.rows, self.axis)]
        self._refuse_spoilt_ends(columns)
        names, about = [headings[c] for c in columns], [column.take(columns) for column in about]
        intensity, heading = table[:, columns].T, headings[self.column]
        sheet = Sheet("columns", self.axis, intensity, heading, names, about, (*notices, *said))
        return split_scans(sheet, described, grid.path, blocks)

    def _is_uncalibrated(self, row: int) -> bool:
        """Whether a row has a pixel's number and its counts, but no wavelength."""
        if not 0 <= row < len(self.grid) or self.grid.counts[row] < 2 or not self.column:
            return False
        pixel, wavelength = self.grid.cells(row, self.column + 1)[self.column - 1 :][:2]
        return pixel.isdigit() and not wavelength

    def _headings(self, width: int, top: int) -> tuple[list[str], list[Column]]:
        grid = self.grid
        headings, units, about = None, "", []
        for row in range(top - 1, -1, -1):
            cells = grid.cells(row)
            if grid.delimiter == " " and cells[0] == "#":
                del cells[0]
            if all(map(UNITS.fullmatch, cells)) or sum(c[:1] == "[" for c in cells) > width / 2:
                units += " " + "".join(cells[self.column :][:1])
                continue
            if grid.widths[row] == width - 1 == len(cells) and width > 2:
                cells.insert(0, "")
            setting = width > 2 and grid.counts[row] == 1 and grid.widths[row] == 2
            if setting or sum(map(bool, cells)) < max(2, width // 2):
                if headings is None and grid.is_comment(row):
                    continue
                break
            cells += [""] * (width - len(cells))
            says = LABEL.fullmatch(cells[0]) or SAMPLE.fullmatch(cells[0])
            if says and width > 2 and not any(map(WAVELENGTH.match, cells)):
                about.append(Column(cells[0], cells, [grid.line(row)] * len(cells)))
            elif headings is None:
                # Where spaces separate cells, they also occur within headings.
                if grid.delimiter == " " and len(cells) != width:
                    cells = re.findall(r"[^\s#]+(?: (?:[(\[].*?[)\]]|#?\d+))?", " ".join(cells))
                aligned = grid.delimiter != " " or len(cells) == width
                headings = cells if aligned else [""] * width
                units += "" if aligned else " ".join(cells[:2])
        headings = headings or [""] * width
        headings[self.column] += units
        return headings, about

    def _candidates(self, table: Doubles, headings: list[str], tags: set[int]) -> list[int]:
        """The filled columns, other than the axis and what numbers or names its rows."""
        path, names = self.grid.path, headings[self.column + 1 :]
        if not WAVELENGTH.match(headings[self.column]) and any(
            is_oxide(name) or LABEL.fullmatch(name) for name in names
        ):
            raise NotSpectraError(f"{path}: is a table of labels; pass it with --labels")
        corner = self.grid.cells(max(0, self.rows[0] - 1), self.column + 1)[self.column]
        numbering = len(self.axis) < SHORT_AXIS and not (self.axis % 1).any()
        if numbering and (NAMES.fullmatch(corner) or PLACES.fullmatch(corner)):
            raise NotSpectraError(f"{path}: has a row for each {corner}, and no wavelengths")
        columns: list[int] = []
        first = self.grid.cells(self.rows[0], table.shape[1])
        for column, (values, heading) in enumerate(zip(table.T, headings, strict=False)):
            pixels = column < self.column and is_counting(values[: len(values) // scans_in(values)])
            if pixels or column in tags or np.array_equal(values, self.axis):
                continue
            # Wavelengths between two columns of counts are a second spectrometer's.
            between = columns and column + 1 < table.shape[1] and not is_axis(table[:, columns[-1]])
            if between and is_axis(values) and not is_axis(table[:, column + 1]):  # noqa: SIM102
                if WAVELENGTH.match(heading) or is_nanometres(values):
                    raise InputError(
                        f"{path}: column {column + 1} is a second, different axis; "
                        "save the spectra of each axis as a file of their own"
                    )
            if not np.isnan(values).all() or first[column].casefold() == "nan":
                columns.append(column)
        if not columns:
            raise NotSpectraError(f"{path}: has wavelengths, but no column of intensities")
        return columns

    def _refuse_spoilt_ends(self, columns: list[int]) -> None:
        grid = self.grid
        for row, end in ((self.rows[0] - 1, self.axis[0]), (self.rows[-1] + 1, self.axis[-1])):
            if not 0 <= row < len(grid) or grid.counts[row] < len(columns):
                continue
            cell = grid.cells(row, self.column + 1)[self.column]
            # An empty corner beside whole numbers heads columns that are numbered.
            values = [value for value in grid.values(row) if not np.isnan(value)]
            numbered = not any(value % 1 for value in values) and (len(values) > 1 or values == [0])
            headed = row > 0 and grid.widths[row - 1] == grid.widths[row]
            spoilt = is_spoilt(cell, end) or (not cell and (headed or not numbered))
            if spoilt and not grid.is_comment(row) and not self._is_uncalibrated(row):
                raise grid.fault(row, f"has {cell[:40]!r} where its wavelength should be")
