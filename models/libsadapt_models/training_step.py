"""Classifying and training as pure functions of flat vectors, so that any runtime can do both."""

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import linear

from libsadapt_models.mlp import MlpLibs, MlpLibsAdapt

STEP_ROWS = 128
ADAM_BETAS = (0.9, 0.999)
ONES = torch.ones(1, STEP_ROWS)
# A softmax of two is the sigmoid of their difference, which needs no pass for each row.
OPPOSED = torch.tensor([[1.0, -1.0], [-1.0, 1.0]])


def flatten(network: nn.Module) -> Tensor:
    """A network's parameters as one vector."""
    return nn.utils.parameters_to_vector(network.parameters()).detach()


def _unflatten(network: nn.Module, weights: Tensor) -> dict[str, Tensor]:
    parameters, start = {}, 0
    for name, parameter in network.named_parameters():
        parameters[name] = weights[start : start + parameter.numel()].reshape(parameter.shape)
        start += parameter.numel()
    return parameters


def classify(network: MlpLibs, features: Tensor, weights: Tensor) -> Tensor:
    """Class probabilities under `weights`. MLP-LIBS-ADAPT's weights begin with MLP-LIBS's."""
    return torch.softmax(functional_call(network, _unflatten(network, weights), (features,)), 1)


def _slope(rectified: Tensor, mask: Tensor) -> Tensor:
    """The derivative of ReLU and then dropout: the mask where the unit is on, and else 0."""
    return torch.minimum(rectified * 1e30, mask)


def _sum_of_rows(values: Tensor) -> Tensor:
    return ONES @ values


def training_step(
    network: MlpLibsAdapt,
    weights: Tensor,
    first_moment: Tensor,
    second_moment: Tensor,
    features: Tensor,
    class_targets: Tensor,
    class_weights: Tensor,
    domain_targets: Tensor,
    domain_weights: Tensor,
    first_mask: Tensor,
    second_mask: Tensor,
    reversal: Tensor,
    rate: Tensor,
    epsilon: Tensor,
) -> tuple[Tensor, Tensor, Tensor]:
    """Forward, backward and Adam: the new weights and both new moments.

    The loss is the sum over rows of each head's cross-entropy times that head's row weight.
    Targets are probabilities. The caller folds Adam's bias correction into `rate` and `epsilon`.
    The gradient is written out, in operators that XNNPACK has: autograd's takes more passes.
    """
    w1, b1, w2, b2, class_w, class_b, domain_w, domain_b = _unflatten(network, weights).values()
    classes = len(class_b)

    first = linear(features, w1, b1).relu()
    first_kept = first * first_mask
    second = linear(first_kept, w2, b2).relu()
    second_kept = second * second_mask
    logits = linear(second_kept, torch.cat([class_w, domain_w]), torch.cat([class_b, domain_b]))

    class_error = (logits[:, :classes].softmax(1) - class_targets) * class_weights
    domain_error = ((logits[:, classes:] @ OPPOSED).sigmoid() - domain_targets) * domain_weights
    head_error = torch.cat([class_error, domain_error], 1)
    reversed_heads = torch.cat([class_w, domain_w * -reversal])
    second_error = (head_error @ reversed_heads) * _slope(second, second_mask)
    first_error = (second_error @ w2) * _slope(first, first_mask)

    head_w, head_b = head_error.t() @ second_kept, _sum_of_rows(head_error)
    parts = (
        # XNNPACK's product is much slower with 100 columns than with 64.
        *((features.t() @ first_error).t(), _sum_of_rows(first_error)),
        *(second_error.t() @ first_kept, _sum_of_rows(second_error)),
        *(head_w[:classes], head_b[:, :classes], head_w[classes:], head_b[:, classes:]),
    )
    gradient = torch.cat([part.reshape(-1) for part in parts])
    first_moment = ADAM_BETAS[0] * first_moment + (1 - ADAM_BETAS[0]) * gradient
    second_moment = ADAM_BETAS[1] * second_moment + (1 - ADAM_BETAS[1]) * gradient * gradient
    weights = weights - rate * first_moment / (second_moment.sqrt() + epsilon)
    return weights, first_moment, second_moment
