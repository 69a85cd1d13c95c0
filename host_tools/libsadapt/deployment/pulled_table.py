"""The two tables that `pull` keeps: one of shots, which grows, and one of spots, kept current."""

import re
import tempfile
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path
from typing import IO

import msgspec

from libsadapt.client.protocol import Fields
from libsadapt.client.table import as_text
from libsadapt.deployment.saved_table import Cells, Row, SavedTable
from libsadapt.errors import InputError
from libsadapt.staging import sync

# What the operator says of a spot. It may also have been typed into the table.
AMENDABLE = ("site", "sample", "note")
WHOLE_NUMBER = re.compile(r"\s*(\d{1,3}(?:[.,'\s]\d{3})+|\d+)([.,]0*)?\s*")
TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")
DEVICE = re.compile(r"[0-9a-f]{16}")


class _PulledTable:
    def __init__(self, path: Path, per_spot: bool) -> None:
        self.file = table = SavedTable(path)
        if table.heading and (table.place("changed") is not None) != per_spot:
            has, remedy = (
                ("shot", "choose another --out") if per_spot else ("spot", "add --per-spot")
            )
            raise InputError(f"{path}: has a row for each {has}; {remedy}")

    def _column(self, name: str) -> Callable[[Cells], str]:
        place = self.file.place(name)
        return lambda cells: "" if place is None else cells[place].strip()

    def _rows_of(self, device: str) -> Iterator[Cells]:
        whose = self._column("device")
        return (row for row in self.file.rows() if whose(row) == device)

    def _matched(self, arrivals: "_Arrivals") -> Iterator[tuple[Cells, Row | None]]:
        """Each row of the table, with the one that has arrived for the same answer."""
        columns = [self._column(name) for name in ("sequence", "replaces", "time", "device")]
        return ((row, arrivals.take(*(of(row) for of in columns))) for row in self.file.rows())

    def _laid_out(
        self, layout: Cells, columns: Sequence[str], rows: Iterable[Cells]
    ) -> Iterator[Cells]:
        """Rows of the runtime's `columns`, as the table has them."""
        spelt = self.file.spelt(columns, rows)
        if layout == list(columns):
            return spelt
        places = [columns.index(name) if name in columns else None for name in layout]
        return (["" if place is None else row[place] for place in places] for row in spelt)

    def _put_on_storage(self) -> None:
        sync(self.file.path)
        sync(self.file.path.resolve().parent)


class ShotTable(_PulledTable):
    """A row for each answer, as it was first given. Rows that are there never change."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, per_spot=False)
        self.file.mend_last_row()

    def add(self, columns: Sequence[str], rows: Iterable[Cells]) -> Counter[str]:
        """Add the rows that it lacks, and count them by status. They are on storage by then."""
        with _arrived(columns, rows) as arrivals:
            for _ in self._matched(arrivals) if arrivals else ():
                pass
            if arrivals or not self.file.heading:
                layout = self.file.layout(columns)
                self.file.append(layout, self._laid_out(layout, columns, arrivals.rest()))
        self._put_on_storage()
        return arrivals.added

    def answers_of(self, device: str, amended: Sequence[Fields]) -> tuple[list[int], int]:
        """A device's sequences whose rows have its amendments, and how many other rows it has.

        Each of `amended` has a spot's `first` and `last` sequence, and what was said of it.
        """
        sequence, said = self._column("sequence"), {name: self._column(name) for name in AMENDABLE}
        firsts, current, outdated = [spot["first"] for spot in amended], [], 0
        for row in self._rows_of(device):
            if not (number := _number(sequence(row))):
                continue
            spot = amended[place - 1] if (place := bisect(firsts, number)) else None
            if (
                spot
                and number <= spot["last"]
                and any(said[n](row) not in _spellings(spot[n]) for n in said if n in spot)
            ):
                outdated += 1
            else:
                current.append(number)
        return current, outdated


class SpotTable(_PulledTable):
    """A row for each spot, with its current answer."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, per_spot=True)

    def newest_change(self, device: str) -> int:
        """The id, in a device's log, up to which its rows are current."""
        if (known := self.file.recall(device)) is not None:
            return known
        return max(map(_number, map(self._column("changed"), self._rows_of(device))), default=0)

    def update(
        self, columns: Sequence[str], rows: Iterable[Cells], cleared: Callable[[Row, str], bool]
    ) -> tuple[Counter[str], int]:
        """Rewrite its rows that are among these, and add the others. It is on storage by then.

        What was typed into an empty cell of `AMENDABLE` stays, unless `cleared` says that the
        operator has emptied it. Returns the added rows by status, and how many others changed.
        """
        layout, updated = self.file.layout(columns), 0

        def merged(arrivals: _Arrivals) -> Iterator[Cells]:
            nonlocal updated
            for cells, row in self._matched(arrivals):
                if row is None:
                    yield cells
                    continue
                typed = [name for name in AMENDABLE if not row[name] and not cleared(row, name)]
                before = cells + [""] * (len(layout) - len(cells))
                (given,) = self._laid_out(layout, columns, [list(row.values())])
                after = [
                    new if name in row and name not in typed else old
                    for name, old, new in zip(layout, before, given, strict=True)
                ]
                updated += after != before
                yield after
            yield from self._laid_out(layout, columns, arrivals.rest())

        with _arrived(columns, rows) as arrivals:
            if arrivals or not self.file.heading:
                self.file.rewrite(layout, merged(arrivals))
        self._put_on_storage()
        return arrivals.added, updated


