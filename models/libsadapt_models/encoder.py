"""The encoder, from a prepared spectrum to the classifier's features."""

from torch import Tensor, nn


class Encoder(nn.Module):
    """One wide linear layer, and then a small head. No row sees another.

    The wide layer decides speed and memory on a device, so all that is linear (centring,
    weighting, projecting, whitening) is folded into it.

    Args:
        weight: [width, bins].
        bias: [width].
        head: from [n, width] to [n, 100]. Without one, `width` is 100.

    Example:
        >>> import torch
        >>> Encoder(torch.ones(100, 7), torch.zeros(100))(torch.ones(3, 7)).shape
        torch.Size([3, 100])
    """

    def __init__(self, weight: Tensor, bias: Tensor, head: nn.Module | None = None) -> None:
        super().__init__()
        self.weight = nn.Parameter(weight.contiguous(), requires_grad=False)
        self.bias = nn.Parameter(bias.contiguous(), requires_grad=False)
        self.head = nn.Identity() if head is None else head

    def forward(self, prepared: Tensor) -> Tensor:
        features: Tensor = self.head(nn.functional.linear(prepared, self.weight, self.bias))
        return features
