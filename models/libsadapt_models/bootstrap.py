"""A shallow network for each oxide and replica (Kontolati et al. 2021, section 2.4)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from libsadapt_models.row_sum import RowSum

HIDDEN = 16


class BootstrapNetworks(nn.Module):
    """Independent one-hidden-layer ReLU networks, held as one: [N, inputs] to [N, replicas, K].

    Args:
        inputs: the number of standardised scores.
        replicas: networks for each oxide.
        mean: [K] each oxide's usual content.
        spread: [K] its standard deviation.

    Example:
        >>> BootstrapNetworks(15, 100, torch.ones(8), torch.ones(8))(torch.zeros(2, 15)).shape
        torch.Size([2, 100, 8])
    """

    mean: Tensor
    spread: Tensor

    def __init__(self, inputs: int, replicas: int, mean: Tensor, spread: Tensor) -> None:
        super().__init__()
        self.shape = (replicas, len(mean), HIDDEN)
        self.hidden = nn.Linear(inputs, replicas * len(mean) * HIDDEN)
        self.weight = nn.Parameter((2 * torch.rand(self.shape) - 1) / HIDDEN**0.5)
        self.bias = nn.Parameter(torch.zeros(replicas, len(mean)))
        self.total = RowSum(HIDDEN)
        self.register_buffer("mean", mean.float())
        self.register_buffer("spread", spread.float())

    def standardised(self, batches: Tensor) -> Tensor:
        """Each replica on its own batch: [replicas, N, inputs] to [replicas, N, K]."""
        replicas, rows, inputs = batches.shape
        weight = self.hidden.weight.reshape(replicas, -1, inputs).transpose(1, 2)
        hidden = torch.baddbmm(self.hidden.bias.reshape(replicas, 1, -1), batches, weight).relu()
        hidden = hidden.reshape(replicas, rows, -1, HIDDEN)
        return (hidden * self.weight[:, None]).sum(3) + self.bias[:, None]

    def forward(self, scores: Tensor) -> Tensor:
        hidden = functional.relu(self.hidden(scores)).reshape(-1, *self.shape)
        sums = self.total((hidden * self.weight).reshape(-1, HIDDEN)).reshape(-1, *self.shape[:2])
        return torch.relu((sums + self.bias) * self.spread + self.mean)
