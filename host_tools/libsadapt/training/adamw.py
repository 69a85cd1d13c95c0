"""AdamW, without the second or two that `torch.optim`'s classes take to import torch's compiler."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn


class AdamW:
    """PyTorch's fused step. The parameters become views of one vector, `weights`."""

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float) -> None:
        self.parameters = [each for each in parameters if each.requires_grad]
        self.weight_decay = weight_decay
        self.weights = nn.utils.parameters_to_vector(self.parameters).detach()
        nn.utils.vector_to_parameters(self.weights, self.parameters)
        self.first, self.second = torch.zeros_like(self.weights), torch.zeros_like(self.weights)
        self.steps = torch.zeros(())

    def step(self, loss: Tensor | Sequence[Tensor], rate: float) -> None:
        """Move the parameters down the gradient of a loss, or down their gradients as given."""
        gradients = torch.autograd.grad(loss, self.parameters) if isinstance(loss, Tensor) else loss
        gradient = torch.cat([each.reshape(-1) for each in gradients])
        torch._fused_adamw_(
            [self.weights],
            [gradient],
            [self.first],
            [self.second],
            [],
            [self.steps.add_(1)],
            lr=rate,
            beta1=0.9,
            beta2=0.999,
            weight_decay=self.weight_decay,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )
