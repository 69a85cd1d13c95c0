"""An axis that is kept apart from its spectra."""

from pathlib import Path

import numpy as np

from libsadapt.arrays import Doubles
from libsadapt.reading.axis_check import is_axis, is_counting
from libsadapt.reading.formats import MODULES, read_file
from libsadapt.reading.grid import numbered_lines
from libsadapt.reading.notation import parse_number
from libsadapt.reading.options import DEFAULT_OPTIONS
from libsadapt.reading.text import read_text


def read_axis(path: Path) -> Doubles:
    """The wavelengths of a list, of a table of pixels and wavelengths, or of a file of spectra."""
    if MODULES.get(path.suffix.lower(), "text_export") == "text_export":
        lines = [line.strip().replace(",", ".") for _, line in numbered_lines(read_text(path))]
        numbers = [number for line in lines if (number := parse_number(line, ".")) is not None]
        if len(numbers) >= len(lines) - 1 and is_axis(np.array(numbers)):
            return np.array(numbers)
    spectra = read_file(path, DEFAULT_OPTIONS).spectra
    first = spectra.intensity[0:1][0].astype(np.float64)
    return first if is_counting(spectra.wavelength) and is_axis(first) else spectra.wavelength
