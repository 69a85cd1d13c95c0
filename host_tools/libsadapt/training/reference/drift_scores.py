"""Telling from a single shot that the instrument has changed: Hotelling's T² on drift scores.

A score is the generalised least-squares estimate of one kind of drift. It reads that drift where
the training spectra vary least, so a change of material barely moves it.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.polynomial.legendre import legvander

from libsadapt.arrays import Doubles, Floats, Indices
from libsadapt.training.by_sample import deal_folds, thin
from libsadapt.training.components import strong_axes
from libsadapt.training.perturbation import on_another_instrument
from libsadapt.training.training_set import TrainingSet

RANK = 48
MOST_ROWS = 900
FOLDS = 3
# A score's unit is a drift that does no harm. In bins; in log light at the axis's ends; as the
# share of the light that is spread over three bins; and as a share of the mean light.
SHIFT, RESPONSE, BLUR, BACKGROUND = 0.05, 0.015, 0.06, 0.01
# The limit is this many deviations, or what all but a few held-out shots keep within.
LEAST_LIMIT, WITHIN_LIMIT = 5.0, 0.995
# In a prepared spectrum. Below it lies rounding.
LEAST_NOISE = 1e-6


@dataclass(frozen=True, eq=False)
class DriftScores:
    """A prepared spectrum has drifted if `weights @ prepared - centre` is longer than 1.

    Args:
        weights: [scores, bins].
        centre: [scores].
    """

    weights: Floats
    centre: Floats

    def __call__(self, prepared: Floats) -> Floats:
        """[N] that length."""
        return np.asarray(np.linalg.norm(prepared @ self.weights.T - self.centre, axis=1))


def fit_drift_scores(data: TrainingSet, group: Indices, rng: np.random.Generator) -> DriftScores:
    """Fit the scores to all groups of shots, and their limit to held-out ones."""
    rows = thin(group, MOST_ROWS, rng)
    data, group = data.take(rows), group[rows]
    prepared, effects = data.prepared(), _effects(data)
    fold = deal_folds(group, FOLDS, rng, data.label)
    held_out = np.zeros((len(data), len(effects)))
    for each in np.unique(fold) if fold.any() else ():
        seen, held = prepared[fold != each], fold == each
        held_out[held] = (prepared[held] - seen.mean(axis=0)) @ _estimator(seen, effects).T

    # Few groups show too little of their spread, and in too few directions.
    covariance = held_out.T @ held_out / len(held_out)
    doubt = len(effects) / len(np.unique(group))
    covariance += np.diag(1 + doubt * covariance.diagonal())
    whiten = np.linalg.inv(np.linalg.cholesky(covariance))
    limit = np.quantile(np.linalg.norm(held_out @ whiten.T, axis=1), WITHIN_LIMIT)
    weights = (whiten @ _estimator(prepared, effects) / max(limit, LEAST_LIMIT)).astype(np.float32)
    return DriftScores(weights, weights @ prepared.mean(axis=0))


def _effects(data: TrainingSet) -> Floats:
    """[scores, bins] what a unit of each drift does to the mean prepared spectrum."""
    light = torch.from_numpy(data.binned[:: 1 + len(data) // 100])
    nm = data.front_end.bin_wavelength
    _, tilt, bow = torch.from_numpy(legvander(np.interp(nm, nm[[0, -1]], (-1, 1)), 2).T).float()

    def drifted(sign: int) -> Floats:
        copies = (
            on_another_instrument(light, shift=sign * SHIFT),
            on_another_instrument(light, shift=sign * SHIFT * tilt),
            on_another_instrument(light, gain=1 + sign * RESPONSE * tilt),
            on_another_instrument(light, gain=1 + sign * RESPONSE * bow),
            on_another_instrument(light, blur=sign * BLUR),
            on_another_instrument(light, background=sign * BACKGROUND),
        )
        return np.array([data.front_end.prepare(each.numpy()).mean(axis=0) for each in copies])

    return (drifted(1) - drifted(-1)) / 2


def _estimator(prepared: Floats, effects: Floats) -> Doubles:
    """[scores, bins], for a covariance of a few principal axes and each bin's own noise."""
    centred = prepared - prepared.mean(axis=0)
    axes = strong_axes(centred, max(1, min(RANK, len(centred) // 2, centred.shape[1] // 8)))
    scores = centred @ axes.T
    variance = np.square(centred - scores @ axes).mean(axis=0, dtype=np.float64)
    variance += np.median(variance) + LEAST_NOISE**2
    loadings = axes * scores.std(axis=0)[:, None]
    # The drifts and the materials' scores are solved for together. Only the scores have a prior.
    design = np.vstack([effects, loadings]) / np.sqrt(variance)
    prior = np.r_[np.full(len(effects), 1e-6), np.ones(len(loadings))]
    solved = np.linalg.solve(design @ design.T + np.diag(prior), design)
    return np.asarray(solved[: len(effects)] / np.sqrt(variance))
