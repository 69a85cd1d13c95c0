"""Contents with model uncertainty, data uncertainty and an interval."""

import torch
from torch import Tensor, nn

from libsadapt_models.affine import affine


class ResidualModel(nn.Module):
    """The variance of what no replica explains, as a quadratic in each predicted content.

    Args:
        terms: [3, K], not negative: a floor, counting noise, and a relative error.

    Example:
        >>> ResidualModel(torch.tensor([[1.0], [0.0], [0.5]]))(torch.tensor([[4.0]])).item()
        9.0
    """

    floor: Tensor
    linear: Tensor
    square: Tensor

    def __init__(self, terms: Tensor) -> None:
        super().__init__()
        for name, term in zip(("floor", "linear", "square"), terms.float(), strict=True):
            self.register_buffer(name, term.clone())

    def forward(self, content: Tensor) -> Tensor:
        return (content * self.square + self.linear) * content + self.floor


class Composer(nn.Module):
    """From prepared spectra [N, bins] and their novelty [N, 1] to [5 N, K].

    The rows are all N contents, then the lows, the highs, the model spreads and the data spreads.

    Args:
        ensemble: from prepared spectra to each member's contents, [N, members, K].
        answering: [members] their shares in the answer.
        replicas: [members] which of them are bootstrap replicas.
        residual: the data's variance.
        factor: [K] half an interval, in units of the two spreads together.
        ceiling: [K] the most that each content can be.
        widens: whether an interval grows in proportion to a novelty above 1.
    """

    factor: Tensor
    ceiling: Tensor

    def __init__(
        self,
        ensemble: nn.Module,
        answering: Tensor,
        replicas: Tensor,
        residual: ResidualModel,
        factor: Tensor,
        ceiling: Tensor,
        widens: bool,
    ) -> None:
        super().__init__()
        self.ensemble, self.residual, self.widens = ensemble, residual, widens
        self.answer, self.mean = affine(answering[None]), affine(replicas[None] / replicas.sum())
        self.register_buffer("factor", factor.float())
        self.register_buffer("ceiling", ceiling.float())

    def forward(self, prepared: Tensor, novelty: Tensor) -> Tensor:
        members = self.ensemble(prepared).permute(0, 2, 1)
        answer = self.answer(members)
        apart = members - answer
        content = answer.reshape(-1, len(self.factor))
        model = self.mean(apart * apart).reshape(-1, len(self.factor))
        data = self.residual(content)
        half = (model + data).sqrt() * self.factor
        if self.widens:
            half = half * novelty.clamp(min=1.0)
        low, high = torch.relu(content - half), torch.minimum(content + half, self.ceiling)
        return torch.cat([content, low, high, model.sqrt(), data.sqrt()])
