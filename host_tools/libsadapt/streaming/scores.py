"""Scoring answers against the labels and compositions that the harness kept back."""

import numpy as np

from libsadapt.arrays import Array, Floats, Names
from libsadapt.streaming.answers import Answers
from libsadapt.streaming.result import OxideScore


def mean_or_none(values: Array) -> float | None:
    """The mean, if there is anything to average."""
    return float(values.mean()) if len(values) else None


def accuracy(
    answers: Answers, truth: Names | None, classes: tuple[str, ...], rows: slice = slice(None)
) -> float | None:
    """The share named rightly among spectra of trained classes. No answer counts as wrong."""
    if truth is None or answers.label is None:
        return None
    return mean_or_none((answers.label[rows] == truth[rows])[np.isin(truth[rows], classes)])


def _rmse_and_coverage(
    answers: Answers, truth: Floats, k: int
) -> tuple[float | None, float | None]:
    assert answers.content is not None
    assert answers.low is not None
    assert answers.high is not None
    true, low, high = truth[:, k], answers.low[:, k], answers.high[:, k]
    error = (answers.content[:, k] - true).astype(np.float64)
    square = mean_or_none(error[np.isfinite(error)] ** 2)
    covered = ((low <= true) & (true <= high))[np.isfinite(true + low + high)]
    return None if square is None else square**0.5, mean_or_none(covered)


def oxide_scores(answers: Answers, frozen: Answers, truth: Floats | None) -> dict[str, OxideScore]:
    """Each oxide's error and coverage, adapted and frozen."""
    if truth is None:
        return {}
    return {
        oxide: OxideScore(
            *_rmse_and_coverage(answers, truth, k), *_rmse_and_coverage(frozen, truth, k)
        )
        for k, oxide in enumerate(answers.oxides)
    }
