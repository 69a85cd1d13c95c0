"""Wavelength axes to simulate on. Any other array of wavelengths in nm will do as well."""

import numpy as np

from libsadapt.arrays import Doubles
from libsadapt.errors import InputError

# The first, middle and last wavelength of each of ChemCam's detectors.
CHEMCAM_DETECTORS = ((240.81, 293.28, 340.8), (382.14, 428.54, 469.09), (473.19, 698.3, 905.57))


def even_axis(low: float = 240.0, high: float = 850.0, channels: int = 8192) -> Doubles:
    """Evenly spaced channels from `low` to `high` nm."""
    if not low < high or not 16 <= channels <= 1 << 19:
        raise InputError("an axis runs from a low wavelength to a higher, in 16 to 524,288 steps")
    return np.linspace(low, high, channels)


def emslibs_axis() -> Doubles:
    """The EMSLIBS 2019 contest's 40,002 channels, 0.02 nm apart."""
    return even_axis(200.0, 1000.02, 40_002)


def chemcam_axis() -> Doubles:
    """Three detectors of 2,048 channels with gaps between them, close to ChemCam's."""
    place = np.linspace(-1, 1, 2048)
    curves = [np.polyfit((-1, 0, 1), detector, 2) for detector in CHEMCAM_DETECTORS]
    return np.array([np.polyval(curve, place) for curve in curves], np.float64).ravel().round(5)
