"""SuperCam's calibrated LIBS products, in FITS."""

import warnings
from pathlib import Path

import numpy as np
from astropy.io import fits

from libsadapt.arrays import Array
from libsadapt.reading.options import ReadOptions
from libsadapt.reading.recording import NotSpectraError, Recording, blaming


def read(path: Path, options: ReadOptions) -> Recording:
    """Read the shots, and which of them the instrument found saturated."""
    with blaming(path, "a FITS file"), warnings.catch_warnings():
        # Astropy only warns of a file that is cut short.
        warnings.simplefilter("ignore")
        warnings.filterwarnings("error", ".*(truncated|Error validating header|Missing END)")
        with path.open("rb") as file, fits.open(file, memmap=False, lazy_load_hdus=False) as tables:
            if "SPECTRA" not in tables or "WAVELENGTH" not in tables:
                raise NotSpectraError(f"{path}: lacks SuperCam's tables SPECTRA and WAVELENGTH")
            intensity = _columns(tables["SPECTRA"].data)
            wavelength = tables["WAVELENGTH"].data.field(0)
            masks = _columns(tables["SATURATION"].data) if "SATURATION" in tables else None
    recording = Recording.of_shots(path, "SuperCam FITS", intensity, wavelength)
    if masks is None or masks.shape != intensity.shape:
        return recording
    return recording.changed(saturated=(masks > 0).any(axis=1))


def _columns(table: fits.FITS_rec) -> Array:
    return np.stack([table[name] for name in table.names])
