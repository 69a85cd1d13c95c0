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
LARGEST_ERROR = 0.06


class Int8Encoder(nn.Module):
    """An encoder with int8 weights, whose input is quantised afresh for each spectrum.

    It quantises a spectrum's difference from the mean, which is far smaller than the spectrum, and
    scales each bin so that weights and inputs share the rounding (Xiao et al., 2023, SmoothQuant).
    """

    def __init__(self, encoder: Encoder, prepared: Tensor) -> None:
        super().__init__()
        mean, weight = prepared.mean(dim=0, keepdim=True), encoder.weight
        pull = (weight.abs() / weight.abs().amax(dim=1, keepdim=True).clamp(min=1e-30)).amax(dim=0)
        spread = (prepared - mean).square().mean(dim=0).sqrt()
        scale = (pull / spread.clamp(min=0.1 * float(spread.mean()) + 1e-12)).sqrt().clamp(min=1e-6)
        self.mean, self.scale, self.head = nn.Buffer(mean), nn.Buffer(scale), encoder.head
        wide = Encoder(weight / scale, encoder.bias + weight @ mean[0])
        config = get_symmetric_quantization_config(is_per_channel=True, is_dynamic=True)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            exported = torch.export.export(wide, (mean,)).module()
            observed = prepare_pt2e(exported, XNNPACKQuantizer().set_global(config))
            observed(mean)
            self.wide = convert_pt2e(observed)
        allow_exported_model_train_eval(self.wide)

    def forward(self, prepared: Tensor) -> Tensor:
        features: Tensor = self.head(self.wide((prepared - self.mean) * self.scale))
        return features


@torch.no_grad()
def int8_if_faithful(encoder: nn.Module, prepared: Tensor) -> nn.Module:
    """Its int8 form if that gives nearly the same features for these spectra, else itself."""
    if not isinstance(encoder, Encoder):
        return encoder
    quantised = Int8Encoder(encoder, prepared)
    exact = encoder(prepared)
    error = torch.cat([quantised(row[None]) for row in prepared]) - exact
    faithful = error.norm() < LARGEST_ERROR * (exact - exact.mean(dim=0)).norm()
    return quantised if faithful else encoder
