"""A list that grows on disk, so that a stream of any length fits in memory."""

import pickle
import tempfile
import weakref
from collections.abc import Iterator
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")


class Spool(Generic[Item]):
    """Items in a private file with no name, which goes when the spool does."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._end = 0

    def append(self, item: Item) -> None:
        self._file.seek(self._end)
        pickle.dump(item, self._file)
        self._end = self._file.tell()

    def __iter__(self) -> Iterator[Item]:
        position = 0
        while position < self._end:
            self._file.seek(position)
            item = pickle.load(self._file)
            position = self._file.tell()
            yield item

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, or another process, gets a plain list."""
        return list, (list(self),)
