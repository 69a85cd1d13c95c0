"""One module for each format."""

import importlib
import stat
from pathlib import Path

from libsadapt.errors import InputError
from libsadapt.reading.limits import MOST_FILE_BYTES, refuse_above, refuse_huge_shape
from libsadapt.reading.options import ReadOptions
from libsadapt.reading.recording import Recording, blaming

# A module is imported only for its own files, since some need a heavy library.
MODULES = {
    ".npz": "npz",
    ".sav": "chemcam_sav",
    ".sif": "andor_sif",
    ".xlsx": "workbook",
    **dict.fromkeys((".h5", ".hdf5"), "emslibs"),
    **dict.fromkeys((".fits", ".fit"), "supercam"),
    **dict.fromkeys((".csv", ".tsv", ".txt", ".asc", ".dat", ".tab", ".prn"), "text_export"),
    **dict.fromkeys((".ttt", ".trt", ".xy"), "text_export"),
}
SUFFIXES = frozenset(MODULES)
READ_IN_BLOCKS = ("npz", "emslibs")


def read_file(path: Path, options: ReadOptions) -> Recording:
    """Read one file with the reader that its name calls for. An unknown kind may be text."""
    module = MODULES.get(path.suffix.lower(), "text_export")
    with blaming(path, "a file"):
        status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path}: is not a regular file")
    if module not in READ_IN_BLOCKS:
        refuse_above(MOST_FILE_BYTES, status.st_size, "bytes", path)
    recording: Recording = importlib.import_module(f"{__name__}.{module}").read(path, options)
    refuse_huge_shape(len(recording.spectra), len(recording.spectra.wavelength), path)
    if not len(recording.spectra) or not len(recording.spectra.wavelength):
        raise InputError(f"{path}: holds no spectra")
    return recording
