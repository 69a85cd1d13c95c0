"""The gradient descent that trains the encoder and the classifier."""

from collections.abc import Callable, Sequence

from torch import Tensor, nn

from libsadapt.progress import progress
from libsadapt.training.adamw import AdamW

LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.02


def descend(
    module: nn.Module, batch: Callable[[], Tensor | Sequence[Tensor]], steps: int, description: str
) -> None:
    """Run AdamW at a rate that falls to zero.

    Each call of `batch` draws a new one, and gives its loss or the parameters' gradients.
    """
    optimiser = AdamW(module.parameters(), WEIGHT_DECAY)
    module.train()
    with progress(description, steps) as advance:
        for step in range(steps):
            optimiser.step(batch(), LEARNING_RATE * (1 - step / steps))
            advance(1)
    module.eval().requires_grad_(False)
