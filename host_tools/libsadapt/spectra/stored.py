"""Tables that stay on disk. Reads are positioned, so nothing stays resident after them."""

import mmap
import os
import tempfile
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import accumulate
from typing import Any

import numpy as np

from libsadapt.arrays import Array, Indices
from libsadapt.errors import InputError
from libsadapt.locations import cache_folder
from libsadapt.spectra.spectra import StoredRows

STRIP_BYTES = 16 << 20
# Yields a table in order, as strips of whole spectra or of whole channels.
Strips = Callable[[], Iterable[Array]]


@dataclass(frozen=True)
class LazyRows:
    """A table whose rows `fetch(start, stop)` gives when they are asked for.

    It is `contiguous` if they lie end to end in one file, so that a few at a time cost no more.
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    fetch: Callable[[int, int], Array]
    contiguous: bool = False

    def __getitem__(self, rows: slice, /) -> Array:
        start, stop, step = rows.indices(self.shape[0])
        if step != 1:
            raise ValueError("stored rows are read in runs; use Spectra.take")
        if start >= stop:
            return np.empty((0, self.shape[1]), self.dtype)
        return self.fetch(start, stop).astype(self.dtype, copy=False)


def read_at(descriptor: int, offset: int, into: Array, name: object) -> None:
    """Fill a contiguous array from a file."""
    rest = into.reshape(-1).view(np.uint8)
    while len(rest):
        if not (count := os.preadv(descriptor, [rest.data], offset)):
            raise InputError(f"{name}: is cut short")
        rest, offset = rest[count:], offset + count


class Spool:
    """A nameless scratch file. It is kept in the cache folder, since /tmp is often memory."""

    def __init__(self) -> None:
        self._folder = cache_folder()
        self._folder.mkdir(parents=True, exist_ok=True)
        self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def write(self, *pieces: bytes | memoryview) -> list[int]:
        """Add some bytes, and give the place of each piece."""
        places = list(accumulate((memoryview(p).nbytes for p in pieces), initial=self._file.tell()))
        try:
            self._file.writelines(pieces)
            self._file.flush()
        except OSError as error:
            raise InputError(f"{self._folder}: cannot write to it: {error.strerror}") from error
        return places[:-1]

    def mapped(self) -> mmap.mmap:
        """All that has been written, read-only."""
        return mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)

    def keep(self, table: Array) -> StoredRows:
        """Move a table out of memory."""
        (offset,), (_, width), dtype = (
            self.write(np.ascontiguousarray(table).data),
            table.shape,
            table.dtype,
        )

        def fetch(start: int, stop: int) -> Array:
            block, first = np.empty((stop - start, width), dtype), start * width * dtype.itemsize
            read_at(self._file.fileno(), offset + first, block, self._folder)
            return block

        return LazyRows(table.shape, dtype, fetch)


def end_to_end(tables: Sequence[StoredRows]) -> StoredRows:
    """Tables of one width, one below the other."""
    starts = np.cumsum([0, *(table.shape[0] for table in tables)])
    shape = int(starts[-1]), tables[0].shape[1]
    return LazyRows(shape, _common_type(tables), partial(_end_to_end, tables, starts))


def _end_to_end(tables: Sequence[StoredRows], starts: Indices, start: int, stop: int) -> Array:
    first, last = np.searchsorted(starts, [start, stop - 1], side="right") - 1
    spans = ((tables[k], int(starts[k])) for k in range(first, last + 1))
    pieces = [table[max(0, start - top) : stop - top] for table, top in spans]
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def side_by_side(tables: Sequence[StoredRows], step: int = 1) -> StoredRows:
    """Tables of one height, side by side. A `step` of -1 turns their channels round."""
    shape = tables[0].shape[0], sum(table.shape[1] for table in tables)
    return LazyRows(shape, _common_type(tables), partial(_side_by_side, tables, step))


def _side_by_side(tables: Sequence[StoredRows], step: int, start: int, stop: int) -> Array:
    return np.concatenate([table[start:stop] for table in tables], axis=1)[:, ::step]


def _common_type(tables: Sequence[StoredRows]) -> np.dtype[Any]:
    return np.result_type(*{table[0:0].dtype for table in tables})


class Unpacker:
    """Spools tables that can only be read from start to end, one at a time, when first needed."""

    def __init__(self) -> None:
        self._spooled = lru_cache(maxsize=1)(_spooled)

    def rows(
        self, shape: tuple[int, ...], dtype: np.dtype[Any], strips: Strips, by_channel: bool
    ) -> StoredRows:
        """A table of [spectra, channels]. A strip `by_channel` is [some channels, all spectra]."""
        return LazyRows(shape, dtype, lambda a, z: self._spooled(strips, by_channel)[a:z])


def _spooled(strips: Strips, by_channel: bool) -> StoredRows:
    spool = Spool()
    tables = [spool.keep(strip.T if by_channel else strip) for strip in strips()]
    return side_by_side(tables) if by_channel else end_to_end(tables)
