"""Tables that stay on disk. Reads are positioned, so nothing stays resident after them."""

import os
import tempfile
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from libsadapt.arrays import Array
from libsadapt.errors import InputError
from libsadapt.locations import cache_folder
from libsadapt.spectra import StoredRows

STRIP_BYTES = 16 << 20


def bounds(rows: slice, count: int) -> tuple[int, int]:
    """The first row of a slice, and the row after its last."""
    start, stop, step = rows.indices(count)
    if step != 1:
        raise ValueError("stored rows are read in runs; use Spectra.take")
    return start, max(start, stop)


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

    def keep(self, table: Array) -> StoredRows:
        """Move a table out of memory."""
        offset = self._file.tell()
        try:
            self._file.write(np.ascontiguousarray(table).data)
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"{self._folder}: cannot write a scratch file: {error.strerror}"
            ) from error
        return _SpooledRows(self, offset, table.shape, table.dtype)

    def fill(self, offset: int, into: Array) -> None:
        """Read back what was kept at `offset`."""
        read_at(self._file.fileno(), offset, into, self._folder)


@dataclass(frozen=True)
class _SpooledRows:
    spool: Spool
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __getitem__(self, rows: slice, /) -> Array:
        start, stop = bounds(rows, self.shape[0])
        block = np.empty((stop - start, self.shape[1]), self.dtype)
        self.spool.fill(self.offset + start * self.shape[1] * self.dtype.itemsize, block)
        return block


class StackedRows:
    """Tables of one width, one below the other."""

    def __init__(self, tables: Iterable[StoredRows]) -> None:
        self._tables = list(tables)
        self._starts = np.cumsum([0, *(table.shape[0] for table in self._tables)])
        self._dtype = np.result_type(*{table[0:0].dtype for table in self._tables})
        self.shape = (int(self._starts[-1]), self._tables[0].shape[1])

    def __getitem__(self, rows: slice, /) -> Array:
        start, stop = bounds(rows, self.shape[0])
        pieces = []
        while start < stop:
            which = int(np.searchsorted(self._starts, start, side="right")) - 1
            first, end = int(self._starts[which]), min(stop, int(self._starts[which + 1]))
            pieces.append(self._tables[which][start - first : end - first])
            start = end
        if len(pieces) == 1:
            return pieces[0].astype(self._dtype, copy=False)
        return np.concatenate([np.empty((0, self.shape[1]), self._dtype), *pieces])


class AbreastRows:
    """Tables of one height, side by side."""

    def __init__(self, tables: Iterable[StoredRows]) -> None:
        self._tables = list(tables)
        self.shape = (self._tables[0].shape[0], sum(table.shape[1] for table in self._tables))

    def __getitem__(self, rows: slice, /) -> Array:
        return np.concatenate([table[rows] for table in self._tables], axis=1)


class MirroredRows:
    """A table with its channels in reverse."""

    def __init__(self, table: StoredRows) -> None:
        self._table = table
        self.shape = table.shape

    def __getitem__(self, rows: slice, /) -> Array:
        return self._table[rows][:, ::-1]


@dataclass(frozen=True)
class UnpackedRows:
    """A table that can only be read from start to end, so is spooled when first needed.

    Args:
        shape: spectra by channels.
        dtype: the type of the values.
        strips: yields the table in order, as strips of whole spectra or of whole channels.
        by_channel: whether a strip is [some channels, all spectra].
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    strips: Callable[[], Iterable[Array]]
    by_channel: bool

    @cached_property
    def _table(self) -> StoredRows:
        spool = Spool()
        if self.by_channel:
            return AbreastRows(spool.keep(strip.T) for strip in self.strips())
        return StackedRows(map(spool.keep, self.strips()))

    def __getitem__(self, rows: slice, /) -> Array:
        start, stop = bounds(rows, self.shape[0])
        return self._table[rows] if start < stop else np.empty((0, self.shape[1]), self.dtype)
