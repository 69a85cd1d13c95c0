"""The default composition model: bootstrapped kernel ridge, as a network with radial units."""

import torch
from torch import Tensor, nn

from libsadapt_models.affine import affine

WHOLE = 100.0


class RadialUnits(nn.Module):
    """Scores [N, D], followed by exp(-distance² / width) to each of `centres` [M, D].

    Example:
        >>> RadialUnits(torch.tensor([[2.0, 1.0]]), 4.0)(torch.tensor([[2.0, 1.0]])).tolist()
        [[2.0, 1.0, 1.0]]
    """

    def __init__(self, centres: Tensor, width: float) -> None:
        super().__init__()
        self.near = affine(2 * centres / width, -centres.square().sum(1) / width)
        self.far = affine(torch.full((1, centres.shape[1]), 1 / width))

    def forward(self, scores: Tensor) -> Tensor:
        return torch.cat([scores, (self.near(scores) - self.far(scores * scores)).exp()], 1)


class Closure(nn.Module):
    """From the square roots of K contents and their remainder to the contents, along the last axis.

    Args:
        parts: [K] which analytes are wt.% of one whole. They never add up to more than 100.
        exact: scale the parts and the remainder to 100, whether they fall short of it or pass it.

    Example:
        >>> Closure(torch.tensor([True, False]), True)(torch.tensor([[3.0, 20.0, 1.0]])).round()
        tensor([[ 90., 400.]])
    """

    parts: Tensor
    others: Tensor

    def __init__(self, parts: Tensor, exact: bool) -> None:
        super().__init__()
        self.least = 1e-12 if exact else 1.0
        # A hair over, so that rounding never lifts the sum past the whole.
        shares = torch.cat([parts.float(), torch.tensor([float(exact)])]) * (1 + 2e-6) / WHOLE
        self.total = affine(shares[None])
        self.register_buffer("parts", parts.float())
        self.register_buffer("others", 1 - parts.float())

    def forward(self, roots: Tensor) -> Tensor:
        roots = torch.relu(roots)
        contents = roots * roots
        total = self.total(contents).clamp(min=self.least)
        closed: Tensor = contents[..., : len(self.parts)] / (total * self.parts + self.others)
        return closed


class RadialEnsemble(nn.Module):
    """Models that share their hidden units: [N, D] to contents [N, members, K].

    Args:
        units: the hidden layer.
        weight: [members, K + 1, units] from those to the roots of the contents and the remainder.
        bias: [members, K + 1].
        closure: from roots to contents.
    """

    def __init__(self, units: nn.Module, weight: Tensor, bias: Tensor, closure: Closure) -> None:
        super().__init__()
        self.units, self.closure, self.shape = units, closure, bias.shape
        self.output = affine(weight.flatten(0, 1), bias.flatten())

    def forward(self, scores: Tensor) -> Tensor:
        contents: Tensor = self.closure(self.output(self.units(scores)).reshape(-1, *self.shape))
        return contents
