"""Five linear classifiers, each with its setting and its scaling chosen by inner folds."""

import warnings
from collections.abc import Callable, Iterator

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LogisticRegression

from libsadapt.arrays import Doubles, Floats, Indices
from libsadapt.training.by_sample import deal_folds

FOLDS = 5
MOST_AXES = 400
COMPONENTS = (2, 3, 5, 7, 10, 15, 20, 30, 45, 70, 100, 150)
LATENT_VARIABLES = (2, 3, 4, 6, 8, 10, 12, 15, 20, 25, 30)
# As shares of the total variance.
PENALTIES = np.logspace(0, -6, 13)

# From the principal scores of known rows, their labels from 0, and the scores of other rows, to
# the classes' scores for those rows under each setting, the simplest first.
Peer = Callable[[Doubles, Indices, Doubles], Iterator[Doubles]]


def _within(known: Doubles, label: Indices) -> tuple[Doubles, Doubles]:
    means = np.array([known[label == each].mean(axis=0) for each in range(label.max() + 1)])
    apart = known - means[label]
    return means, apart.T @ apart / len(known)


def _discriminant(means: Doubles, scatter: Doubles, label: Indices, asked: Doubles) -> Doubles:
    weights = np.linalg.solve(scatter, means.T)
    return np.asarray(asked @ weights - (means.T * weights).sum(0) / 2 + np.log(np.bincount(label)))


def _pca_lda(known: Doubles, label: Indices, asked: Doubles) -> Iterator[Doubles]:
    means, scatter = _within(known, label)
    scatter += 1e-9 * np.eye(len(scatter))
    for count in COMPONENTS:
        n = min(count, len(known) - len(means))
        yield _discriminant(means[:, :n], scatter[:n, :n], label, asked[:, :n])


def _shrinkage_lda(known: Doubles, label: Indices, asked: Doubles) -> Iterator[Doubles]:
    means, scatter = _within(known, label)
    for penalty in PENALTIES:
        yield _discriminant(means, scatter + penalty * np.eye(len(scatter)), label, asked)


def _ridge(known: Doubles, label: Indices, asked: Doubles) -> Iterator[Doubles]:
    targets = np.eye(label.max() + 1)[label]
    for penalty in PENALTIES:
        weights = known.T @ targets / len(known) / (known.var(axis=0)[:, None] + penalty)
        yield asked @ weights + targets.mean(axis=0)


def _logistic(known: Doubles, label: Indices, asked: Doubles) -> Iterator[Doubles]:
    model = LogisticRegression(warm_start=True, tol=1e-5)
    for penalty in PENALTIES[2::2]:
        model.set_params(C=1 / (penalty * len(known)))
        yield model.fit(known, label).predict_proba(asked)


def _pls_da(known: Doubles, label: Indices, asked: Doubles) -> Iterator[Doubles]:
    targets = np.eye(label.max() + 1)[label]
    model = PLSRegression(min(LATENT_VARIABLES[-1], known.shape[1]), scale=False, max_iter=30)
    scores = model.fit(known, targets).transform(asked)
    for n in LATENT_VARIABLES:
        yield scores[:, :n] @ model.y_loadings_[:, :n].T + targets.mean(axis=0)


PEERS: dict[str, Peer] = {
    "PCA + LDA": _pca_lda,
    "shrinkage LDA": _shrinkage_lda,
    "ridge": _ridge,
    "logistic": _logistic,
    "PLS-DA": _pls_da,
}


def _principal_scores(known: Floats, asked: Floats, autoscale: bool) -> tuple[Doubles, Doubles]:
    """With a total variance of 1."""
    centre, spread = known.mean(axis=0), known.std(axis=0)
    scale = spread + 1e-3 * spread.mean() if autoscale else 1
    rows, others = (((each - centre) / scale).astype(np.float64) for each in (known, asked))
    energy, vectors = np.linalg.eigh(rows @ rows.T)
    kept = np.flatnonzero(energy > 1e-10 * energy[-1])[::-1][:MOST_AXES]
    axes = rows.T @ (vectors[:, kept] / np.sqrt(energy[kept] * energy.sum() / len(rows)))
    return rows @ axes, others @ axes


def _every_answer(known: Floats, label: Indices, asked: Floats) -> dict[str, Indices]:
    """Each peer's [settings, asked] classes."""
    classes, label = np.unique(label, return_inverse=True)
    views = [_principal_scores(known, asked, autoscale) for autoscale in (False, True)]
    with warnings.catch_warnings(action="ignore"):
        return {
            name: classes[[each.argmax(1) for a, b in views for each in peer(a, label, b)]]
            for name, peer in PEERS.items()
        }


def tuned_answers(
    known: Floats, label: Indices, sample: Indices, asked: Floats
) -> dict[str, Indices]:
    """Each peer's classes for `asked`, under the setting that names most left-out spectra."""
    fold = deal_folds(sample, FOLDS, np.random.default_rng(0), label)
    inner = [
        (_every_answer(known[~held], label[~held], known[held]), label[held])
        for held in fold == np.unique(fold)[:, None]
    ]
    tuned = {}
    for name, answers in _every_answer(known, label, asked).items():
        right = np.sum([(said[name] == truth).sum(axis=1) for said, truth in inner], axis=0)
        best = np.flatnonzero(right == right.max())
        tuned[name] = answers[best[len(best) // 2]]
    return tuned
