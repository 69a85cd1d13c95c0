"""Text from Avantes's AvaSoft."""

import re

from libsadapt.errors import InputError
from libsadapt.reading.grid import Grid
from libsadapt.reading.layouts import find_sheet
from libsadapt.reading.options import ReadOptions
from libsadapt.reading.recording import Recording

SIGNATURE = re.compile(
    r"data measured with spectrometer|\bwave\W+(?:sample\W+dark|dark\W+ref)", re.IGNORECASE
)


def parse(grid: Grid, options: ReadOptions) -> Recording:
    """Read `Sample`, without the dark, the reference and what was computed from them."""
    sheet = find_sheet(grid, options)
    if not (sample := [p for p, name in enumerate(sheet.names) if name.casefold() == "sample"]):
        if len(sheet.names) > 1:
            raise InputError(f"{grid.path}: is from AvaSoft, but has no column headed Sample")
        sample = [0]
    return sheet.take(sample).recording(grid.path, "Avantes text", shots=True)
