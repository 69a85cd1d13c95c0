"""Scoring answers against the labels and compositions that the harness kept back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from libsadapt.arrays import Array, Flags, Floats, Names
from libsadapt.client.answers import Answers
from libsadapt.evaluation.stream.result import Batch, OxideScore


@dataclass
class Mean:
    """A running mean, which passes over NaN."""

    total: float = 0.0
    count: int = 0

    def add(self, values: Array | None) -> None:
        if values is not None:
            finite = values[np.isfinite(values)]
            self.total += float(finite.sum(dtype=np.float64))
            self.count += len(finite)

    def include(self, other: "Mean") -> None:
        self.total += other.total
        self.count += other.count

    @property
    def value(self) -> float | None:
        """None if there was nothing to average."""
        return self.total / self.count if self.count else None


def misfired(answers: Answers) -> Flags:
    """The shots that show too little of their sample to judge a model by, as training has it."""
    return ~np.isin(answers.status, ["ok", "saturated"])


def hits(answers: Answers, truth: Names | None, classes: Sequence[str]) -> Array | None:
    """For the spectra of trained classes, which were named rightly. No answer counts as wrong."""
    if truth is None or answers.label is None:
        return None
    right: Array = answers.label == truth
    return right[np.isin(truth, classes)]


class _OxideTally:
    def __init__(self) -> None:
        self._square, self._covered = Mean(), Mean()

    def add(self, answers: Answers, truth: Floats, k: int) -> None:
        assert answers.content is not None
        assert answers.low is not None
        assert answers.high is not None
        true, low, high = truth[:, k], answers.low[:, k], answers.high[:, k]
        self._square.add((answers.content[:, k] - true).astype(np.float64) ** 2)
        self._covered.add(((low <= true) & (true <= high))[np.isfinite(true + low + high)])

    def rmse_and_coverage(self) -> tuple[float | None, float | None]:
        square = self._square.value
        return None if square is None else square**0.5, self._covered.value


def oxide_scores(batches: Iterable[Batch], oxides: Sequence[str]) -> dict[str, OxideScore]:
    """Each oxide's error and coverage, adapted and frozen."""
    tallies = {oxide: (_OxideTally(), _OxideTally()) for oxide in oxides}
    for batch in batches:
        if batch.true_content is None:
            return {}
        for k, (adapted, frozen) in enumerate(tallies.values()):
            adapted.add(batch.answers, batch.true_content, k)
            frozen.add(batch.frozen, batch.true_content, k)
    return {
        oxide: OxideScore(*adapted.rmse_and_coverage(), *frozen.rmse_and_coverage())
        for oxide, (adapted, frozen) in tallies.items()
    }
