import pytest
import torch

from libsadapt import Bundle
from libsadapt.lowering.projection import WideLayer, project


def test_a_default_models_wide_layers_are_all_in_16_bits(model):
    files = Bundle.open(model).manifest["files"]
    assert {f"{name}_tiles.i16" for name in ("encoder", "density", "composition")} <= set(files)


@pytest.mark.parametrize(("noise", "quantised"), [(1, True), (1e-5, False)])
def test_a_layer_that_16_bits_would_change_stays_in_float32(noise, quantised):
    torch.manual_seed(0)
    # The weights cancel a strong common movement, and read the noise beside it.
    viewed, weight = torch.randn(32, 1) + noise * torch.randn(32, 300), torch.randn(10, 300)
    layer = WideLayer(None, viewed, weight - weight.mean(dim=1, keepdim=True), torch.zeros(10))
    assert project("encoder", [layer], narrow=True).views[0]["exact"] != quantised
