"""A list that grows on disk, so that a stream of any length fits in memory."""

import mmap
import pickle
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

from libsadapt.spectra.stored import Spool

Item = TypeVar("Item")
ALIGNMENT = 16


class StoredList(Generic[Item]):
    """Items in a scratch file that no other process can name, and that goes with the list.

    Their arrays come back read-only, and are read from the file only where they are looked at.
    """

    def __init__(self) -> None:
        self._spool = Spool()
        self._items: list[list[slice]] = []

    def append(self, item: Item) -> None:
        arrays: list[pickle.PickleBuffer] = []
        frame = pickle.dumps(item, protocol=5, buffer_callback=arrays.append)
        parts = [memoryview(frame), *(array.raw() for array in arrays)]
        padded = [piece for part in parts for piece in (part, bytes(-len(part) % ALIGNMENT))]
        starts = self._spool.write(*padded)[::2]
        self._items.append(
            [slice(at, at + len(part)) for at, part in zip(starts, parts, strict=True)]
        )

    def __iter__(self) -> Iterator[Item]:
        if not (items := self._items.copy()):
            return
        whole = memoryview(mapped := self._spool.mapped())
        for frame, *arrays in items:
            yield pickle.loads(whole[frame], buffers=[whole[array] for array in arrays])
            # What was looked at need not stay in memory. It is read again if it is wanted.
            mapped.madvise(mmap.MADV_DONTNEED)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, or another process, gets a plain list."""
        return list, (list(self),)
