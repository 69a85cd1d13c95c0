"""What the linear baselines are given: the spectra, prepared as a chemometrician would."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, minimum_filter1d

from libsadapt.arrays import Doubles, Floats, Indices
from libsadapt.spectra import Spectra
from libsadapt.spectra.axis import Resampler
from libsadapt.training.components import principal_axes

# PLS and PCA are the same in any orthonormal basis, and this many spectra lose nothing in theirs.
MOST_COORDINATES = 200
BLUR_CHANNELS = 1.5
CONTINUUM_CHANNELS = 101


def baseline_features(resampled: Floats) -> Floats:
    """At full resolution: a blur, the rolling minimum removed, unit area and a square root."""
    light = gaussian_filter1d(resampled, BLUR_CHANNELS, axis=1)
    light -= minimum_filter1d(light, CONTINUUM_CHANNELS, axis=1)
    features: Floats = np.sqrt(light / np.maximum(light.sum(axis=1, keepdims=True), 1e-30))
    return features


def baseline_coordinates(spectra: Spectra, wavelength: Doubles, answer: Indices) -> Doubles:
    """Principal components of the features of each `answer`'s [N] spectra, summed."""
    resample = Resampler.between(spectra.wavelength, wavelength)
    rows = np.zeros((answer.max() + 1, len(wavelength)), np.float32)
    for start, block in spectra.blocks():
        for place, row in zip(answer[start:], resample(block), strict=False):
            rows[place] += row
    for row in rows:
        row[:] = baseline_features(row[None])[0]
    rows -= rows.mean(axis=0)
    return np.asarray(rows @ principal_axes(rows, MOST_COORDINATES).T, np.float64)
