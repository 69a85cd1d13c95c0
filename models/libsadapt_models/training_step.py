"""Classifying and training as pure functions of flat vectors, so that any runtime can do both."""

import torch
from torch import Tensor, nn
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
    w1, b1, w2, b2, class_w, class_b = _unflatten(network, weights).values()
    hidden = _layer(_layer(features, w1, b1).relu(), w2, b2).relu()
    return _layer(hidden, class_w, class_b).softmax(1)


def _layer(values: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """XNNPACK rearranges a product's second factor in every call, so that is the smaller one."""
    if len(values) > 1:
        return linear(values, weight, bias)
    return linear(weight, values).reshape(1, -1) + bias


def _slope(rectified: Tensor, mask: Tensor) -> Tensor:
    """The derivative of ReLU and then dropout: the mask where the unit is on, and else 0."""
    return torch.minimum(rectified * 1e30, mask)


def _sum_of_rows(values: Tensor) -> Tensor:
    return ONES @ values


def _joined(*parts: Tensor) -> Tensor:
    """XNNPACK joins up to five in one pass."""
    return torch.cat([part.reshape(-1) for part in parts])


def _softmax_down(logits: Tensor) -> Tensor:
    """Of each column. XNNPACK takes no reduction, so the largest is found by halves."""
    most = logits
    while (count := len(most)) > 1:
        most = torch.maximum(most[: (count + 1) // 2], most[count // 2 :])
    powers = (logits - most).exp()
    return powers / (torch.ones(1, len(logits)) @ powers)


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
    The moments are kept without their factors of 1 - beta, which saves two passes over them.
    The gradient is written out, in operators that XNNPACK has: autograd's takes more passes.
    """
    w1, b1, w2, b2, class_w, class_b, domain_w, domain_b = _unflatten(network, weights).values()
    classes = len(class_b)

    first = linear(features, w1, b1).relu()
    first_kept = first * first_mask
    second = linear(first_kept, w2, b2).relu()
    second_kept = second * second_mask

    # The heads have a row for each output, since a pass over many short rows is slow.
    head_w, head_b = torch.cat([class_w, domain_w]), torch.cat([class_b, domain_b])
    logits = linear(head_w, second_kept) + head_b.reshape(-1, 1)
    class_error = _softmax_down(logits[:classes]) - class_targets.t()
    domain_error = (OPPOSED @ logits[classes:]).sigmoid() - domain_targets.t()
    head_error = torch.cat(
        [class_error * class_weights.reshape(1, -1), domain_error * domain_weights.reshape(1, -1)]
    )
    reversed_heads = torch.cat([class_w, domain_w * -reversal])
    second_error = (head_error.t() @ reversed_heads) * _slope(second, second_mask)
    first_error = (second_error @ w2) * _slope(first, first_mask)

    head_w, head_b = head_error @ second_kept, linear(head_error, ONES)
    heads = _joined(head_w[:classes], head_b[:classes], head_w[classes:], head_b[classes:])
    # XNNPACK's product is much slower with 100 columns than with 64.
    first_layer = (features.t() @ first_error).t(), _sum_of_rows(first_error)
    second_layer = second_error.t() @ first_kept, _sum_of_rows(second_error)
    gradient = _joined(*first_layer, *second_layer, heads)
    first_moment = ADAM_BETAS[0] * first_moment + gradient
    second_moment = ADAM_BETAS[1] * second_moment + gradient * gradient
    root = (1 - ADAM_BETAS[1]) ** 0.5
    rate, epsilon = rate * ((1 - ADAM_BETAS[0]) / root), epsilon * (1 / root)
    weights = weights - rate * first_moment / (second_moment.sqrt() + epsilon)
    return weights, first_moment, second_moment
