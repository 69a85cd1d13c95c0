"""The baseline for contents: PLS for each analyte, with its components tuned by sample."""

import numpy as np

from libsadapt.arrays import Doubles, Flags, Indices
from libsadapt.training.by_sample import deal_folds, sample_weights
from libsadapt.training.composition.intervals import interval_factor
from libsadapt.training.composition.limits import shows_error

MOST_COMPONENTS = 20
FOLDS = 10


def pls(known: Doubles, targets: Doubles, asked: Doubles) -> Doubles:
    """[asked, K, MOST_COMPONENTS] predictions of each of K targets with one component, two, etc.

    It is scikit-learn's PLS of one target at a time, by the kernel algorithm of Dayal and
    MacGregor (1997), which reads the rows once. Tuning takes hundreds of fits.
    """
    centre, means = known.mean(axis=0), targets.mean(axis=0)
    centred = known - centre
    products, left = centred.T @ centred, (targets - means).T @ centred
    least = np.where(np.ptp(targets, axis=0), 1e-10 * np.linalg.norm(left, axis=1), np.inf)
    rotations, loadings, steps = np.zeros((3, len(left), MOST_COMPONENTS, known.shape[1]))
    for k in range(min(MOST_COMPONENTS, len(known) - 1, known.shape[1])):
        on = np.linalg.norm(left, axis=1) > least
        rotation = (left - (left[:, None] @ loadings.mT @ rotations)[:, 0])[on]
        spread = rotation @ products
        energy = np.vecdot(rotation, spread)[:, None]
        slope = np.vecdot(rotation, left[on])[:, None] / energy
        rotations[on, k], loadings[on, k], steps[on, k] = (
            rotation,
            spread / energy,
            slope * rotation,
        )
        left[on] -= slope * spread
    changes = np.tensordot(asked - centre, steps.cumsum(axis=1), (1, 2))
    return np.asarray(means[:, None] + changes).clip(0)


def pls_with_intervals(
    coordinates: Doubles, truth: Doubles, sample: Indices, trained: Flags, level: float, seed: int
) -> Doubles:
    """[3, N, K] contents, lows and highs. Intervals follow our rule, with one width each."""
    answers = np.full((3, *truth.shape), np.nan)
    # Analytes that are known in the same rows share their folds.
    patterns, pattern = np.unique(np.isfinite(truth).T & trained, axis=0, return_inverse=True)
    for number, rows in enumerate(patterns):
        columns = np.flatnonzero(pattern == number)
        known, targets, samples = coordinates[rows], truth[rows][:, columns], sample[rows]
        if len(np.unique(samples)) < 2:
            continue
        fold = deal_folds(samples, FOLDS, np.random.default_rng(seed))
        errors = np.empty((*targets.shape, MOST_COMPONENTS))
        for held in (fold == each for each in np.unique(fold)):
            errors[held] = pls(known[~held], targets[~held], known[held]) - targets[held, :, None]
        contents = pls(known, targets, coordinates)
        for k, column in enumerate(columns):
            best = int((sample_weights(samples) @ np.square(errors[:, k])).argmin())
            answers[0, :, column] = content = contents[:, k, best]
            if shows_error(targets[:, k], samples):
                half = interval_factor(np.abs(errors[:, k, best]), samples, level)
                answers[1:, :, column] = np.maximum(content + np.array([[-half], [half]]), 0)
    return answers
