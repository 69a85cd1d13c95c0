"""MLP-LIBS and MLP-LIBS-ADAPT (Bhardwaj and Gokhale, 2021)."""

from typing import Any

import torch
from torch import Tensor, nn

FEATURES = 100
HIDDEN = 64
DROPOUT = 0.2

Masks = tuple[Tensor, Tensor]


class MlpLibs(nn.Module):
    """The classifier: two hidden layers of 64, each with ReLU and dropout.

    Args:
        classes: how many materials it tells apart.

    Example:
        >>> MlpLibs(12).eval()(torch.zeros(5, FEATURES)).shape
        torch.Size([5, 12])
    """

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.first = nn.Linear(FEATURES, HIDDEN)
        self.second = nn.Linear(HIDDEN, HIDDEN)
        self.output = nn.Linear(HIDDEN, classes)

    def hidden(self, features: Tensor, masks: Masks | None = None) -> Tensor:
        """The second hidden layer. `masks`, already scaled, stand in for dropout's own draws."""
        for index, layer in enumerate((self.first, self.second)):
            features = torch.relu(layer(features))
            if masks is not None:
                features = features * masks[index]
            elif self.training:
                features = nn.functional.dropout(features, DROPOUT)
        return features

    def forward(self, features: Tensor) -> Tensor:
        """Class logits."""
        logits: Tensor = self.output(self.hidden(features))
        return logits


class GradientReversal(torch.autograd.Function):
    """The identity, whose gradient is multiplied by minus lambda (Ganin and Lempitsky, 2015)."""

    @staticmethod
    def forward(hidden: Tensor, strength: Tensor) -> Tensor:
        return hidden.view_as(hidden)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Tensor, Tensor], output: Tensor) -> None:
        ctx.save_for_backward(inputs[1])

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient * -ctx.saved_tensors[0], None


class MlpLibsAdapt(nn.Module):
    """MLP-LIBS with a gradient reversal layer and a domain classifier on its last hidden layer.

    Args:
        classifier: the network to adapt.

    Example:
        >>> network = MlpLibsAdapt(MlpLibs(12))
        >>> [logits.shape[1] for logits in network(torch.zeros(5, FEATURES), torch.ones(1))]
        [12, 2]
    """

    def __init__(self, classifier: MlpLibs) -> None:
        super().__init__()
        self.classifier = classifier
        self.domain = nn.Linear(HIDDEN, 2)
        # An undecided start sends no false gradient into the trained layers.
        nn.init.zeros_(self.domain.weight)
        nn.init.zeros_(self.domain.bias)

    def forward(
        self, features: Tensor, reversal: Tensor, masks: Masks | None = None
    ) -> tuple[Tensor, Tensor]:
        """Class logits and domain logits (LLTM, USTM). `reversal` is lambda, with shape [1]."""
        hidden = self.classifier.hidden(features, masks)
        reversed_ = GradientReversal.apply(hidden, reversal)  # type: ignore[no-untyped-call]
        return self.classifier.output(hidden), self.domain(reversed_)
