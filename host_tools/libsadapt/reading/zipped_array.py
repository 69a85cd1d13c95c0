"""A large array of an .npz, read in blocks. NumPy can only load one whole."""

import math
import os
import struct
import threading
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from zlib_ng import zlib_ng

from libsadapt.arrays import Array
from libsadapt.errors import InputError
from libsadapt.progress import progress
from libsadapt.reading.recording import as_input_error
from libsadapt.spectra import StoredRows
from libsadapt.spectra.stored import STRIP_BYTES, LazyRows, Unpacker, read_at

FORMAT = "an .npz file"
# A zip member's own header: 26 bytes, then the lengths of the two fields that precede its data.
LOCAL_HEADER = struct.Struct("<26xHH")
# A piece this small is still in the processor's cache when its checksum is taken.
PIECE_BYTES = 512 << 10


@dataclass(frozen=True)
class ZippedArray:
    """Where an array lies in its archive, and how it is laid out."""

    path: Path
    member: zipfile.ZipInfo
    shape: tuple[int, ...]
    fortran: bool
    dtype: np.dtype[Any]
    header_bytes: int

    @classmethod
    def find(cls, path: Path, key: str = "intensity") -> "ZippedArray":
        """Read the header of the array called `key`."""
        with zipfile.ZipFile(path) as archive, archive.open(f"{key}.npy") as file:
            old, npy = np.lib.format.read_magic(file) == (1, 0), np.lib.format
            header = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
            (shape, fortran, dtype), header_bytes = header(file), file.tell()
            member = archive.getinfo(f"{key}.npy")
        if dtype.hasobject:
            raise InputError(
                f"{path}: {key} holds Python objects, which are never unpickled. "
                "Save it as numbers, or as text with .astype(str)"
            )
        if header_bytes + math.prod(shape) * dtype.itemsize != member.file_size:
            raise InputError(f"{path}: is damaged: {key} does not have the size that it states")
        return cls(path, member, shape, fortran, dtype, header_bytes)

    def rows(self, *, transposed: bool) -> StoredRows:
        """A two-dimensional array or its transpose, left on disk."""
        shape = self.shape[::-1] if transposed else self.shape
        by_channel = self.fortran != transposed
        if by_channel or self.member.compress_type != zipfile.ZIP_STORED:
            return Unpacker().rows(shape, self.dtype, self._strips, by_channel)
        return LazyRows(shape, self.dtype, _CheckedRows(self, shape), contiguous=True)

    def _strips(self) -> Iterator[Array]:
        count, length = self.shape[::-1] if self.fortran else self.shape
        line_bytes = length * self.dtype.itemsize
        with (
            progress(f"Unpacking {self.path}", count) as advance,
            as_input_error(self.path, FORMAT),
            zipfile.ZipFile(self.path) as archive,
            archive.open(self.member) as file,
        ):
            file.read(self.header_bytes)
            while strip := file.read(max(1, STRIP_BYTES // line_bytes) * line_bytes):
                yield np.frombuffer(strip, self.dtype).reshape(-1, length)
                advance(len(strip) // line_bytes)


class _CheckedRows:
    """Uncompressed rows, read in place. The checksum is settled when the last row is read."""

    def __init__(self, array: ZippedArray, shape: tuple[int, ...]) -> None:
        self.shape = shape
        self._array = array
        self._path = array.path.resolve()
        self._row_bytes = shape[1] * array.dtype.itemsize
        self._piece = max(1, PIECE_BYTES // self._row_bytes)
        self._lock = threading.Lock()
        with self._path.open("rb") as file:
            file.seek(array.member.header_offset)
            file.seek(sum(LOCAL_HEADER.unpack(file.read(LOCAL_HEADER.size))), 1)
            self._checksum = zlib_ng.crc32(file.read(array.header_bytes))
            self._offset = file.tell()
        self._checked = 0

    def __call__(self, start: int, stop: int) -> Array:
        block = np.empty((stop - start, self.shape[1]), self._array.dtype)
        descriptor = os.open(self._path, os.O_RDONLY)
        try:
            with self._lock:
                for first in range(0, len(block), self._piece):
                    self._fill(descriptor, start + first, block[first : first + self._piece])
                if stop == self.shape[0]:
                    self._settle(descriptor)
        finally:
            os.close(descriptor)
        return block

    def _fill(self, descriptor: int, first: int, piece: Array) -> None:
        read_at(descriptor, self._offset + first * self._row_bytes, piece, self._array.path)
        if first <= self._checked < first + len(piece):
            self._checksum = zlib_ng.crc32(piece[self._checked - first :].data, self._checksum)
            self._checked = first + len(piece)

    def _settle(self, descriptor: int) -> None:
        skipped = np.empty((self._piece, self.shape[1]), self._array.dtype)
        while self._checked < self.shape[0]:
            self._fill(descriptor, self._checked, skipped[: self.shape[0] - self._checked])
        if self._checksum != self._array.member.CRC:
            raise InputError(f"{self._array.path}: is damaged: intensity fails its checksum")
