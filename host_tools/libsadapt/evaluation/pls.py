"""The baseline for contents: PLS for each analyte, with its components tuned by sample."""

import numpy as np

from libsadapt.arrays import Doubles, Flags, Indices
from libsadapt.training.by_sample import deal_folds, sample_weights
from libsadapt.training.composition.intervals import interval_factor
from libsadapt.training.composition.limits import shows_error

MOST_COMPONENTS = 20
FOLDS = 10


def pls(known: Doubles, target: Doubles, asked: Doubles) -> Doubles:
    """[asked, MOST_COMPONENTS] predictions with one component, two, and so on.

    It is scikit-learn's PLS, by the kernel algorithm of Dayal and MacGregor (1997), which reads
    the rows once. Tuning takes hundreds of fits.
    """
    centre = known.mean(axis=0)
    centred = known - centre
    products, left = centred.T @ centred, centred.T @ (target - target.mean())
    least = 1e-10 * np.linalg.norm(left)
    rotations, loadings, steps = np.zeros((3, MOST_COMPONENTS, known.shape[1]))
    for k in range(min(MOST_COMPONENTS, len(known) - 1, known.shape[1]) * bool(np.ptp(target))):
        if np.linalg.norm(left) <= least:
            break
        rotations[k] = left - (loadings @ left) @ rotations
        spread = products @ rotations[k]
        energy = rotations[k] @ spread
        slope = rotations[k] @ left / energy
        loadings[k], steps[k] = spread / energy, slope * rotations[k]
        left -= slope * spread
    return np.asarray(target.mean() + (asked - centre) @ steps.cumsum(axis=0).T).clip(0)


def pls_with_intervals(
    coordinates: Doubles, truth: Doubles, sample: Indices, trained: Flags, level: float, seed: int
) -> Doubles:
    """[3, N, K] contents, lows and highs. Intervals follow our rule, with one width each."""
    answers = np.full((3, *truth.shape), np.nan)
    for column, contents in enumerate(truth.T):
        rows = trained & np.isfinite(contents)
        known, target, samples = coordinates[rows], contents[rows], sample[rows]
        if len(np.unique(samples)) < 2:
            continue
        fold = deal_folds(samples, FOLDS, np.random.default_rng(seed))
        errors = np.empty((len(target), MOST_COMPONENTS))
        for held in (fold == each for each in np.unique(fold)):
            errors[held] = pls(known[~held], target[~held], known[held]) - target[held, None]
        best = int((sample_weights(samples) @ np.square(errors)).argmin())
        answers[0, :, column] = content = pls(known, target, coordinates)[:, best]
        if shows_error(target, samples):
            half = interval_factor(np.abs(errors[:, best]), samples, level)
            answers[1:, :, column] = np.maximum(content + np.array([[-half], [half]]), 0)
    return answers
