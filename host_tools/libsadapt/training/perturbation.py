"""Binned spectra as another day might have recorded them.

The classifier learns from such copies, novelty's limits allow for them, and the drift scores are
derivatives of the same changes. Each has its own amounts.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.ndimage import uniform_filter1d
from torch import Tensor, nn

from libsadapt.arrays import Floats, Indices
from libsadapt.training.training_set import TrainingSet
from libsadapt.training.views import view_of
from libsadapt_models.view import rolling_minimum

SMOOTH_TERMS = 6
# In line widths, to either side.
WINGS = 0.7
# So many copies stay in the processor's cache.
BLOCK = 32
# Of the log of any bin's strength, under the plasma's modes.
LARGEST_SWING = 3.0


@dataclass(frozen=True)
class Perturbation:
    """How far copies stray. An amount is a standard deviation, unless it is called the most.

    Args:
        width: a line's width in bins, which is the unit of lengths.
        plasma: the most that multiplies the training set's own variation from shot to shot.
        lines: the most by which the log of a single line's strength varies.
        glow: the most broad emission from the gas, as a share of the light in the lines.
        continuum: of the log of the continuum's strength.
        background: the usual smooth light that is added, as a share of the mean intensity.
        shift: of the wavelength axis.
        blur: the least and the most of a line's light that is spread over its wings.
        response: of each smooth term of the log of the instrument's response.
        noise: the most that is added, over the training set's own.
        clipped: the share of copies whose strongest lines are cut off.
    """

    width: float = 2.0
    plasma: float = 0.0
    lines: float = 0.0
    glow: float = 0.0
    continuum: float = 0.0
    background: float = 0.0
    shift: float = 0.0
    blur: tuple[float, float] = (0.0, 0.0)
    response: float = 0.0
    noise: float = 0.0
    clipped: float = 0.0


@dataclass(frozen=True, eq=False)
class Variation:
    """How a training set's own shots vary, which `plasma` and `noise` multiply.

    Args:
        plasma_modes: [modes, bins], each one standard deviation of log intensity between shots.
        noise: [bins], as a share of a spectrum's area.
    """

    plasma_modes: Tensor
    noise: Tensor


def on_another_instrument(
    light: Tensor,
    *,
    shift: Tensor | float = 0.0,
    blur: Tensor | float = 0.0,
    background: Tensor | float = 0.0,
    gain: Tensor | float = 1.0,
    wings: int = 1,
) -> Tensor:
    """Spectra [n, bins] after changes that may each differ by row and by bin.

    Args:
        light: the binned spectra.
        shift: in bins, towards the first.
        blur: the share of the light that is spread over the wings. Below 0 it sharpens.
        background: added light, as a share of the mean intensity.
        gain: a factor on it all.
        wings: how many bins they reach to either side.
    """
    shift, bins = torch.as_tensor(shift), light.shape[1]
    if shift.abs().max() > 1:
        source = (torch.arange(bins) + shift.round().long()).clamp(0, bins - 1)
        light, shift = light.gather(1, source.expand_as(light)), shift - shift.round()
    padded = nn.functional.pad(light[None], (1, 1), mode="replicate")[0]
    left, right = padded[:, :-2], padded[:, 2:]
    bend = (left + right).sub_(light, alpha=2)
    # Along the parabola through three bins.
    moved = light.addcmul(shift, (right - left).addcmul_(shift, bend), value=0.5)
    if wings == 1:
        moved.addcmul_(torch.as_tensor(blur / 3), bend)
    else:
        moved.lerp_(torch.from_numpy(uniform_filter1d(moved.numpy(), 2 * wings + 1)), blur)
    if isinstance(background, Tensor) or background:
        moved += background * light.abs().mean(dim=1, keepdim=True)
    return moved.mul_(gain)


def line_width(data: TrainingSet) -> float:
    """The lag in bins at which spectra without continuum lose half their autocorrelation."""
    binned = data.binned[:: 1 + len(data) // 100]
    lines = binned - _continuum(torch.from_numpy(binned), _reach(data)).numpy()
    lines -= lines.mean(axis=1, keepdims=True)
    correlation = np.fft.irfft(np.square(np.abs(np.fft.rfft(lines, axis=1))).mean(axis=0))
    return max(1.0, float(np.argmax(correlation < correlation[0] / 2)))


def perturbed(
    data: TrainingSet,
    rows: Indices,
    amounts: Perturbation,
    generator: torch.Generator | None = None,
    variation: Variation | None = None,
) -> Floats:
    """A random copy of each of these rows, prepared.

    Without a `variation` the plasma has no modes, and a spectrum's roughness is its noise.
    """
    copies = np.empty((len(rows), data.front_end.bins), np.float32)
    draw, reach = _Draws(data.front_end.bins, generator), _reach(data) if amounts.continuum else 0
    for start in range(0, len(rows), BLOCK):
        binned = torch.from_numpy(data.binned[rows[start : start + BLOCK]])
        light = _copy(binned, _continuum(binned, reach), amounts, variation, draw)
        copies[start : start + BLOCK] = data.front_end.prepare(light.numpy())
    return copies


def _reach(data: TrainingSet) -> int:
    return view_of(data.front_end, roots=0, continuum=False).scaling.reach


def _continuum(binned: Tensor, reach: int) -> Tensor:
    return rolling_minimum(binned, reach) if reach else torch.zeros(1)


class _Draws:
    """Random numbers for each of `count` spectra, and random curves along their bins."""

    def __init__(self, bins: int, generator: torch.Generator | None) -> None:
        self.bins, self.generator = bins, generator
        terms = torch.arange(SMOOTH_TERMS)[:, None]
        waves = torch.cos(torch.pi * terms * torch.linspace(0, 1, bins))
        self.waves = waves / terms.clamp_min(1).sqrt()

    def share(self, count: int) -> Tensor:
        return torch.rand(count, 1, generator=self.generator)

    def normal(self, count: int, each: int) -> Tensor:
        return torch.randn(count, each, generator=self.generator)

    def smooth(self, count: int, terms: int = SMOOTH_TERMS) -> Tensor:
        return self.normal(count, terms) @ self.waves[:terms]

    def local(self, count: int, spacing: float) -> Tensor:
        knots = self.normal(count, 2 + int(self.bins / spacing))
        curves: Tensor = nn.functional.interpolate(knots[None], self.bins, mode="linear")[0]
        return curves


def _copy(
    binned: Tensor, continuum: Tensor, of: Perturbation, variation: Variation | None, draw: _Draws
) -> Tensor:
    """The plasma's changes, then the spectrometer's, and then the detector's."""
    count, bins = binned.shape
    light = binned - continuum
    if of.lines:
        light *= (of.lines * draw.share(count) * draw.local(count, 2 * of.width)).exp_()
    if of.glow:
        glow = draw.local(count, 8 * of.width).relu_().square_()
        strength = light.sum(dim=1, keepdim=True) / (glow.sum(dim=1, keepdim=True) + 1)
        light += of.glow * draw.share(count) * strength * glow
    if of.continuum:
        light += continuum * (of.continuum * draw.smooth(count, 2)).exp_()
    if variation:
        modes = variation.plasma_modes
        swing = of.plasma * draw.share(count).sqrt() * draw.normal(count, len(modes)) @ modes
        light *= swing.clamp_(-LARGEST_SWING, LARGEST_SWING).exp_()

    least, most = of.blur
    light = on_another_instrument(
        light,
        shift=of.shift * of.width * draw.smooth(count, 2) if of.shift else 0.0,
        blur=least + (most - least) * draw.share(count),
        background=of.background * (draw.normal(count, 1) + 0.4 * draw.smooth(count)).exp_()
        if of.background
        else 0.0,
        gain=(of.response * draw.smooth(count)).exp_(),
        wings=max(1, round(WINGS * of.width)),
    )

    loudness = of.noise * draw.share(count)
    if variation:
        noise = loudness * light.sum(dim=1, keepdim=True) * variation.noise
    else:
        steps = np.sort((binned[:, 1::5] - binned[:, :-1:5]).abs_().numpy())
        middle = steps[:, [(steps.shape[1] - 1) // 2, steps.shape[1] // 2]]
        noise = loudness * torch.from_numpy(middle.mean(axis=1, keepdims=True))
    light.addcmul_(noise, draw.normal(count, bins))
    if not of.clipped:
        return light
    ceiling = torch.where(draw.share(count) < of.clipped, 0.3 + 0.7 * draw.share(count), 1)
    return light.minimum(ceiling * light.amax(dim=1, keepdim=True))
