"""Principal components, at a cost that does not grow with the training set."""

import torch
from torch import Tensor

from libsadapt.arrays import Indices

MOST_ROWS = 4000
OVERSAMPLING = 10


def some(rows: Indices, most: int = MOST_ROWS) -> Indices:
    """At most that many of the rows, at random."""
    return rows.take(torch.randperm(len(rows))[:most].numpy())


def leading_directions(centred: Tensor, count: int) -> Tensor:
    """The rows' leading orthonormal directions, [columns, count], or as many as there can be."""
    rank = min(count + OVERSAMPLING, *centred.shape)
    directions: Tensor = torch.svd_lowrank(centred, rank, niter=2)[2]
    return directions[:, :count]
