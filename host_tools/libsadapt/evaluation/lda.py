"""The baseline for classes: PCA and then LDA, with the number of components tuned by sample."""

import numpy as np
from scipy.linalg import solve_triangular

from libsadapt.arrays import Doubles, Indices
from libsadapt.training.by_sample import deal_folds, sample_weights

COMPONENTS = np.array([1, 2, 3, 5, 7, 10, 15, 20, 30, 45, 70, 100, 140, 200])
FOLDS = 5
# Of a component's variance. Classes of one spectrum each have no scatter of their own.
LEAST_SCATTER = 1e-6


def lda(known: Doubles, label: Indices, asked: Doubles) -> Indices:
    """[asked, COMPONENTS] the class under each count of principal components.

    One Cholesky factor serves every count, since its first rows are the factor for the first
    components.
    """
    classes, of_class, counts = np.unique(label, return_inverse=True, return_counts=True)
    centre = known.mean(axis=0)
    variance, axes = (each[..., ::-1] for each in np.linalg.eigh(np.cov(known.T, ddof=0)))
    rank = int(np.count_nonzero(variance > 1e-12 * variance[0]))
    rank = min(rank, max(len(known) - len(classes), len(classes) - 1))
    if not rank:
        return np.full((len(asked), len(COMPONENTS)), classes[counts.argmax()])
    axes = axes[:, :rank] / np.sqrt(variance[:rank])
    scores = (known - centre) @ axes
    means = np.zeros((len(classes), rank))
    np.add.at(means, of_class, scores / counts[of_class, None])
    within = scores - means[of_class]
    scatter = within.T @ within / max(len(known) - len(classes), 1)
    factor = np.linalg.cholesky(scatter + LEAST_SCATTER * np.eye(rank))
    means, points = (
        solve_triangular(factor, each.T, lower=True) for each in (means, (asked - centre) @ axes)
    )
    named = [
        (points[:n].T @ means[:n] - np.square(means[:n]).sum(axis=0) / 2 + np.log(counts)).argmax(1)
        for n in COMPONENTS
    ]
    return np.asarray(classes[np.column_stack(named)])


def tuned_lda(
    known: Doubles, label: Indices, sample: Indices, asked: Doubles, seed: int
) -> Indices:
    """[asked] classes, with the count of components that names the most left-out samples."""
    fold = deal_folds(sample, FOLDS, np.random.default_rng(seed), label)
    right = np.zeros((len(known), len(COMPONENTS)))
    for held in (fold == each for each in np.unique(fold)):
        if np.count_nonzero(~held) > 1:
            right[held] = lda(known[~held], label[~held], known[held]) == label[held, None]
    scores = sample_weights(sample) @ right
    # Where several counts do equally well, the middle one is the safest.
    best = np.flatnonzero(np.isclose(scores, scores.max()))
    return lda(known, label, asked)[:, best[len(best) // 2]]
