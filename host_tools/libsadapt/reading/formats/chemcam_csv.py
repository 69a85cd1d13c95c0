"""ChemCam's clean calibrated spectra (CCS) as .csv."""

import re
from itertools import takewhile

from libsadapt.errors import InputError
from libsadapt.reading.grid import Grid
from libsadapt.reading.layouts import find_sheet
from libsadapt.reading.options import ReadOptions
from libsadapt.reading.recording import Recording

SIGNATURE = re.compile(r"#\s*wave\W+shot ?1\b", re.IGNORECASE)
SIMULATED = re.compile(r"#\s*SIMULATED\s*=\s*1")
CHANNELS = 6144


def parse(grid: Grid, options: ReadOptions) -> Recording:
    """Read the shots, without the median and mean that follow them."""
    sheet = find_sheet(grid, options)
    shots = [place for place, name in enumerate(sheet.names) if "shot" in name.casefold()]
    if not shots:
        raise InputError(f"{grid.path}: its columns do not line up with their headings")
    recording = sheet.take(shots).recording(grid.path, "ChemCam CCS .csv", shots=True)
    preamble = (" ".join(grid.cells(row)) for row in takewhile(grid.is_comment, range(len(grid))))
    recording = recording.changed(simulated=any(map(SIMULATED.match, preamble)))
    if len(sheet.wavelength) != CHANNELS:
        return recording.noting(
            f"has {len(sheet.wavelength):,} channels, not ChemCam's {CHANNELS:,}; "
            "it may be cut short"
        )
    return recording
