"""Principal components, at a cost that does not grow with the training set."""

import torch

from libsadapt.arrays import Floats, Indices

MOST_ROWS = 4000
SPARE_AXES, POWER_STEPS = 10, 2


def some(rows: Indices, most: int = MOST_ROWS) -> Indices:
    """At most that many of the rows, at random."""
    return rows.take(torch.randperm(len(rows))[:most].numpy())


def principal_axes(rows: Floats, most: int) -> Floats:
    """[at most `most`, bins] orthonormal directions that hold the most of the rows' energy."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        tried = min(most + SPARE_AXES, *rows.shape)
        axes = torch.svd_lowrank(torch.from_numpy(rows), tried, POWER_STEPS)[2]
    return axes.T[:most].contiguous().numpy()
