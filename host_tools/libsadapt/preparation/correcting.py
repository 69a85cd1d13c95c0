"""Applying a device's drift correction: the twin of `runtime/spectrum/corrector.cpp`."""

import numpy as np

from libsadapt.arrays import Array, Doubles, Floats
from libsadapt.preparation.front_end import FrontEnd
from libsadapt.spectra.correction import DriftCorrection, Numbers

LOBES = 3


def at_home(front_end: FrontEnd, correction: DriftCorrection, resampled: Floats) -> Floats:
    """[N, channels] as recorded to [N, bins] as the trained instrument would have given them.

    Where the runtime fills a lost bin from its model, this takes the nearest that is left.
    """
    light = np.maximum(
        front_end.bin(_bridged(front_end, correction, resampled)) - correction.dark, 0
    )
    level = _level(light)
    root, centres = np.sqrt(light / level), front_end.bin_wavelength

    def term(values: Numbers) -> Doubles:
        return np.interp(centres, correction.wavelength, values) if values else 0 * centres

    shift, width = term(correction.shift), term(correction.width)
    for _, bins, _ in front_end.spans():
        if bins.stop - bins.start > 2:
            moved = _moved(root[:, bins], centres[bins], shift[bins])
            share = width[bins] / (2 * np.gradient(centres[bins]) ** 2)
            moved[:, 1:-1] -= share[1:-1] * np.diff(moved, 2)
            root[:, bins] = moved
    light = np.square(np.maximum(root, 0)) * np.exp(-term(correction.gain))
    meter = term(correction.meter)
    brightness = light @ meter * (sum(correction.meter) / (meter.sum() or 1))
    light = np.maximum(light - brightness[:, None] * term(correction.background), 0)
    return np.asarray(light * level / _level(light), np.float32)


def _level(light: Array) -> Array:
    return np.asarray(light.mean(axis=1, keepdims=True).clip(np.finfo(np.float32).tiny))


def _bridged(front_end: FrontEnd, correction: DriftCorrection, resampled: Floats) -> Floats:
    """With a straight line across each run of broken channels."""
    axis = front_end.wavelength
    places = np.interp(correction.broken, axis, np.arange(len(axis)), np.nan, np.nan)
    broken = np.unique(np.rint(places[np.isfinite(places)]).astype(np.int64))
    if not 0 < len(broken) < len(axis):
        return resampled
    whole, bridged = np.delete(np.arange(len(axis)), broken), resampled.copy()
    for row in bridged:
        row[broken] = np.interp(broken, whole, row[whole])
    return bridged


def _moved(root: Floats, centres: Doubles, shift: Doubles) -> Floats:
    """Each bin read where its light has gone, by Lanczos's kernel."""
    source = np.interp(centres + shift, centres, np.arange(len(centres)))
    taps = np.floor(source).astype(np.int64) + np.arange(1 - LOBES, LOBES + 1)[:, None]
    weights = np.sinc(source - taps) * np.sinc((source - taps) / LOBES)
    weights /= weights.sum(axis=0)
    moved = np.zeros_like(root)
    for tap, weight in zip(taps.clip(0, len(centres) - 1), weights.astype(np.float32), strict=True):
        moved += root[:, tap] * weight
    return moved
