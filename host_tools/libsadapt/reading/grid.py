"""Lines of text as numbers, whatever separates them and whichever decimal mark they use."""

import csv
import math
import re
from array import array
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, compress, islice, repeat, tee
from operator import itemgetter
from pathlib import Path
from statistics import median

import numpy as np

from libsadapt.arrays import Doubles, Indices
from libsadapt.errors import InputError
from libsadapt.reading.limits import MOST_CHANNELS
from libsadapt.reading.notation import NUMBER_LIKE, decimal_mark, is_missing, parse_number
from libsadapt.reading.options import ReadOptions
from libsadapt.reading.text import find_delimiter

DELIMITERS = "\t;|, "
SAMPLED_LINES = 60
PREAMBLE_LINES = 1000
# About 300 characters, without half a number at their end.
_HEAD = re.compile(r"^.{0,300}[\d.]*")
# In `200,5 13,2` the comma is a decimal mark, which a delimiter's detector cannot know.
_SPACED = re.compile(r"(?<!\S)-?\d+,[\deE+-]+ -?\d|\d -?\d+,[\deE+-]+(?!\S)")
_PADDING = re.compile(r"[\u00a0\u202f'’]|(?<=[,;|\t]) +| +(?=[ ,;|\t])")
_SWAPPED = str.maketrans(".,", ",.")
_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_DIGITS = re.compile(r"-?\d+")
# Text is split into lines about so many characters at a time.
_PIECE = re.compile(r"(?s).{1,1000000}[^\r\n]*(?:\r\n?|\n|$)")


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """The lines that hold more than separators, with their numbers from 1."""
    pieces = (p[0].replace("\r\n", "\n").replace("\r", "\n") for p in _PIECE.finditer(text))
    lines, copies = tee(chain.from_iterable(p.removesuffix("\n").split("\n") for p in pieces))
    return compress(enumerate(lines, 1), map(str.strip, copies, repeat(DELIMITERS + "\"'\x1a")))


@lru_cache(maxsize=64)
def _delimiter_of_form(form: str) -> str:
    return find_delimiter([form] * 3, DELIMITERS)


