"""Weighing answers on left-out samples, and making the confidence mean what it says."""

from collections.abc import Sequence

import torch
from torch import Tensor

from libsadapt.arrays import Indices
from libsadapt.training.by_sample import sample_weights

# Soft targets leave a network too modest: its logits want about this factor.
USUAL_SHARPENING = 2.0
LOG_SHARPENING_SPREAD = 0.3
# The chance that a label is wrong or a shot is spoilt. One such must not decide a setting.
MISHAP = 1e-3


class Evidence:
    """The left-out rows' labels. Shots of one sample err together, so a sample counts once."""

    def __init__(self, label: Indices, sample: Indices) -> None:
        self.label = torch.from_numpy(label)
        self.weight = torch.from_numpy(sample_weights(sample)).float()

    def costs(self, logits: Sequence[Tensor], factors: Tensor) -> Tensor:
        """The labels' negative log-likelihood under each factor on the folds' logits."""
        if not logits:
            return torch.zeros_like(factors)
        chances = (factors[:, None, None] * torch.cat(list(logits))).softmax(dim=2)
        return -(chances[:, torch.arange(len(self.label)), self.label] + MISHAP).log() @ self.weight

    def sharpening(self, logits: Sequence[Tensor], usual: float) -> tuple[float, float]:
        """The factor that fits the logits best (temperature scaling), and the cost under it.

        Few samples leave it near the `usual` one.
        """
        departures = torch.linspace(-4, 4, 41)
        factors = usual * (LOG_SHARPENING_SPREAD * departures).exp()
        cost, best = (departures.square() / 2 + self.costs(logits, factors)).min(dim=0)
        return float(factors[best]), float(cost)
