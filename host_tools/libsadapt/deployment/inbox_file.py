"""Spectra in the inbox's format. docs/formats.md describes it."""

import struct
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from libsadapt.spectra import Spectra

HEADER = struct.Struct("<8s4I")
ORIGIN = struct.Struct("<I1020s")
FORMAT = 1
ONE_SPOT, HAS_ORIGIN, HAS_MARKS = 1, 2, 4
FILE_BYTES = 4 << 20
MOST_SHOTS = 100_000


def inbox_files(spectra: Spectra) -> Iterator[tuple[int, bytes]]:
    """Each file's number of spectra, and its content. A spot's shots stay together."""
    count = len(spectra)
    source = np.full(count, spectra.name) if spectra.source is None else spectra.source
    index = np.arange(count) if spectra.index is None else spectra.index
    shot = np.full(count, -1) if spectra.shot is None else spectra.shot
    begins = (source[1:] != source[:-1]) | (np.diff(index) != 1) | (shot[1:] == 0)
    begins |= (shot[1:] < 0) != (shot[:-1] < 0)
    lone_rows = min(MOST_SHOTS, max(1, FILE_BYTES // (4 * len(spectra.wavelength))))
    for start, stop in pairwise([0, *(np.flatnonzero(begins) + 1).tolist(), count]):
        size = MOST_SHOTS if shot[start] == 0 else lone_rows
        for first in range(start, stop, size):
            rows = spectra.rows(first, min(first + size, stop))
            flags = HAS_ORIGIN | (ONE_SPOT if shot[first] == 0 else 0)
            marks = b""
            if spectra.saturated is not None:
                flags, marks = flags | HAS_MARKS, spectra.saturated[first:][: len(rows)].tobytes()
            # The end of a path says more than its beginning.
            name = str(source[first]).encode(errors="backslashreplace")[4 - ORIGIN.size :]
            parts = [
                HEADER.pack(b"LIBSSHOT", FORMAT, flags, rows.shape[1], len(rows)),
                spectra.wavelength.astype("<f8").tobytes(),
                rows.astype("<f4").tobytes(),
                marks,
                ORIGIN.pack(index[first], name),
            ]
            yield len(rows), b"".join(parts)
