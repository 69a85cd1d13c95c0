"""An axis that is kept apart from its spectra."""

from pathlib import Path

import numpy as np

from libsadapt.arrays import Doubles
from libsadapt.reading.formats import read_file
from libsadapt.reading.options import ReadOptions


def read_axis(path: Path) -> Doubles:
    """The wavelengths of any file of spectra."""
    return np.asarray(read_file(path, ReadOptions()).spectra.wavelength)
