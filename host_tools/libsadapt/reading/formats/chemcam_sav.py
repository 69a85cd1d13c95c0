"""ChemCam's clean calibrated spectra (CCS) as an IDL save file."""

import warnings
from pathlib import Path

import numpy as np
from scipy.io import readsav

from libsadapt.reading.options import ReadOptions
from libsadapt.reading.recording import NotSpectraError, Recording, blaming

DETECTORS = ("uv", "vis", "vnir")


def read(path: Path, options: ReadOptions) -> Recording:
    """Read the shots of the three detectors, side by side."""
    with blaming(path, "an IDL save file"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        saved = readsav(str(path))
        if not all(name in saved and f"def{name}" in saved for name in DETECTORS):
            raise NotSpectraError(f"{path}: lacks ChemCam's uv, vis and vnir, or their axes")
        axes = [saved[f"def{name}"] for name in DETECTORS]
        shots = [saved[n].reshape(len(axis), -1) for n, axis in zip(DETECTORS, axes, strict=True)]
        intensity = np.concatenate(shots).T
    return Recording.of_shots(path, "ChemCam CCS .SAV", intensity, np.concatenate(axes))
