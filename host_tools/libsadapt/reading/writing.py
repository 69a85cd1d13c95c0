"""Spectra to an .npz, a block at a time."""

import shutil
import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from libsadapt.errors import InputError
from libsadapt.progress import progress
from libsadapt.reading.formats.npz import CORRECTION, VERSION, VERSION_KEY
from libsadapt.reading.recording import as_input_error
from libsadapt.spectra import Spectra
from libsadapt.spectra.spectra import BLOCK_BYTES, PER_ROW
from libsadapt.staging import staged_file


def write_npz(spectra: Spectra, path: str | Path) -> None:
    """Write spectra, in their own number type. The file appears whole or not at all."""
    arrays = {VERSION_KEY: np.array(VERSION), "wavelength": spectra.wavelength}
    arrays |= {key: value for key in PER_ROW if (value := getattr(spectra, key)) is not None}
    if spectra.composition is not None:
        arrays["oxides"] = np.array(spectra.oxides, np.str_)
    for key in sorted(set(() if spectra.correction is None else spectra.correction) - {""}):
        arrays[CORRECTION + key] = np.array(spectra.corrections[key].as_text().encode())
    if spectra.simulated:
        arrays["simulated"] = np.array(True)
    with staged_file(Path(path)) as staged, zipfile.ZipFile(staged, "w") as archive:
        needed = len(spectra) * spectra.intensity[0:1].nbytes
        if needed > (free := shutil.disk_usage(staged.parent).free):
            raise InputError(
                f"{path}: would take {needed / 1e9:,.1f} GB, and {free / 1e9:,.1f} are free"
            )
        with archive.open("intensity.npy", "w", force_zip64=True) as file:
            _write_intensity(spectra, file)
        for key, array in arrays.items():
            with archive.open(f"{key}.npy", "w", force_zip64=True) as file:
                np.lib.format.write_array(file, array, allow_pickle=False)


def arrays_in(path: Path) -> set[str]:
    """The arrays that writing to `path` would replace."""
    if not path.is_file() or not zipfile.is_zipfile(path):
        return set()
    with as_input_error(path, "an .npz file"), zipfile.ZipFile(path) as archive:
        return {name.removesuffix(".npy") for name in archive.namelist()}


def may_hold_measurements(path: Path) -> bool:
    """Whether `path` is a file with anything but simulated spectra in it."""
    filled = path.is_file() and path.stat().st_size > 0
    return filled and not {VERSION_KEY, "simulated"} <= arrays_in(path)


def _write_intensity(spectra: Spectra, file: IO[bytes]) -> None:
    shape = len(spectra), len(spectra.wavelength)
    size = max(1, BLOCK_BYTES // (4 * shape[1]))
    first = spectra.intensity[0:size]
    dtype = first.dtype.newbyteorder("=")
    header = {"descr": dtype.str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    with progress(f"Writing {len(spectra):,} spectra", len(spectra)) as advance:
        for start in range(0, len(spectra), size):
            block = spectra.intensity[start : start + size] if start else first
            file.write(np.ascontiguousarray(block, dtype).data)
            advance(len(block))
