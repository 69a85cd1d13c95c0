"""`sample`: new spectra from a model's density."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from libsadapt.arrays import Floats
from libsadapt.bundle import Bundle
from libsadapt.errors import InputError
from libsadapt.reading.writing import may_hold_measurements, write_npz
from libsadapt.spectra import Spectra
from libsadapt.spectra.axis import Resampler
from libsadapt_models.draws import SpectrumDraws
from libsadapt_models.flow import RealNvp

MOST_SPECTRA = 1_000_000


@dataclass(frozen=True, eq=False)
class _DrawnRows:
    """Spectra that exist only as their scores until rows are asked for."""

    draws: SpectrumDraws
    scores: torch.Tensor
    onto_channels: Resampler

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.scores), len(self.onto_channels.left)

    def __getitem__(self, rows: slice, /) -> Floats:
        light = self.onto_channels(self.draws.light(self.scores[rows]).numpy())
        return np.asarray(light / light.mean(axis=1, keepdims=True), np.float32)


def sample(
    model: str | os.PathLike[str],
    count: int = 100,
    *,
    out: str | os.PathLike[str] | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Spectra:
    """Draw spectra from the flow, through the inverse NMF, on the model's channels.

    They are never negative, have a mean of 1, and are marked as simulated.

    Args:
        model: a bundle.
        count: how many.
        out: an `.npz` file to write as well.
        seed: decides the draws.
        overwrite: whether `out` may be replaced even if its spectra are not simulated.
    """
    if not 1 <= count <= MOST_SPECTRA:
        raise InputError(f"the number of spectra must be from 1 to {MOST_SPECTRA:,}, not {count:,}")
    if out is not None and Path(out).suffix.lower() != ".npz":
        raise InputError(f"{out}: the output's name must end in .npz")
    if out is not None and not overwrite and may_hold_measurements(Path(out)):
        raise InputError(f"{out}: may hold measured spectra; pass --overwrite to replace it")
    bundle = Bundle.open(model)
    settings = bundle.manifest["density"]
    rank = settings["rank"]
    with torch.random.fork_rng():
        flow = RealNvp(torch.nn.Linear(rank, rank))
    torch.nn.utils.vector_to_parameters(torch.tensor(bundle.array("flow.f32")), flow.parameters())
    basis = torch.tensor(bundle.array("nmf_basis.f32")).reshape(rank, -1)
    draws = SpectrumDraws(flow, basis, settings["roots"])
    onto_channels = Resampler.between(bundle.array("nmf_wavelength.f64"), bundle.wavelength)
    rows = _DrawnRows(draws, draws.scores(count, seed), onto_channels)
    spectra = Spectra(rows, bundle.wavelength, name=f"spectra drawn from {model}", simulated=True)
    if out is not None:
        write_npz(spectra, Path(out))
    return spectra
