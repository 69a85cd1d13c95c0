"""`--wavelengths`: an axis that takes the place of the files' own."""

from pathlib import Path

import numpy as np

from libsadapt.arrays import Doubles
from libsadapt.errors import InputError
from libsadapt.reading.axis_check import (
    in_nanometres,
    is_axis,
    is_counting,
    is_descending,
    is_nanometres,
)
from libsadapt.reading.formats import read_file
from libsadapt.reading.grid import DELIMITERS, numbered_lines
from libsadapt.reading.notation import parse_number
from libsadapt.reading.options import DEFAULT_OPTIONS, ReadOptions
from libsadapt.reading.recording import Recording
from libsadapt.reading.text import is_text, read_text


def read_axis(path: Path) -> Doubles:
    """The wavelengths of a list, of a table of pixels and wavelengths, or of a file of spectra."""
    if (numbers := _listed(path)) is not None:
        return numbers
    spectra = read_file(path, ReadOptions(columns=("*",))).spectra
    first = spectra.intensity[0:1][0].astype(np.float64)
    return first if is_counting(spectra.wavelength) and is_axis(first) else spectra.wavelength


def is_axis_list(path: Path) -> bool:
    """Whether a file has one wavelength a line, as `axis` writes it."""
    try:
        return _listed(path) is not None
    except InputError:
        return False


def _listed(path: Path) -> Doubles | None:
    """A file's numbers if most lines hold just one. Text may stand above and below them."""
    if not is_text(path, DEFAULT_OPTIONS):
        return None
    lines = list(numbered_lines(read_text(path, DEFAULT_OPTIONS)))
    cells = [line.strip(DELIMITERS + "\"'\x1a") for _, line in lines]
    parsed = np.array([parse_number(cell.replace(",", "."), ".") for cell in cells], np.float64)
    if 2 * len(rows := np.flatnonzero(np.isfinite(parsed))) <= len(lines):
        return None
    for row in rows[:-1][np.diff(rows) > 1] + 1:
        raise InputError(f"{path}: line {lines[row][0]} has {cells[row][:40]!r}, not a wavelength")
    if not is_axis(parsed[rows]):
        raise InputError(f"{path}: its numbers do not rise or fall as wavelengths do")
    return np.asarray(parsed[rows])


def with_axis(recording: Recording, given: Doubles, options: ReadOptions) -> Recording:
    """A recording whose channels are in rising order, on the `given` axis."""
    spectra, pixels = recording.spectra, recording.unit == "pixels"
    if len(given) != len(spectra.wavelength):
        raise InputError(
            f"{spectra.name}: has {len(spectra.wavelength):,} channels, "
            f"but {options.wavelengths} has {len(given):,} wavelengths"
        )
    # `--unit` may be meant for the file's own axis, which is of no more use.
    unit = "auto" if is_nanometres(given) and not pixels else options.unit
    axis = in_nanometres(given, None, unit, str(options.wavelengths))
    # Wavelengths may fall as pixel numbers or wavenumbers rise, but not as wavelengths do.
    if is_descending(axis) and recording.unit not in ("pixels", "wavenumbers"):
        axis = axis[::-1]
    return recording.on_axis(axis, "nm")
