"""UMAP's loss (McInnes, Healy and Melville, 2018), for a parametric encoder."""

import torch
from torch import Tensor

# The similarity 1 / (1 + A d^2B), as umap-learn fits it for its default min_dist of 0.1.
A = 1.577
B = 0.895
NEGATIVES = 5
# Keeps the gradient finite between points that coincide.
SOFTENING = 1e-3


def umap_loss(heads: Tensor, tails: Tensor) -> Tensor:
    """Draw the two ends of each edge together, and push each head from five other edges' tails.

    Args:
        heads: [n, features], one end of n edges that were drawn in proportion to their weights.
        tails: their other ends.

    Example:
        >>> points = torch.arange(8.0)[:, None]
        >>> bool(umap_loss(points, points) < umap_loss(points, points.flip(0)))
        True
    """

    def odds_against(others: Tensor) -> Tensor:
        return A * ((heads - others).square().sum(dim=-1) + SOFTENING) ** B

    strangers = torch.stack([tails.roll(step + 1, dims=0) for step in range(NEGATIVES)])
    attraction = odds_against(tails).log1p()
    repulsion = odds_against(strangers).reciprocal().log1p().sum(dim=0)
    return (attraction + repulsion).mean()
