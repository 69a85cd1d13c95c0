"""Sums as products with ones, since XNNPACK takes no reduction."""

import torch
from torch import Tensor, nn
from torch.nn import functional

BLOCK = 64


class RowSum(nn.Module):
    """Sums the last axis, of length `width`, and keeps it with length one.

    Example:
        >>> RowSum(1000)(torch.ones(2, 1000)).tolist()
        [[1000.0], [1000.0]]
    """

    ones: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        # XNNPACK pads a weight to 16 outputs, so a long sum goes in two short stages.
        self.blocks = -(-width // BLOCK) if width > 4 * BLOCK else 1
        self.padding = -width % BLOCK
        self.then = RowSum(self.blocks) if self.blocks > 1 else None
        self.register_buffer("ones", torch.ones(1, BLOCK if self.then else width), persistent=False)

    def forward(self, values: Tensor) -> Tensor:
        if self.then is None:
            return functional.linear(values, self.ones)
        blocks = functional.pad(values, (0, self.padding)).reshape(-1, BLOCK)
        sums = functional.linear(blocks, self.ones).reshape(*values.shape[:-1], self.blocks)
        total: Tensor = self.then(sums)
        return total