class _Arrivals:
    """Rows from a device. They wait in a file, since a log may be larger than memory."""

    def __init__(self, columns: Sequence[str], rows: Iterable[Cells], file: IO[bytes]) -> None:
        self.added: Counter[str] = Counter()
        self._file, self._columns, self._count = file, columns, 0
        self._places: dict[tuple[int, int], tuple[int, ...]] = {}
        self._taken: set[int] = set()
        place, numbers = 0, numbers_in(columns)
        for row in rows:
            key = numbers(row)
            self._places[key] = (*self._places.get(key, ()), place)
            place += file.write(msgspec.json.encode(row) + b"\n")
            self._count += 1

    def __len__(self) -> int:
        return self._count - len(self._taken)

    def take(self, sequence: str, replaces: str, time: str, device: str) -> Row | None:
        """The row for the same answer. Numbers begin again on each device, and do not suffice."""
        for place in self._places.get((_number(sequence), _number(replaces)), ()):
            self._file.seek(place)
            row = dict(zip(self._columns, msgspec.json.decode(self._file.readline()), strict=True))
            # A spreadsheet may have rewritten either the time or the id, and the other then tells.
            same_time, same_device = row["time"] == time, row["device"] == device
            if (same_time and (same_device or not DEVICE.fullmatch(device))) or (
                same_device and not TIME.fullmatch(time) and place not in self._taken
            ):
                self._taken.add(place)
                return row
        return None

    def rest(self) -> Iterator[Cells]:
        """Those that were not taken, which count as `added`."""
        place, status = self._file.seek(0), self._columns.index("status")
        for line in self._file:
            if place not in self._taken:
                row = msgspec.json.decode(line)
                self.added[row[status]] += 1
                yield row
            place += len(line)


@contextmanager
def _arrived(columns: Sequence[str], rows: Iterable[Cells]) -> Iterator[_Arrivals]:
    with tempfile.TemporaryFile() as file:
        yield _Arrivals(columns, rows, file)


def numbers_in(columns: Sequence[str]) -> Callable[[Cells], tuple[int, int]]:
    """Gives the `sequence` of a runtime's row, and the one that it `replaces`; 0 for none."""
    sequence = columns.index("sequence")
    replaces = itemgetter(columns.index("replaces")) if "replaces" in columns else lambda _: ""
    return lambda row: (int(row[sequence] or 0), int(replaces(row) or 0))


def _spellings(text: str) -> tuple[str, str]:
    return text.strip(), as_text(text).strip()


def _number(cell: str) -> int:
    """0 if there is none. A spreadsheet may have grouped its digits, or given it decimals."""
    if cell.isdecimal():
        return int(cell)
    found = WHOLE_NUMBER.fullmatch(cell)
    return int(re.sub(r"\D", "", found[1])) if found else 0
