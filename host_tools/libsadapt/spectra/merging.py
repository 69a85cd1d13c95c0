"""Several sets of spectra as one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from libsadapt.arrays import Array, Doubles
from libsadapt.errors import InputError
from libsadapt.spectra.analytes import all_analytes
from libsadapt.spectra.axis import LEAST_COVERAGE, Resampler
from libsadapt.spectra.preparation import Preparation
from libsadapt.spectra.spectra import Spectra
from libsadapt.spectra.stored import LazyRows, end_to_end

# Axes that differ by less than this share of a channel were only rounded differently.
ROUNDING = 0.02
NOT_A_SHOT = -1
UNKNOWN = {
    **dict.fromkeys(("label", "sample", "source", "spectrum_name", "site", "fired"), ""),
    **dict.fromkeys(("answer", "warning", "correction"), ""),
    "index": 0,
    "shot": NOT_A_SHOT,
    "saturated": False,
    "x": np.nan,
    "y": np.nan,
}


def same_axis(first: Doubles, second: Doubles, within: float = ROUNDING) -> bool:
    """Whether two axes name the same channels, to `within` a share of one."""
    if first.shape != second.shape:
        return False
    if np.array_equal(first, second):
        return True
    return bool(np.abs(first - second).max() <= within * np.median(np.abs(np.diff(first))))


def stacked(sets: Sequence[Spectra], name: str) -> Spectra:
    """Sets on one axis, end to end. What only some of them know is unknown in the others."""
    if len(sets) == 1:
        return sets[0]
    fields: dict[str, Any] = {}
    for field, unknown in UNKNOWN.items():
        values = [getattr(spectra, field) for spectra in sets]
        if any(value is not None for value in values):
            fields[field] = np.concatenate(
                [
                    np.full(len(spectra), unknown) if value is None else value
                    for spectra, value in zip(sets, values, strict=True)
                ]
            )
    if oxides := all_analytes(spectra.oxides for spectra in sets):
        fields["composition"] = np.concatenate([part.contents(oxides) for part in sets])
    fields["corrections"] = {key: c for part in sets for key, c in part.corrections.items()}
    fields["simulated"] = any(spectra.simulated for spectra in sets)
    intensity = end_to_end([spectra.intensity for spectra in sets])
    return Spectra(intensity, sets[0].wavelength, oxides=oxides, name=name, **fields)


def on_axis_of(first: Spectra, spectra: Spectra, preparation: Preparation) -> Spectra:
    """Resample, as rows are asked for. The channels that `preparation` uses must be covered."""
    if same_axis(first.wavelength, spectra.wavelength):
        return spectra
    resampler = Resampler.between(spectra.wavelength, first.wavelength)
    used = preparation.uses(first.wavelength)
    missing = first.wavelength[used & ~resampler.covered]
    if len(missing) > (1 - LEAST_COVERAGE) * used.sum():
        raise InputError(
            f"{spectra.name}: its axis covers {1 - len(missing) / used.sum():.1%} of the channels "
            f"of {first.name}, and {LEAST_COVERAGE:.0%} is needed; the rest lie between "
            f"{missing.min():.1f} and {missing.max():.1f} nm. Train with --range or --mask to "
            "leave those out"
        )
    shape, fetch = (len(spectra), len(first.wavelength)), partial(_resampled, spectra, resampler)
    intensity = LazyRows(shape, np.dtype(np.float32), fetch)
    return replace(spectra, intensity=intensity, wavelength=first.wavelength)


def _resampled(spectra: Spectra, resampler: Resampler, start: int, stop: int) -> Array:
    return resampler(spectra.rows(start, stop))
