"""New spectra, from the flow through the inverse NMF (Kontolati et al. 2021, figure 1)."""

from dataclasses import dataclass

import torch
from torch import Tensor

from libsadapt_models.flow import RealNvp


@dataclass(frozen=True, eq=False)
class SpectrumDraws:
    """Draws from a density of spectra.

    Args:
        flow: the density of the scores.
        basis: [rank, bins], not negative.
        roots: how many square roots of the light the basis is in.
    """

    flow: RealNvp
    basis: Tensor
    roots: int

    @torch.no_grad()
    def scores(self, count: int, seed: int) -> Tensor:
        """[count, rank]. Negative scores become 0, and a draw with no light is made again."""
        generator = torch.Generator().manual_seed(seed)
        scores = torch.zeros(count, self.flow.rank)
        while (dark := scores @ self.basis.sum(1) <= 0).any():
            latent = torch.randn(int(dark.sum()), self.flow.rank, generator=generator)
            scores[dark] = self.flow.inverse(latent).clamp(min=0)
        return scores

    @torch.no_grad()
    def light(self, scores: Tensor) -> Tensor:
        """[N, bins], not negative and of unit area."""
        light: Tensor = (scores @ self.basis) ** (2**self.roots)
        return light / light.sum(1, keepdim=True)
