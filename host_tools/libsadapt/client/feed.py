"""Feeding spectra to a runtime, and gathering its answers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from libsadapt.arrays import Array, Floats, Indices
from libsadapt.bundle import Bundle
from libsadapt.client.answer_rows import answers_from
from libsadapt.client.answers import Answers
from libsadapt.client.origins import FIELDS, origin_column
from libsadapt.client.protocol import Fields
from libsadapt.client.session import Session, rows_in_frame
from libsadapt.errors import InputError
from libsadapt.spectra import Spectra
from libsadapt.spectra.axis import Resampler
from libsadapt.spectra.stored import LazyRows

FEATURES = 100
# One request is being answered while the next is being sent.
IN_FLIGHT = 2


@dataclass(frozen=True, eq=False)
class Reply:
    """The runtime's word on a run of spectra. `frozen` and `features` come only if compared."""

    answers: Answers
    frozen: Answers | None
    features: Floats
    decisions: list[Fields]


class Feed:
    """Some sets of spectra, as one run of answers to be asked for.

    Args:
        bundle: the model.
        sets: the spectra, in order. Any that the model cannot take is refused here.
        per_spot: one answer for each spot, in place of each shot. None does as the model says.
        compare: also ask for generation 0's answers, and the features.
        explain: also ask for each answer's reasons.
    """

    def __init__(
        self,
        bundle: Bundle,
        sets: Sequence[Spectra],
        per_spot: bool | None,
        compare: bool = False,
        explain: bool = False,
    ) -> None:
        for spectra in sets:
            if not len(spectra):
                raise InputError(f"{spectra.name}: holds no spectra")
            Resampler.covering(spectra.wavelength, bundle.wavelength, spectra.name)
        self.bundle, self.sets = bundle, sets
        self._per_spot = bundle.preparation.per_spot if per_spot is None else per_spot
        self._borders = [self._rows_between_answers(spectra) for spectra in sets]
        self._offsets = np.cumsum([0, *(len(borders) - 1 for borders in self._borders)])
        self._wanted = {"frozen": compare, "features": compare and bool(bundle.classes)}
        self._wanted["explain"] = explain
        self._origins = [
            key
            for key, field in FIELDS.items()
            if key in ("source", "index") or any(getattr(s, field) is not None for s in sets)
        ]
        self._axis_of: Spectra | None = None

    def __len__(self) -> int:
        return int(self._offsets[-1])

    def _rows_between_answers(self, spectra: Spectra) -> Indices | range:
        if not self._per_spot or spectra.shot is None:
            return range(len(spectra) + 1)
        return np.union1d([0, len(spectra)], np.flatnonzero(spectra.shot <= 0))

    def _spans(self, run: range) -> Iterator[tuple[Spectra, Indices]]:
        """Each set that a run of answers is for, with the rows at which they begin and end."""
        first, last = np.searchsorted(self._offsets, (run[0], run[-1]), side="right") - 1
        for which in range(first, last + 1):
            offset = self._offsets[which]
            borders = self._borders[which][max(run.start - offset, 0) : run.stop - offset + 1]
            yield self.sets[which], np.asarray(borders)

    def column(self, run: range, values: Callable[[Spectra, Indices], Array]) -> Array:
        """For each answer, what `values` gives for its row, or for its spot's first row."""
        return np.concatenate([values(spectra, rows[:-1]) for spectra, rows in self._spans(run)])

    def locate(self, answer: int) -> tuple[Spectra, int]:
        """The set and the row that an answer is for."""
        spectra, borders = next(self._spans(range(answer, answer + 1)))
        return spectra, int(borders[0])

    def send(self, session: Session, run: range, advance: Callable[[int], None]) -> Reply:
        """Get a run of answers."""
        width = len(session.hello["row"])
        both = width * (1 + self._wanted["frozen"])
        columns = both + FEATURES * self._wanted["features"]
        replies, decisions, reasons = [], [], []
        for fields, data in self._exchange(session, run):
            replies.append(data)
            decisions += fields["decisions"]
            reasons += [each["text"] for each in fields.get("reasons", ())]
            advance(len(data) // (4 * columns))
        table = np.frombuffer(bytearray().join(replies), "<f4").reshape(len(run), columns)
        origin = {key: self.column(run, partial(origin_column, key=key)) for key in self._origins}
        if self._wanted["explain"]:
            origin["reasons"] = np.array(reasons)
        decode = partial(answers_from, self.bundle, session.hello, origin, self._per_spot)
        frozen = decode(table[:, width:both]) if both > width else None
        return Reply(decode(table[:, :width]), frozen, table[:, both:], decisions)

    def explain(self, session: Session, answer: int) -> Fields:
        """The reasons that the generation now in force gives for one answer's spectra."""
        spectra, (start, stop) = next(self._spans(range(answer, answer + 1)))
        session.set_axis(spectra.wavelength, spectra.name)
        self._axis_of = spectra
        stop = min(stop, start + rows_in_frame(len(spectra.wavelength)))
        shots = None if spectra.shot is None else spectra.shot[start:stop]
        session.send_rows("explain", spectra.rows(start, stop), shots)
        return session.receive()[0]

    def _exchange(self, session: Session, run: range) -> Iterator[tuple[Fields, bytes]]:
        for spectra, borders in self._spans(run):
            if self._axis_of is not spectra:
                session.set_axis(spectra.wavelength, spectra.name)
                self._axis_of = spectra
            waiting = 0
            for rows, shots, fields in self._requests(spectra, borders):
                session.send_rows("answer", rows, shots, **fields, **self._wanted)
                waiting += 1
                if waiting == IN_FLIGHT:
                    yield session.receive()
                    waiting -= 1
            for _ in range(waiting):
                yield session.receive()

    def _requests(
        self, spectra: Spectra, borders: Indices
    ) -> Iterator[tuple[Floats, Indices | None, dict[str, Any]]]:
        as_spots = self._per_spot and spectra.shot is not None
        size = rows_in_frame(len(spectra.wavelength))
        # Read a frame at a time, rows are still in the processor's cache when they are answered.
        direct = isinstance(spectra.intensity, LazyRows) and spectra.intensity.contiguous
        ends = borders.tolist() if as_spots else [int(borders[0]), int(borders[-1])]
        for start, stop in pairwise(ends):
            for first, block in spectra.blocks(start, stop, size if direct else None):
                for row in range(first, first + len(block), size):
                    rows = block[row - first : row - first + size]
                    sent = slice(row, row + len(rows))
                    fields: dict[str, Any] = {}
                    if as_spots:
                        fields |= {"spot": True, "more": sent.stop < stop}
                    if spectra.saturated is not None:
                        fields["saturated"] = spectra.saturated[sent].astype(int).tolist()
                    yield rows, None if spectra.shot is None else spectra.shot[sent], fields
