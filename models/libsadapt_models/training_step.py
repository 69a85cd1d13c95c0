"""Classifying and training as pure functions of flat vectors, so that any runtime can do both."""

import torch
from torch import Tensor, nn
from torch.func import functional_call, vjp

from libsadapt_models.mlp import MlpLibs, MlpLibsAdapt

STEP_ROWS = 128
ADAM_BETAS = (0.9, 0.999)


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
    """

    def logits(parameters: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        inputs = (features, reversal, (first_mask, second_mask))
        both: tuple[Tensor, Tensor] = functional_call(network, parameters, inputs)
        return both

    (class_logits, domain_logits), pull_back, *_ = vjp(logits, _unflatten(network, weights))
    # Cross-entropy's gradient is written out, since the loss itself would leave the delegate.
    (gradients,) = pull_back(
        (
            (torch.softmax(class_logits, 1) - class_targets) * class_weights,
            (torch.softmax(domain_logits, 1) - domain_targets) * domain_weights,
        )
    )
    gradient = torch.cat([part.reshape(-1) for part in gradients.values()])
    first_moment = ADAM_BETAS[0] * first_moment + (1 - ADAM_BETAS[0]) * gradient
    second_moment = ADAM_BETAS[1] * second_moment + (1 - ADAM_BETAS[1]) * gradient * gradient
    weights = weights - rate * first_moment / (second_moment.sqrt() + epsilon)
    return weights, first_moment, second_moment
