"""RealNVP (Dinh et al. 2017), on a spectrum's NMF scores (Kontolati et al. 2021, section 2.3)."""

import math

import torch
from torch import Tensor, nn

from libsadapt_models.row_sum import RowSum

LAYERS = 5
HIDDEN = 48


class Coupling(nn.Module):
    """The log-scale and shift of one half of the scores, from the other half. Both start at 0."""

    def __init__(self, given: int, changed: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(given, HIDDEN)
        self.log_scale, self.shift = nn.Linear(HIDDEN, changed), nn.Linear(HIDDEN, changed)
        for parameter in (*self.log_scale.parameters(), *self.shift.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, given: Tensor) -> tuple[Tensor, Tensor]:
        # Bounded units keep the tails Gaussian, so a far spectrum is never mapped back inside.
        hidden = self.hidden(given).tanh()
        return self.log_scale(hidden).tanh(), self.shift(hidden)


class RealNvp(nn.Module):
    """Affine couplings after a fixed whitening. Untrained, it is the Gaussian of that whitening.

    Args:
        whiten: an invertible layer on two or more scores, with a bias.

    Example:
        >>> _ = torch.manual_seed(0)
        >>> flow, scores = RealNvp(nn.Linear(3, 3)), torch.rand(4, 3)
        >>> torch.allclose(flow.inverse(flow(scores)[0]), scores, atol=1e-4)
        True
    """

    def __init__(self, whiten: nn.Linear) -> None:
        super().__init__()
        self.whiten, self.rank = whiten.requires_grad_(False), whiten.in_features
        self.half_rank = self.rank // 2
        halves = (self.half_rank, self.rank - self.half_rank)
        self.couplings = nn.ModuleList(
            Coupling(halves[layer % 2], halves[1 - layer % 2]) for layer in range(LAYERS)
        )
        self.total = RowSum(self.rank)

    def forward(self, scores: Tensor) -> tuple[Tensor, Tensor]:
        """The latent point [N, rank], and twice the log-density's gain on the Gaussian [N, 1]."""
        white = self.whiten(scores)
        halves = [white[:, : self.half_rank], white[:, self.half_rank :]]
        stretch: dict[int, Tensor] = {}
        for layer, coupling in enumerate(self.couplings):
            side = 1 - layer % 2
            log_scale, shift = coupling(halves[1 - side])
            halves[side] = halves[side] * log_scale.exp() + shift
            stretch[side] = stretch[side] + log_scale if side in stretch else log_scale
        latent, log_scale = torch.cat(halves, 1), torch.cat([stretch[0], stretch[1]], 1)
        return latent, self.total(white * white - latent * latent + log_scale + log_scale)

    def inverse(self, latent: Tensor) -> Tensor:
        """The scores at these latent points."""
        halves = [latent[:, : self.half_rank], latent[:, self.half_rank :]]
        for layer in reversed(range(LAYERS)):
            side = 1 - layer % 2
            log_scale, shift = self.couplings[layer](halves[1 - side])
            halves[side] = (halves[side] - shift) / log_scale.exp()
        centred = torch.cat(halves, 1) - self.whiten.bias
        scores: Tensor = torch.linalg.solve(self.whiten.weight.double(), centred.double().T)
        return scores.T.float()

    def gain(self, scores: Tensor) -> Tensor:
        """[N] nats by which the flow's log-density is above the Gaussian's."""
        return self.forward(scores)[1][:, 0] / 2

    def log_density(self, scores: Tensor) -> Tensor:
        """[N] in nats."""
        volume = torch.linalg.slogdet(self.whiten.weight)[1] - self.rank * math.log(math.tau) / 2
        gaussian: Tensor = volume - self.whiten(scores).square().sum(1) / 2
        return gaussian + self.gain(scores)
