"""Scoring the classifier on samples that it never saw."""

from typing import TypedDict

import numpy as np

from libsadapt.arrays import Flags, Floats, Indices
from libsadapt.training.training_set import TrainingSet

FOLDS = 4
# More folds are not run once so many samples have been left out.
ENOUGH_SAMPLES = 250
# On fewer, the 95% interval of an accuracy can be wider than 40 points.
FEWEST_SCORED_SAMPLES = 20
Z_95 = 1.96


class Validation(TypedDict):
    """Scores on left-out samples. A share is None if too few could be left out to give it meaning.

    Attributes:
        accuracy: the share of the left-out spectra that were named right.
        low: the lower end of its 95% interval.
        high: the upper end.
        confidence: their mean confidence.
        spectra: how many they are.
        samples: of how many samples.
        folds: 1 for one held-out set, and more for a cross-validation.
        recall: each class's own accuracy.
        confusion: counts of spectra, with a row for each true class and a column for each answer.
        class_samples: each class's samples in the whole set.
    """

    accuracy: float | None
    low: float | None
    high: float | None
    confidence: float | None
    spectra: int
    samples: int
    folds: int
    recall: list[float | None]
    confusion: list[list[int]]
    class_samples: list[int]


def _classes_of_samples(label: Indices, sample: Indices) -> Flags:
    """[samples, classes]. A sample may have shots of several."""
    has = np.zeros((sample.max() + 1, label.max() + 1), bool)
    has[sample[label >= 0], label[label >= 0]] = True
    return has


def folds(label: Indices, sample: Indices, rng: np.random.Generator) -> list[Flags]:
    """The rows that each fold leaves out: whole samples, and never a class's last one."""
    has = _classes_of_samples(label, sample)
    trained = np.tile(has.sum(axis=0), (FOLDS, 1))
    fold_of = np.full(len(has), -1)
    for candidate in rng.permutation(np.flatnonzero(has.any(axis=1))):
        fewest = trained[:, has[candidate]].min(axis=1)
        fold = np.lexsort((trained.sum(axis=1), fewest))[-1]
        if fewest[fold] > 1:
            fold_of[candidate] = fold
            trained[fold] -= has[candidate]
    used, sizes = np.unique(fold_of[fold_of >= 0], return_counts=True)
    return [fold_of[sample] == fold for fold in used[sizes.cumsum() - sizes < ENOUGH_SAMPLES]]


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share of `count` independent trials."""
    pull = Z_95**2 / count
    reach = (pull * share * (1 - share) + pull**2 / 4) ** 0.5
    low, high = ((share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    return max(0.0, low), min(1.0, high)


def validate(probabilities: Floats, rows: Indices, data: TrainingSet, folds: int) -> Validation:
    """The scores of these left-out rows. The interval counts samples, whose shots err together."""
    confusion = np.zeros((len(data.classes), len(data.classes)), np.int64)
    np.add.at(confusion, (data.label[rows], probabilities.argmax(axis=1)), 1)
    samples = len(np.unique(data.sample[rows]))
    accuracy = low = high = confidence = None
    if enough := samples >= FEWEST_SCORED_SAMPLES:
        accuracy = float(confusion.trace() / len(rows))
        low, high = wilson_interval(accuracy, samples)
        confidence = float(probabilities.max(axis=1).mean())
    return Validation(
        accuracy=accuracy,
        low=low,
        high=high,
        confidence=confidence,
        spectra=len(rows),
        samples=samples,
        folds=folds,
        recall=[
            float(row[k] / row.sum()) if enough and row.any() else None
            for k, row in enumerate(confusion)
        ],
        confusion=confusion.tolist(),
        class_samples=_classes_of_samples(data.label, data.sample).sum(axis=0).tolist(),
    )
