"""The encoder's wide layer in 8 bits: a quarter of the memory that each spectrum must read."""

import warnings

import torch
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
    XNNPACKQuantizer,
    get_symmetric_quantization_config,
)
from torch import Tensor, nn
from torchao.quantization.pt2e import allow_exported_model_train_eval
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

from libsadapt_models.encoder import Encoder

# Of the features' own spread.
LARGEST_ERROR = 0.05


class Int8Encoder(nn.Module):
    """An encoder with int8 weights, whose input is quantised afresh for each spectrum.

    It quantises a spectrum's difference from the mean, which is far smaller than the spectrum,
    and so is the rounding error.
    """

    def __init__(self, encoder: Encoder, mean: Tensor) -> None:
        super().__init__()
        self.mean, self.head = nn.Buffer(mean), encoder.head
        wide = Encoder(encoder.weight, encoder.bias + encoder.weight @ mean[0])
        config = get_symmetric_quantization_config(is_per_channel=True, is_dynamic=True)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            exported = torch.export.export(wide, (mean,)).module()
            observed = prepare_pt2e(exported, XNNPACKQuantizer().set_global(config))
            observed(mean)
            self.wide = convert_pt2e(observed)
        allow_exported_model_train_eval(self.wide)

    def forward(self, prepared: Tensor) -> Tensor:
        features: Tensor = self.head(self.wide(prepared - self.mean))
        return features


@torch.no_grad()
def int8_if_faithful(encoder: nn.Module, prepared: Tensor) -> nn.Module:
    """Its int8 form if that gives nearly the same features for these spectra, else itself."""
    if not isinstance(encoder, Encoder):
        return encoder
    quantised = Int8Encoder(encoder, prepared.mean(dim=0, keepdim=True))
    exact = encoder(prepared)
    error = torch.cat([quantised(row[None]) for row in prepared]) - exact
    faithful = error.norm() < LARGEST_ERROR * (exact - exact.mean(dim=0)).norm()
    return quantised if faithful else encoder
