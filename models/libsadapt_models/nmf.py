"""Projection onto a non-negative basis (Kontolati et al. 2021, section 2.2)."""

import torch
from torch import Tensor, nn

from libsadapt_models.affine import affine


class NmfProjection(nn.Module):
    """Non-negative least squares in a fixed number of steps: [N, bins] to [N, rank] scores.

    It is the modulus iteration: with scores |u| + u and multipliers in proportion to |u| - u,
    the conditions for the optimum become a contraction in u. Its rate goes with the square root
    of the basis's condition number, where projected gradient's goes with the number itself.

    Args:
        basis: [rank, bins], with rows of unit length.
        stiffness: the multipliers' scale. Every positive value has the same limit.
        steps: how many steps follow the unconstrained solution.

    Example:
        >>> basis = torch.tensor([[1.0, 0.0], [0.6, 0.8]])
        >>> NmfProjection(basis)(torch.tensor([[0.0, 5.0]])).round(decimals=3).abs().tolist()
        [[0.0, 4.0]]
    """

    def __init__(self, basis: Tensor, stiffness: float = 0.3, steps: int = 16) -> None:
        super().__init__()
        self.steps = steps
        gram = basis.double() @ basis.double().T
        identity = torch.eye(len(gram), dtype=gram.dtype)
        inverse = torch.linalg.inv(stiffness * identity + gram)
        self.overlap = affine(basis)
        self.start = affine(torch.linalg.inv(gram + 1e-4 * identity))
        self.pull = affine(2 * inverse)
        self.reflect = affine(inverse @ (stiffness * identity - gram))

    @property
    def basis(self) -> Tensor:
        """[rank, bins]. Scores times this are the inverse transform."""
        return self.overlap.weight

    def forward(self, spectra: Tensor) -> Tensor:
        overlap = self.overlap(spectra)
        doubled, pull = self.start(overlap), self.pull(overlap)
        for _ in range(self.steps):
            doubled = self.reflect(doubled.abs()) + pull
        return torch.relu(doubled)
