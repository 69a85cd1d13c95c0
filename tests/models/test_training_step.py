import pytest
import torch
from torch.nn.functional import cross_entropy

from libsadapt_models.mlp import MlpLibs, MlpLibsAdapt
from libsadapt_models.training_step import STEP_ROWS, flatten, training_step


@pytest.mark.parametrize("classes", [2, 12, 31])
def test_the_written_out_gradient_is_autograds_for_the_published_network(classes):
    torch.manual_seed(classes)
    network = MlpLibsAdapt(MlpLibs(classes))
    torch.nn.init.normal_(network.domain.weight)
    torch.nn.init.normal_(network.domain.bias)
    features, reversal = torch.randn(STEP_ROWS, 100), torch.tensor([0.3])
    masks = tuple((torch.rand(2, STEP_ROWS, 64) > 0.2) / 0.8)
    targets = [torch.randn(STEP_ROWS, width).softmax(1) for width in (classes, 2)]
    row_weights = torch.rand(2, STEP_ROWS, 1) / STEP_ROWS

    heads = zip(network(features, reversal, masks), targets, row_weights, strict=True)
    loss = sum(cross_entropy(z, t, reduction="none") @ w[:, 0] for z, t, w in heads)
    expected = torch.cat([g.reshape(-1) for g in torch.autograd.grad(loss, network.parameters())])

    weights, one = flatten(network), torch.ones(1)
    batch = (features, targets[0], row_weights[0], targets[1], row_weights[1], *masks)
    moment = training_step(network, weights, 0 * weights, 0 * weights, *batch, reversal, one, one)[
        1
    ]
    torch.testing.assert_close(moment, expected, atol=1e-7, rtol=1e-4)
