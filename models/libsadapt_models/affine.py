"""Linear layers whose weights were solved for, and are not trained."""

import torch
from torch import Tensor, nn


def affine(weight: Tensor, bias: Tensor | None = None) -> nn.Linear:
    """A float32 layer with this [outputs, inputs] weight.

    Example:
        >>> affine(2 * torch.eye(2), torch.ones(2))(torch.tensor([[1.0, 2.0]])).tolist()
        [[3.0, 5.0]]
    """
    layer = nn.Linear(weight.shape[1], len(weight), bias=bias is not None, device="meta")
    layer.weight = nn.Parameter(weight.float().contiguous().clone(), requires_grad=False)
    if bias is not None:
        layer.bias = nn.Parameter(bias.float().clone(), requires_grad=False)
    return layer


def whitening(rows: Tensor, floor: float = 1e-6) -> nn.Linear:
    """The layer that gives `rows` zero mean and unit covariance.

    Args:
        rows: [N, D].
        floor: the share of the mean variance that is added to every direction's.
    """
    rows = rows.double()
    mean = rows.mean(0)
    variance, axes = torch.linalg.eigh((rows - mean).T @ (rows - mean) / len(rows))
    least = floor * variance.mean() + 1e-8 * rows.square().mean() + 1e-20
    weight = (axes / (variance.clamp(min=0) + least).sqrt()).T
    return affine(weight, -weight @ mean)
