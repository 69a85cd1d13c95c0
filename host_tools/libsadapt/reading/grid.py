"""Lines of text as numbers, whatever separates them and whichever decimal mark they use."""

import csv
import math
import re
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path

from libsadapt.errors import InputError
from libsadapt.reading.notation import NUMBER_LIKE, decimal_mark, is_missing, parse_number
from libsadapt.reading.options import ReadOptions

DELIMITERS = "\t;|, "
SAMPLED_LINES = 60
SAMPLED_CHARACTERS = 600
_SWAPPED = str.maketrans(".,", ",.")
_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|$)")


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that hold more than separators, with their numbers from 1."""
    for number, match in enumerate(_LINE.finditer(text), 1):
        if match[1].strip(DELIMITERS + "\"'\x1a"):
            yield number, match[1]


class Grid:
    """The filled lines of a file, split into cells.

    Attributes:
        values: each line's cells up to its last filled one, NaN where a cell is no number.
        counts: how many of each line's cells are numbers.
        words: for each line that has any, the columns that hold text.
    """

    def __init__(self, path: Path, lines: Iterable[tuple[int, str]], options: ReadOptions) -> None:
        self.path = path
        self._lines = list(lines)
        stride = 1 + len(self._lines) // SAMPLED_LINES
        sampled = [line[:SAMPLED_CHARACTERS] for _, line in self._lines[::stride]]
        self.delimiter = _delimiter(sampled)
        # The last cell of a shortened line may be half a number.
        rows = [
            _numeric_cells(
                _split(line, self.delimiter)[: -1 if len(line) == SAMPLED_CHARACTERS else None]
            )
            for line in sampled
        ]
        self.mark = decimal_mark([row for row in rows if len(row) > 1], options, path)
        self.values: list[array[float]] = []
        self.counts: list[int] = []
        self.words: dict[int, list[int]] = {}
        for _, line in self._lines:
            self._add(line)

    def __len__(self) -> int:
        return len(self._lines)

    def line(self, row: int) -> int:
        """The row's line number in the file."""
        return self._lines[row][0]

    def is_comment(self, row: int) -> bool:
        """Whether the row is commented out."""
        return self._lines[row][1].lstrip('" \t').startswith(("#", "//")) and not _ERROR.match(
            self._lines[row][1]
        )

    def cells(self, row: int, least: int = 0) -> list[str]:
        """The row's cells as text, padded to `least` of them."""
        cells = [cell.strip() for cell in _split(self._lines[row][1], self.delimiter)]
        return cells + [""] * (least - len(cells))

    def fault(self, row: int, problem: str) -> InputError:
        """An error about this row."""
        return InputError(f"{self.path}: line {self.line(row)} {problem}")

    def require_numbers(self, row: int, columns: range | list[int]) -> None:
        """Raise unless each of these cells is there, and is a number or plainly missing."""
        if len(self.values[row]) <= columns[-1] and len(self.cells(row)) <= columns[-1]:
            raise self.fault(row, f"is cut short: it has no cell {columns[-1] + 1}")
        for column in self.words.get(row, ()):
            if column in columns:
                cell = self.cells(row)[column][:40]
                raise self.fault(row, f"has {cell!r} in cell {column + 1}, which is not a number")

    def _add(self, line: str) -> None:
        cells = _split(line, self.delimiter)
        while cells and not cells[-1].strip():
            cells.pop()
        values, count = array("d"), 0
        unread = iter(cells) if self.mark == "." else (cell.translate(_SWAPPED) for cell in cells)
        while len(values) < len(cells):
            try:
                # What was read before a failure stays in the array.
                values.extend(map(float, unread))
            except ValueError:
                cell = cells[len(values)].strip()
                number = parse_number(cell, self.mark)
                if number is None:
                    count -= 1
                    if not is_missing(cell):
                        self.words.setdefault(len(self.values), []).append(len(values))
                values.append(math.nan if number is None else number)
        self.values.append(values)
        self.counts.append(count + len(values))


def _split(line: str, delimiter: str) -> list[str]:
    # A spreadsheet of another locale pads lines with its own separator.
    line = line.rstrip(";,".replace(delimiter, ""))
    if '"' not in line:
        return line.split(None if delimiter == " " else delimiter)
    line = line.replace("\t", " ").strip() if delimiter == " " else line
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return [line]


def _numeric_cells(cells: list[str]) -> list[str]:
    return [cell for cell in map(str.strip, cells) if NUMBER_LIKE.fullmatch(cell)]


def _delimiter(lines: list[str]) -> str:
    """The delimiter that turns most lines into numbers.

    Commas and spaces also occur within cells, so they yield to a delimiter that does nearly as
    well. Between the two, `200,5 13,2` is settled by the cell `5 13`, which is no number.
    """
    shares = {
        mark: sum(_numeric_share(_split(line, mark)) for line in lines) for mark in DELIMITERS
    }
    surest = max(DELIMITERS[:-2], key=shares.__getitem__)
    if shares[surest] > 0.5 * max(shares.values()):
        return surest
    return max(", ", key=shares.__getitem__)


def _numeric_share(cells: list[str]) -> float:
    numbers = len(_numeric_cells(cells))
    return numbers / sum(bool(cell.strip()) for cell in cells) if numbers > 1 else 0.0
