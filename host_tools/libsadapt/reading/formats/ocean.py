"""Ocean Insight's text: two columns, or a row for each scan led by its time stamps."""

import re
from dataclasses import replace
from itertools import dropwhile, takewhile
from pathlib import Path

from libsadapt.errors import InputError
from libsadapt.reading.grid import Grid, numbered_lines
from libsadapt.reading.layouts import find_sheet
from libsadapt.reading.options import ReadOptions
from libsadapt.reading.recording import NotSpectraError, Recording

SIGNATURE = re.compile(r">>>\s*begin\s[\w ]*spectral data", re.IGNORECASE)
END = re.compile(r"\W*>>>\s*end\s", re.IGNORECASE)
PIXELS = re.compile(r"number of pixels in [a-z ]*spectrum\W*(\d+)", re.IGNORECASE)
AXIS_MODE = re.compile(r"xaxis mode\W*([a-z]+)", re.IGNORECASE)


def parse(path: Path, text: str, options: ReadOptions) -> Recording:
    """Read the scans as the shots of one spot."""
    lines = dropwhile(lambda line: not SIGNATURE.search(line[1]), numbered_lines(text))
    next(lines)
    grid = Grid(path, takewhile(lambda line: not END.match(line[1]), lines), options)
    try:
        sheet = find_sheet(grid, options)
    except NotSpectraError as error:
        raise InputError(f"{error}, though it is an Ocean Insight export") from error
    mode, pixels = AXIS_MODE.search(text), PIXELS.search(text)
    sheet = replace(sheet, heading=mode[1] if mode else "")
    recording = sheet.recording(path, "Ocean Insight text", shots=True)
    if pixels and int(pixels[1]) != len(sheet.wavelength):
        return recording.noting(
            f"has {len(sheet.wavelength):,} channels, but its preamble says {int(pixels[1]):,}; "
            "it may be cut short"
        )
    return recording
