import doctest

import torch

from libsadapt_models import mlp
from libsadapt_models.mlp import MlpLibs, MlpLibsAdapt


def test_the_examples_run():
    result = doctest.testmod(mlp)
    assert result.attempted
    assert not result.failed


def test_the_domain_gradient_is_reversed_below_the_layer_and_not_above_it():
    torch.manual_seed(0)
    network = MlpLibsAdapt(MlpLibs(3)).eval()
    torch.nn.init.normal_(network.domain.weight)
    features, domain = torch.randn(16, 100), torch.arange(16) % 2
    layers = [network.classifier.first.weight, network.domain.weight]

    def gradients(logits):
        return torch.autograd.grad(torch.nn.functional.cross_entropy(logits, domain), layers)

    plain = gradients(network.domain(network.classifier.hidden(features)))
    reversed_ = gradients(network(features, torch.tensor([0.3]))[1])
    assert plain[0].abs().max() > 1e-3
    torch.testing.assert_close(reversed_[0], -0.3 * plain[0])
    torch.testing.assert_close(reversed_[1], plain[1])
