"""The default composition model: kernel ridge on the whole spectrum, and lines' calibration curves.

A member is a bootstrap replica or, last, the fit to every standard.
"""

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


class BlockLinear(nn.Module):
    """K linear maps side by side: [N, K * inputs] to [N, K, outputs], by [K, inputs, outputs].

    Example:
        >>> BlockLinear(torch.ones(2, 2, 1))(torch.tensor([[1.0, 2, 3, 4]])).tolist()
        [[[3.0], [7.0]]]
    """

    weight: Tensor

    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.register_buffer("weight", weight.float().contiguous())

    def forward(self, values: Tensor) -> Tensor:
        blocks = values.reshape(-1, *self.weight.shape[:2]).permute(1, 0, 2)
        return torch.bmm(blocks, self.weight).permute(1, 0, 2)


class Closure(nn.Module):
    """Scales those of the contents [N, K, members] that are `parts` [K] of one whole.

    Args:
        parts: they never add up to more than 100.
        exact: whether they are scaled up to 100 too.

    Example:
        >>> Closure(torch.tensor([1, 0, 1]), True)(torch.tensor([[[9.0], [400], [1]]])).round()[0].T
        tensor([[ 90., 400.,  10.]])
    """

    shares: Tensor
    parts: Tensor
    others: Tensor

    def __init__(self, parts: Tensor, exact: bool) -> None:
        super().__init__()
        self.least = 1e-12 if exact else 1.0
        # A hair over, so that rounding never lifts the sum past the whole.
        self.register_buffer("shares", parts.float()[None, None] * (1 + 2e-6) / WHOLE)
        self.register_buffer("parts", parts.float()[:, None])
        self.register_buffer("others", 1 - parts.float()[:, None])

    def forward(self, contents: Tensor) -> Tensor:
        total = torch.bmm(self.shares.expand(len(contents), -1, -1), contents)
        closed: Tensor = contents / (total.clamp(min=self.least) * self.parts + self.others)
        return closed


class KernelRidge(nn.Module):
    """From scores [N, D] and line areas [N, T * lines] to T contents [N, T, members].

    Args:
        units: the hidden layer, which all targets share.
        shared: [T, members, units] from those to the roots of the contents.
        own: [T, lines, members] from the roots of each target's own lines to its root.
        bias: [T, members].
        closure: what holds the contents to 100%.
    """

    def __init__(
        self, units: nn.Module, shared: Tensor, own: Tensor, bias: Tensor, closure: Closure
    ) -> None:
        super().__init__()
        self.units, self.closure, self.shape = units, closure, bias.shape
        self.shared, self.own = affine(shared.flatten(0, 1), bias.flatten()), BlockLinear(own)

    def forward(self, scores: Tensor, areas: Tensor) -> Tensor:
        shared = self.shared(self.units(scores)).reshape(-1, *self.shape)
        roots = torch.relu(shared + self.own(torch.relu(areas).sqrt()))
        contents: Tensor = self.closure(roots * roots)
        return contents


class CalibrationCurves(nn.Module):
    """Sums of straight lines: from areas and their references [N, K * lines] to [N, K, members].

    Args:
        least: [K * lines] the least that each reference is taken to be.
        slope: [K, lines, members].
        intercept: [K, members].
    """

    least: Tensor
    intercept: Tensor

    def __init__(self, least: Tensor, slope: Tensor, intercept: Tensor) -> None:
        super().__init__()
        self.slope = BlockLinear(slope)
        self.register_buffer("least", least.float())
        self.register_buffer("intercept", intercept.float())

    def forward(self, areas: Tensor, references: Tensor) -> Tensor:
        ratios = areas / torch.maximum(references, self.least)
        return torch.relu(self.slope(ratios) + self.intercept)


class Blend(nn.Module):
    """From prepared spectra and their line readings to contents [N, K, members].

    The readings are the ridge's areas, then the curves' areas, and then their references.

    Args:
        project: from prepared spectra to scores.
        ridge: its first K targets are the analytes.
        share: [K] the ridge's in each content. The curves are scaled by theirs already.
        curves: single lines' answers.
        closure: what holds the blend to 100%.
    """

    share: Tensor

    def __init__(
        self,
        project: nn.Module,
        ridge: KernelRidge,
        share: Tensor,
        curves: CalibrationCurves,
        closure: Closure,
    ) -> None:
        super().__init__()
        self.project, self.ridge, self.curves, self.closure = project, ridge, curves, closure
        self.register_buffer("share", share.float()[:, None])

    def forward(self, prepared: Tensor, readings: Tensor) -> Tensor:
        lines = len(self.curves.least)
        first = readings.shape[1] - 2 * lines
        whole = self.ridge(self.project(prepared), readings[:, :first])[:, : len(self.share)]
        single = self.curves(readings[:, first : first + lines], readings[:, first + lines :])
        contents: Tensor = self.closure(whole * self.share + single)
        return contents