class Grid:
    """The filled lines of a file, split into cells.

    Attributes:
        widths: how many cells each line has, up to its last filled one.
        counts: how many of each line's cells are numbers.
        words: for each line that has any, the columns that hold text.
    """

    def __init__(self, path: Path, lines: Iterator[tuple[int, str]], options: ReadOptions) -> None:
        self.path = path
        self._lines = list(islice(lines, MOST_CHANNELS + 2 * PREAMBLE_LINES))
        sampled = self._sample()
        few = sampled[:: 1 + len(sampled) // 12]
        shown = [line.replace(",", ".") if _SPACED.search(line) else line for line in few]
        # An instrument's files differ only in their digits, and so share one detection.
        if len(forms := {_DIGITS.sub("12", line) for line in shown}) == 1:
            self.delimiter = _delimiter_of_form(*forms)
        else:
            self.delimiter = find_delimiter(shown, DELIMITERS)
        marked = sampled if self.delimiter == "," or any("," in line for line in sampled) else []
        rows = [[*filter(NUMBER_LIKE.fullmatch, map(str.strip, self._split(s)))] for s in marked]
        self.mark = decimal_mark([row for row in rows if len(row) > 1], options, path)
        self._refuse_huge()
        self._lines += lines
        self.words: dict[int, list[int]] = {}
        self.counts = np.zeros(len(self), np.int64)
        self.widths = np.zeros(len(self), np.int64)
        self._others: dict[int, array[float]] = {}
        self._start, self._body = self._parse()
        self.words = dict(sorted(self.words.items()))

    def __len__(self) -> int:
        return len(self._lines)

    def line(self, row: int) -> int:
        """The row's line number in the file."""
        return self._lines[row][0]

    def is_comment(self, row: int) -> bool:
        """Whether the row is commented out."""
        line = self._lines[row][1]
        return line.lstrip('" \t').startswith(("#", "//")) and not _ERROR.match(line)

    def cells(self, row: int, least: int = 0) -> list[str]:
        """The row's cells as text, padded to `least` of them."""
        cells = [cell.strip() for cell in self._split(self._lines[row][1])]
        return cells + [""] * (least - len(cells))

    def values(self, row: int) -> Doubles:
        """The row's cells up to its last filled one, NaN where a cell is no number."""
        own = self._others.get(row)
        return np.asarray(self._body[row - self._start] if own is None else own)

    def table(self, rows: Indices, width: int) -> Doubles:
        """[rows, width] the first cells of these rows, NaN where a cell is no number."""
        table = np.full((len(rows), width), np.nan)
        inside = (rows >= self._start) & (rows < self._start + len(self._body))
        if len(self._body):
            body = self._body[:, :width].take(rows - self._start, axis=0, mode="clip")
            table[:, : body.shape[1]] = body
        for place in np.flatnonzero(~inside).tolist():
            values = self._others[rows[place]]
            table[place] = np.nan
            table[place, : len(values)] = values[:width]
        return table

    def column(self, column: int) -> Doubles:
        """A column's numbers, NaN where a row has no finite one."""
        values = np.full(len(self), np.nan)
        if column < self._body.shape[1]:
            values[self._start : self._start + len(self._body)] = self._body[:, column]
        values[list(self._others)] = [
            row[column] if column < len(row) else np.nan for row in self._others.values()
        ]
        return np.where(np.isfinite(values), values, np.nan)

    def fault(self, row: int, problem: str) -> InputError:
        """An error about this row."""
        return InputError(f"{self.path}: line {self.line(row)} {problem}")

    def require_numbers(self, row: int, columns: range | list[int]) -> None:
        """Raise unless each of these cells is there, and is a number or plainly missing."""
        if self.widths[row] <= columns[-1] and len(self.cells(row)) <= columns[-1]:
            raise self.fault(row, f"is cut short: it has no cell {columns[-1] + 1}")
        for column in self.words.get(row, ()):
            if column in columns:
                cell = self.cells(row)[column][:40]
                raise self.fault(row, f"has {cell!r} in cell {column + 1}, which is not a number")

    def _sample(self) -> list[str]:
        """The beginnings of some lines of data, which hold most of the file's digits."""
        lines = [line for _, line in self._lines[:: 1 + len(self) // SAMPLED_LINES]]
        heads = [_PADDING.sub("", _HEAD.findall(line)[0]).strip(" ;,") for line in lines]
        digits = [sum(map(str.isdigit, head)) for head in heads]
        usual = median(np.repeat(digits, digits).tolist() or [0])
        return [head for head, count in zip(heads, digits, strict=True) if 2 * count > usual]

    def _refuse_huge(self) -> None:
        """Too many channels show early: in a long line, or a wavelength that never comes again."""
        row = min(PREAMBLE_LINES, len(self) // 2)
        cells, most = self.cells(row) if len(self) else [], MOST_CHANNELS + PREAMBLE_LINES
        huge = len(cells) > most
        if len(self) > most and (len(cells) == 2 or self.mark in cells[0]):
            start = self._lines[row][1][: self._lines[row][1].find(cells[0]) + len(cells[0]) + 1]
            huge |= sum(line.startswith(start) for _, line in self._lines) == 1
        if huge:
            raise InputError(f"{self.path}: has more channels than the limit of {MOST_CHANNELS:,}")

    def _parse(self) -> tuple[int, Doubles]:
        """The first row and the numbers of a body of like rows. All others are parsed singly."""
        start, stop = 0, len(self)
        if stop > PREAMBLE_LINES // 10 and self.delimiter != self.mark:
            width = len(self._split(self._lines[stop // 2][1].rstrip(self.delimiter)))
            while start < stop and not self._is_plain(start, width):
                start += 1
            while start < stop and not self._is_plain(stop - 1, width):
                stop -= 1
            if stop - start > 2 and (body := self._in_bulk(start + 1, stop - 1)) is not None:
                self.counts[start + 1 : stop - 1] = self.widths[start + 1 : stop - 1] = body.shape[
                    1
                ]
                return start + 1, body
        for row in range(start, stop):
            self._parse_row(row)
        return 0, np.empty((0, 0))

    def _is_plain(self, row: int, width: int) -> bool:
        self._parse_row(row)
        return bool(self.counts[row] == self.widths[row] == width)

    def _in_bulk(self, start: int, stop: int) -> Doubles | None:
        """None unless these rows are equally long, and hold nothing but plain numbers."""
        lines = map(str.rstrip, map(itemgetter(1), self._lines[start:stop]), repeat(self.delimiter))
        if self.mark == ",":
            lines = map(str.translate, lines, repeat(_SWAPPED))
        try:
            body = np.loadtxt(
                lines, delimiter=self.delimiter.strip(" ") or None, comments=None, ndmin=2
            )
        except ValueError:
            return None
        return body if len(body) == stop - start else None

    def _parse_row(self, row: int) -> None:
        if row in self._others:
            return
        cells = self._split(self._lines[row][1])
        while cells and not cells[-1].strip():
            cells.pop()
        values, count = array("d"), len(cells)
        unread = iter(cells) if self.mark == "." else (cell.translate(_SWAPPED) for cell in cells)
        while len(values) < len(cells):
            try:
                # What was read before a failure stays in the array.
                values.extend(map(float, unread))
            except ValueError:
                cell = cells[len(values)].strip()
                if (number := parse_number(cell, self.mark)) is None:
                    count -= 1
                    if not is_missing(cell):
                        self.words.setdefault(row, []).append(len(values))
                values.append(math.nan if number is None else number)
        self.counts[row], self.widths[row], self._others[row] = count, len(values), values

    def _split(self, line: str) -> list[str]:
        # A spreadsheet of another locale pads lines with its own separator.
        line = line.rstrip(";,".replace(self.delimiter, ""))
        line = " ".join(line.split()) if self.delimiter == " " else line
        return next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True))
