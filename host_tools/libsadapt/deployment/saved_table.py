"""A table that `pull` wrote, as it is now: a spreadsheet may have saved it since."""

import csv
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import chardetng_py
import webencodings
import xxhash

from libsadapt.errors import InputError
from libsadapt.locations import cache_folder
from libsadapt.staging import staged_file, sync

ALWAYS_THERE = {"sequence", "time", "source", "status"}
DELIMITERS = ",;\t"
MOST_TITLE_ROWS = 20
VOTES = 1000
BLOCK_BYTES = 1 << 20
ROW_START = re.compile(rb"\d+([,;\t]|$)|[,;\t]\d{4}-")
FRACTION = re.compile(r"-?\d+[.,]\d+([eE][-+]?\d+)?")
# A person's words, in which a point is never a decimal point.
WORDS = re.compile(r"source|name|sample|site|note|error|(given_)?label\d?")

Cells = list[str]
Row = Mapping[str, str]


class SavedTable:
    """Reads it a row at a time, and writes it with the separator and decimal sign that it has.

    Attributes:
        heading: its columns, with the user's own. Empty if there is no table yet.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.heading = path, Cells()
        self._delimiter, self._titles = ",", list[Cells]()
        self._encoding, self._has_mark = "utf-8", False
        if path.is_file() and path.stat().st_size:
            self._find_encoding()
            self._find_heading()

    def place(self, column: str) -> int | None:
        """Where a column is. Letter case counts only where it tells analytes apart."""
        names = [name.strip() for name in self.heading]
        if column in names:
            return names.index(column)
        whole = "".join(names)
        wanted = column.casefold() if whole.islower() or whole.isupper() else column
        folded = [name.casefold().replace(" ", "_") for name in names]
        return folded.index(wanted) if wanted in folded else None

    def rows(self) -> Iterator[Cells]:
        """Each is as wide as the heading."""
        width = len(self.heading)
        if not width:
            return
        with self._open() as file:
            spaced = all(name.startswith(" ") for name in self.heading[1:])
            lines = csv.reader(
                file, delimiter=self._delimiter, skipinitialspace=spaced, strict=True
            )
            try:
                for cells in islice(lines, len(self._titles) + 1, None):
                    if len(cells) != width:
                        if any(cells[width:]):
                            raise self.refusal("a row has more cells than the heading")
                        cells = (cells + [""] * width)[:width]
                    yield cells
            except csv.Error as error:
                raise self.refusal(str(error)) from error

    def spelt(self, columns: Sequence[str], rows: Iterable[Cells]) -> Iterator[Cells]:
        """Rows of the runtime's, with their numbers as this table has them."""
        if not self._has_decimal_commas:
            return iter(rows)
        numeric = [not WORDS.fullmatch(name) for name in columns]
        return (
            [
                cell.replace(".", ",") if number and FRACTION.fullmatch(cell) else cell
                for cell, number in zip(row, numeric, strict=True)
            ]
            for row in rows
        )

    def layout(self, columns: Sequence[str]) -> Cells:
        """The heading, in the runtime's spelling, and then the columns that it lacks."""
        names = {self.place(column): column for column in columns}
        layout = [names.get(place, name) for place, name in enumerate(self.heading)]
        return layout + [column for column in columns if column not in layout]

    def append(self, layout: Cells, rows: Iterable[Cells]) -> None:
        """Add rows at the end. Only new columns, or an older encoding, make it rewrite the rest."""
        if len(layout) > len(self.heading) or self._encoding != "utf-8":
            self.rewrite(layout, chain(self.rows(), rows))
            return
        size = self.path.stat().st_size
        try:
            with self.path.open("a", encoding="utf-8", newline="") as file:
                self._write(file, rows)
        except BaseException:
            os.truncate(self.path, size)
            raise

    def rewrite(self, layout: Cells, rows: Iterable[Cells]) -> None:
        """Replace it at one stroke."""
        # The mark tells a spreadsheet that it is no longer in the encoding that it was saved in.
        encoding = "utf-8-sig" if self._has_mark or self._encoding != "utf-8" else "utf-8"
        heading = self.heading + layout[len(self.heading) :]
        with staged_file(self.path) as staged:
            with staged.open("w", encoding=encoding, errors="surrogateescape", newline="") as file:
                self._write(file, [*self._titles, heading])
                self._write(file, (cells + [""] * (len(layout) - len(cells)) for cells in rows))
            if self.path.exists():
                shutil.copymode(self.path, staged)
            sync(staged)
        self.heading, self._encoding = heading, "utf-8"

    def mend_last_row(self) -> None:
        """End an unended last line; or drop it, if it is a row that a crash cut short."""
        if not self.heading or self._encoding != "utf-8":
            return
        with self.path.open("r+b") as file:
            start = file.seek(max(0, file.seek(0, os.SEEK_END) - BLOCK_BYTES))
            before, _, last = file.read().rpartition(b"\n")
            if not last:
                return
            lines = last.decode(errors="replace").splitlines()
            cells = next(csv.reader(lines, delimiter=self._delimiter), [])
            if before and ROW_START.match(last) and len(cells) < len(self.heading):
                # The device was not told that it had been stored, and offers it again.
                file.truncate(start + len(before) + 1)
            else:
                file.write(b"\n" if last.endswith(b"\r") else b"\r\n")

    def recall(self, question: str) -> int | None:
        """What `remember` was last told, unless the file has changed. It spares reading it."""
        with suppress(OSError, ValueError):
            asked, _, answer = self._memo().read_text().rpartition("\n")
            if asked == self._stamped(question):
                return int(answer)
        return None

    def remember(self, question: str, answer: int) -> None:
        """Note a number that is true of the file as it now is."""
        with suppress(OSError), staged_file(self._memo()) as staged:
            staged.write_text(f"{self._stamped(question)}\n{answer}")

    def refusal(self, why: str) -> InputError:
        return InputError(
            f"{self.path}: is not a table that `pull` wrote ({why}); choose another --out"
        )

    def _write(self, file: TextIO, rows: Iterable[Cells]) -> None:
        writer, delimiter = csv.writer(file, delimiter=self._delimiter), self._delimiter
        for cells in rows:
            # Few rows have anything to quote, and the writer takes five times as long to see that.
            line = delimiter.join(cells)
            if (
                line.count(delimiter) == len(cells) - 1 > 0
                and '"' not in line
                and line.isprintable()
            ):
                file.write(line + "\r\n")
            else:
                writer.writerow(cells)

    def _memo(self) -> Path:
        return cache_folder() / "tables" / xxhash.xxh64_hexdigest(bytes(self.path.resolve()))

    def _stamped(self, question: str) -> str:
        file = self.path.stat()
        return f"{question} {file.st_ino} {file.st_size} {file.st_ctime_ns}"

    def _open(self) -> TextIO:
        file = self.path.open(encoding=self._encoding, errors="surrogateescape", newline="")
        if self._has_mark:
            file.read(1)
        return file

    def _find_encoding(self) -> None:
        with self.path.open("rb") as file:
            blocks = iter(lambda: file.read(BLOCK_BYTES) + file.readline(), b"")
            block = next((block for block in blocks if not block.isascii()), b"")
            file.seek(0)
            head = file.read(4)
        telling = b"\n".join(line for line in block.splitlines() if not line.isascii())
        guess = chardetng_py.detect(telling, allow_utf8=True) if telling else "utf-8"
        self._encoding = webencodings.decode(head, guess)[1].codec_info.name
        self._has_mark = head.decode(self._encoding, "ignore").startswith("\ufeff")

    def _find_heading(self) -> None:
        for delimiter in DELIMITERS:
            with self._open() as file:
                try:
                    lines = list(islice(csv.reader(file, delimiter=delimiter), MOST_TITLE_ROWS))
                except (csv.Error, UnicodeError):
                    continue
            for place, cells in enumerate(lines):
                if {name.strip().casefold() for name in cells} >= ALWAYS_THERE:
                    self._delimiter, self._titles, self.heading = delimiter, lines[:place], cells
                    return
        raise self.refusal("its columns differ")

    @cached_property
    def _has_decimal_commas(self) -> bool:
        places = [n for n, name in enumerate(self.heading) if not WORDS.fullmatch(name.casefold())]
        numbers = (cells[n] for cells in self.rows() for n in places)
        # By a vote, since the user's own columns may hold anything.
        votes = ["," in cell for cell in islice(filter(FRACTION.fullmatch, numbers), VOTES)]
        return 2 * sum(votes) > len(votes)
