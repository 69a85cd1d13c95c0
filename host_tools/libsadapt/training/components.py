"""Principal components, at a cost that does not grow with the training set."""

import numpy as np
import torch
from scipy.linalg import qr, svd

from libsadapt.arrays import Floats, Indices

MOST_ROWS = 4000
SPARE_AXES, POWER_STEPS = 10, 2


def some(rows: Indices, most: int = MOST_ROWS) -> Indices:
    """At most that many of the rows, at random."""
    return rows.take(torch.randperm(len(rows))[:most].numpy())


def principal_axes(rows: Floats, most: int) -> Floats:
    """[at most `most`, bins] orthonormal directions that hold the most of the rows' energy."""
    # As `torch.svd_lowrank` (Halko et al., 2011), but NumPy is quicker at these narrow products.
    wide = rows if len(rows) < rows.shape[1] else rows.T
    tried = min(most + SPARE_AXES, *rows.shape)
    short = torch.randn(len(wide), tried, generator=torch.Generator().manual_seed(0)).numpy()
    for step in range(1 + POWER_STEPS):
        long = _orthonormal(((_orthonormal(short) if step else short).T @ wide).T)
        short = wide @ long
    left, _, right = torch.linalg.svd(torch.from_numpy(short), full_matrices=False)
    return np.ascontiguousarray(right[:most].numpy() @ long.T if wide is rows else left.T[:most])


def _orthonormal(columns: Floats) -> Floats:
    return np.asarray(torch.linalg.qr(torch.from_numpy(columns)).Q)


def strong_axes(rows: Floats, most: int) -> Floats:
    """As `principal_axes`, but float32 blurs those that are some 25 times weaker than the first.

    The reference's tolerances need that. With every faint direction in its basis they halve, and
    a device then takes a deepening crater for a drift of the instrument.
    """
    tall = rows if len(rows) >= rows.shape[1] else rows.T
    sketch = np.random.RandomState(0).normal(size=(tall.shape[1], most + SPARE_AXES))
    sketch = sketch.astype(rows.dtype)
    for _ in range(POWER_STEPS):
        sketch = tall.T @ (tall @ sketch)
    span = qr(tall @ sketch, mode="economic")[0]
    left, _, right = svd(span.T @ tall, full_matrices=False)
    return np.asarray(right if tall is rows else (span @ left).T, rows.dtype)[:most]
