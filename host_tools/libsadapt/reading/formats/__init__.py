"""One module for each format, each with `read(path, options) -> Recording`."""

import importlib
from pathlib import Path

from libsadapt.reading.options import ReadOptions
from libsadapt.reading.recording import NotSpectraError, Recording

# A module is imported only for its own files, since some need a heavy library.
MODULES = {".npz": "npz", ".h5": "emslibs", ".hdf5": "emslibs"}


def read_file(path: Path, options: ReadOptions) -> Recording:
    """Read one file with the reader that its name calls for."""
    if not (module := MODULES.get(path.suffix.lower())):
        raise NotSpectraError(f"{path}: is not in a known format")
    recording: Recording = importlib.import_module(f"{__name__}.{module}").read(path, options)
    return recording
