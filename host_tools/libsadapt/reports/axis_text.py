"""A wavelength axis in words."""

import numpy as np

from libsadapt.arrays import Doubles
from libsadapt.spectra.axis import ascending_channels, gaps

MOST_SPANS = 6


def describe_axis(wavelength: Doubles) -> str:
    """Such as `4,096 channels, 240.8–340.8 and 382.1–469.1 nm`."""
    rising = wavelength[ascending_channels(wavelength)]
    runs = np.split(rising, np.flatnonzero(gaps(rising)) + 1)
    spans = [f"{run[0]:.1f}–{run[-1]:.1f}" for run in runs]
    if len(spans) > MOST_SPANS:
        covered = f"{rising[0]:.1f}–{rising[-1]:.1f} nm with {len(spans) - 1} gaps"
    else:
        covered = " and ".join(filter(None, (", ".join(spans[:-1]), spans[-1]))) + " nm"
    overlap = len(wavelength) - len(rising)
    return f"{len(wavelength):,} channels, {covered}" + (
        f" ({overlap:,} overlap)" if overlap else ""
    )
