"""Feeding spectra to a runtime, and gathering its answers."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from libsadapt.arrays import Array, Flags, Floats, Indices, Names
from libsadapt.bundle import Bundle
from libsadapt.devices.protocol import Fields
from libsadapt.devices.session import Session, rows_in_frame
from libsadapt.errors import InputError
from libsadapt.spectra import Spectra
from libsadapt.spectra.axis import Resampler
from libsadapt.spectra.status import Status
from libsadapt.streaming.answers import Answers

FIXED_COLUMNS = 6
OXIDE_ROWS = 5
FEATURES = 100
FEATURE_SAMPLE = 1500
# One request is being answered while the next is being sent.
IN_FLIGHT = 2


class Feed:
    """The answers for some sets of spectra, filled in as they are sent.

    Args:
        bundle: the model.
        sets: the spectra, in order. Any that the model cannot take is refused here.
        per_spot: one answer for each spot, in place of each shot. None does as the model says.
        compare: also gather generation 0's answers, and a sample of the features.
    """

    def __init__(
        self, bundle: Bundle, sets: Sequence[Spectra], per_spot: bool | None, compare: bool = False
    ) -> None:
        for spectra in sets:
            if not len(spectra):
                raise InputError(f"{spectra.name}: holds no spectra")
            Resampler.covering(spectra.wavelength, bundle.wavelength, spectra.name)
        self.bundle, self.sets = bundle, sets
        self._per_spot = bundle.preparation.per_spot if per_spot is None else per_spot
        self._first_rows = [self._first_row_of_each_answer(spectra) for spectra in sets]
        self._offsets = np.cumsum([0, *map(len, self._first_rows)])
        self._width = FIXED_COLUMNS + OXIDE_ROWS * len(bundle.oxides)
        self._wanted = {"frozen": compare, "features": compare and bool(bundle.classes)}
        self._table = np.empty((len(self), self._width * (1 + compare)), np.float32)
        self._filled = 0
        self._axis_of: Spectra | None = None
        self.feature_stride = -(-len(self) // FEATURE_SAMPLE)
        self.features: list[Floats] = []
        self.decisions: list[Fields] = []

    def __len__(self) -> int:
        return int(self._offsets[-1])

    def _first_row_of_each_answer(self, spectra: Spectra) -> Indices:
        if not self._per_spot or spectra.shot is None:
            return np.arange(len(spectra))
        return np.union1d([0], np.flatnonzero(spectra.shot <= 0))

    def send(self, session: Session, count: int, advance: Callable[[int], None]) -> None:
        """Get the next `count` answers."""
        start, stop = self._filled, min(self._filled + count, len(self))
        for spectra, firsts, offset in zip(
            self.sets, self._first_rows, self._offsets, strict=False
        ):
            first, end = max(start - offset, 0), min(stop - offset, len(firsts))
            if first >= end:
                continue
            if self._axis_of is not spectra:
                session.set_axis(spectra.wavelength, spectra.name)
                self._axis_of = spectra
            borders = np.append(firsts[first : end + 1], len(spectra))[: end - first + 1]
            waiting = 0
            for rows, shots, fields in self._requests(spectra, borders):
                session.send_rows("answer", rows, shots, **fields, **self._wanted)
                waiting += 1
                if waiting == IN_FLIGHT:
                    advance(self._receive(session))
                    waiting -= 1
            for _ in range(waiting):
                advance(self._receive(session))

    def _requests(
        self, spectra: Spectra, borders: Indices
    ) -> Iterator[tuple[Floats, Indices | None, dict[str, Any]]]:
        as_spots = self._per_spot and spectra.shot is not None
        size = rows_in_frame(len(spectra.wavelength))
        ends = borders.tolist() if as_spots else [int(borders[0]), int(borders[-1])]
        for start, stop in pairwise(ends):
            for first, block in spectra.blocks(start, stop):
                for row in range(first, first + len(block), size):
                    rows = block[row - first : row - first + size]
                    shots = None if spectra.shot is None else spectra.shot[row : row + len(rows)]
                    more = row + len(rows) < stop
                    yield rows, shots, {"spot": True, "more": more} if as_spots else {}

    def _receive(self, session: Session) -> int:
        fields, data = session.receive()
        self.decisions += fields["decisions"]
        width = self._table.shape[1]
        rows = np.frombuffer(data, "<f4").reshape(-1, width + FEATURES * self._wanted["features"])
        self._table[self._filled : self._filled + len(rows)] = rows[:, :width]
        sampled = rows[-self._filled % self.feature_stride :: self.feature_stride, width:]
        if sampled.size:
            self.features.append(sampled.copy())
        self._filled += len(rows)
        return len(rows)

    def column(self, values: Callable[[Spectra], Array]) -> Array:
        """For each answer, what `values` gives for its row, or for its spot's first row."""
        pairs = zip(self.sets, self._first_rows, strict=True)
        return np.concatenate([values(spectra)[firsts] for spectra, firsts in pairs])

    @cached_property
    def _source(self) -> Names:
        def of(spectra: Spectra) -> Names:
            return np.full(len(spectra), spectra.name) if spectra.source is None else spectra.source

        first = of(self.sets[0])[0]
        if all((of(spectra) == first).all() for spectra in self.sets):
            return np.broadcast_to(first, len(self))
        return self.column(of)

    @cached_property
    def _index(self) -> Indices:
        return self.column(lambda s: np.arange(len(s)) if s.index is None else s.index)

    def locate(self, answer: int) -> tuple[Spectra, int]:
        """The set and the row that an answer is for."""
        which = int(np.searchsorted(self._offsets, answer, side="right")) - 1
        return self.sets[which], int(self._first_rows[which][answer - self._offsets[which]])

    def answers(self, *, frozen: bool = False) -> Answers:
        """All the answers, once they have been sent for."""
        table = self._table[:, self._width :] if frozen else self._table[:, : self._width]
        code, generation, label, confidence, novelty, novel = table[:, :FIXED_COLUMNS].T
        clipped = np.concatenate(list(map(_clipped, self.sets, self._first_rows)))
        code = np.where(clipped & (code == Status.OK), Status.SATURATED, code).astype(np.int64)
        fields: dict[str, Any] = {}
        if self.bundle.classes:
            names: Names = np.array([*self.bundle.classes, ""])
            fields |= {"label": names[label.astype(np.int64)], "confidence": confidence}
        if "density" in self.bundle.manifest:
            fields |= {"novelty": novelty, "novel": novel > 0}
        if self.bundle.oxides:
            values = np.split(table[:, FIXED_COLUMNS:], OXIDE_ROWS, axis=1)
            kinds = ("content", "low", "high", "model_spread", "data_spread")
            fields |= dict(zip(kinds, values, strict=True))
        return Answers(
            source=self._source,
            index=self._index,
            status=np.array([str(status) for status in Status])[code],
            generation=generation.astype(np.int64),
            oxides=self.bundle.oxides,
            **fields,
        )


def _clipped(spectra: Spectra, first_rows: Indices) -> Flags:
    """For each answer, whether the file says that any of its shots was saturated."""
    if spectra.saturated is None:
        return np.zeros(len(first_rows), bool)
    return np.logical_or.reduceat(spectra.saturated, first_rows)
