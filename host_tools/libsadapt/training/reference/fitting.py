"""What a device measures drift against: the spectra of samples on the instrument as trained.

Everything here is about *roots*: the square root of a binned spectrum of unit mean. Shot noise is
about even in a root, and a change of gain stays a product.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from libsadapt.arrays import Floats, Indices
from libsadapt.training.channel_record import ChannelRecord
from libsadapt.training.components import strong_axes
from libsadapt.training.reference.drift_scores import DriftScores, fit_drift_scores
from libsadapt.training.training_set import TrainingSet

RANK = 48
BINS_PER_COMPONENT = 8
MOST_ROWS = 3000
HELD_OUT_EVERY = 5
MOST_HELD_OUT = 48
MOST_SHOTS = 64
POOLED_SHOTS = 16
LEVEL_SPREAD = 0.1
LEAST_TOLERANCE = 1e-4
LEAST_SAMPLE_MISFIT = 0.02


@dataclass(frozen=True, eq=False)
class Reference:
    """A low-rank Gaussian: root = mean + tolerance * (scores @ basis + misfit).

    Args:
        mean: [bins].
        tolerance: [bins] how far the mean root of an unseen sample strays outside the basis.
        basis: [rank, bins], orthonormal.
        spread: [rank] each score's standard deviation.
        sample_misfit: an unseen sample's mean squared misfit, less its noise. Drift is measured
            against this.
        channels: how each channel behaved.
        drift_scores: what tells of drift from a single shot.
    """

    mean: Floats
    tolerance: Floats
    basis: Floats
    spread: Floats
    sample_misfit: float
    channels: ChannelRecord
    drift_scores: DriftScores


def root(binned: Floats) -> Floats:
    """The roots of binned spectra [..., bins]."""
    light = np.maximum(binned, 0)
    level = light.mean(axis=-1, keepdims=True)
    return np.asarray(np.sqrt(light / np.where(level > 0, level, 1)), np.float32)


def fit_reference(data: TrainingSet, seed: int) -> Reference:
    """Measure the tolerance on held-out samples, then fit the basis to all, weighted by it."""
    rng = np.random.default_rng(seed)
    group = _groups(data)
    held = rng.permutation(np.unique(group))[::HELD_OUT_EVERY][:MOST_HELD_OUT]
    rows = rng.permutation(len(data))[:MOST_ROWS]
    roots = root(data.binned[rows])
    seen = roots[~np.isin(group[rows], held)]
    seen = seen if len(seen) else roots
    centre = seen.mean(axis=0)
    basis, _ = _components(seen - centre)

    # The halves of a sample share its misfit but not their noise, so their product is noise-free.
    halves = np.array([_half_means(data, np.flatnonzero(group == g)) for g in held]) - centre
    halves -= halves @ basis.T @ basis
    variance = gaussian_filter1d(np.square(halves.mean(axis=1)).mean(axis=0), 2)
    tolerance = np.maximum(np.sqrt(variance + np.median(variance)), LEAST_TOLERANCE)
    sample_misfit = float((halves[:, 0] * halves[:, 1] / tolerance**2).mean())

    mean = roots.mean(axis=0)
    basis, spread = _components((roots - mean) / tolerance)
    # Clipped lines change a root's overall level, so the last direction completes the mean's own.
    level = mean / tolerance
    level -= basis @ level @ basis
    size = max(float(np.linalg.norm(level)), LEAST_TOLERANCE)
    return Reference(
        mean=mean,
        tolerance=tolerance,
        basis=np.vstack([basis, level / size]),
        spread=np.maximum(np.append(spread, np.float32(LEVEL_SPREAD * size)), 1),
        sample_misfit=max(sample_misfit, LEAST_SAMPLE_MISFIT),
        channels=data.channels,
        drift_scores=fit_drift_scores(data, group, rng),
    )


def _groups(data: TrainingSet) -> Indices:
    """The samples; or, where most have one shot, runs of like shots, since a device averages."""
    if np.median(np.bincount(data.sample)) > 1:
        return data.sample
    place = np.argsort(np.lexsort((data.sample, data.label)))
    return place // int(np.clip(len(data) // (4 * HELD_OUT_EVERY), 1, POOLED_SHOTS))


def _half_means(data: TrainingSet, rows: Indices) -> tuple[Floats, Floats]:
    roots = root(data.binned[rows[:MOST_SHOTS]])
    return roots[::2].mean(axis=0), roots[min(1, len(roots) - 1) :: 2].mean(axis=0)


def _components(centred: Floats) -> tuple[Floats, Floats]:
    rows, bins = centred.shape
    rank = max(1, min(RANK, 3 * rows // 4, bins // BINS_PER_COMPONENT))
    basis = strong_axes(centred, rank)
    return basis, np.sqrt(np.square(centred @ basis.T).mean(axis=0))
