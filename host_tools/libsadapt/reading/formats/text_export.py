"""Text: an instrument's export, told by its first lines, or else a plain table."""

import re
from dataclasses import dataclass, replace
from itertools import dropwhile, groupby
from pathlib import Path

from libsadapt.errors import InputError
from libsadapt.reading.axis_check import LEAST_CHANNELS
from libsadapt.reading.formats import jcamp
from libsadapt.reading.grid import Grid, numbered_lines
from libsadapt.reading.layouts import find_sheet
from libsadapt.reading.layouts.kinds import UNHEADED
from libsadapt.reading.layouts.sheet import WHEN, iso_time
from libsadapt.reading.options import ReadOptions
from libsadapt.reading.recording import CUT_SHORT, NotSpectraError, Recording
from libsadapt.reading.text import read_text

FORMAT = "text"
HEAD_CHARACTERS = 100_000
# Settings are not looked for in the data, which are most of a file. Their first lines may be one's.
ONLY_NUMBERS = re.compile(r"(?<=\n)(?<=[-+\d.,;|\t \n]{40})[-+\deE.,;|\t \n]{200,}\n")


@dataclass(frozen=True)
class Export:
    """An instrument's text: a pattern that only it has, and the columns that hold its shots."""

    format: str
    signature: str
    columns: tuple[str, ...] = ()
    channels: int | None = None


ANDOR = Export("Andor .asc", r"acquisition mode\W+kinetic", UNHEADED)
OCEAN = Export("Ocean Insight text", r">>>\s*begin\s[\w ]*spectral data")
# A line that heads the wavelengths, their sum and an ion with its share, in any order.
IONS = r"(?m)^(?=.*wavelength)(?=.*\bsum\b).*(sum[\W(calc)]+\w\w? [ivx]+\b|\b\w\w? [ivx]+ \(\d)"
NIST = Export("NIST LIBS simulation", IONS, ("sum*",))
EXPORTS = (
    NIST,
    Export("ChemCam CCS .csv", r"#\s*wave\W+shot ?1\b", ("shot*",), 6144),
    Export("Avantes text", r"\bwave\W+(\w+\W+){0,2}sample\W+(dark|ref|\[|tra|abs)", ("sample*",)),
    OCEAN,
    ANDOR,
)


def read(path: Path, options: ReadOptions) -> Recording:
    """Read a file of text."""
    return parse(path, read_text(path, options), options)


def parse(path: Path, text: str, options: ReadOptions) -> Recording:
    """Read the spectra, and what the settings above or below them say."""
    tail = text[max(HEAD_CHARACTERS, len(text) - HEAD_CHARACTERS // 10) :]
    ends = f"{text[:HEAD_CHARACTERS]}\n{tail}" if len(tail) == HEAD_CHARACTERS // 10 else text
    ends = ends.replace("\r", "\n")
    ends = ONLY_NUMBERS.sub("\n0\n", ends)

    def setting(pattern: str) -> str:
        found = re.search(pattern, ends, re.IGNORECASE)
        return found[found.lastindex or 0] if found else ""

    if setting(r"##\s*(XY ?DATA|XY ?POINTS|PEAK ?TABLE|NTUPLES)\s*="):
        return jcamp.parse(path, text, options)
    export = next((e for e in EXPORTS if re.search(e.signature, ends, re.IGNORECASE)), None)
    wanted = options.columns or (export.columns if export else ())
    if not export and path.suffix.lower() == ".asc":
        export = ANDOR
    lines = numbered_lines(text)
    if export is OCEAN:
        next(dropwhile(lambda line: not re.search(OCEAN.signature, line[1], re.I), lines))
    try:
        sheet = find_sheet(Grid(path, lines, options), options, wanted)
    except NotSpectraError as error:
        once = [line for line, _ in groupby(text.splitlines())]
        if 2 * LEAST_CHANNELS < len(once) < 0.6 * len(text.splitlines()):
            return parse(path, "\n".join(once), options).noting("read each repeated line once")
        if export and export is not ANDOR:
            raise InputError(f"{error}, though it is {export.format}") from error
        raise
    format = f"table with spectra in {sheet.layout}"
    if export and (export is not ANDOR or not any(sheet.names)):
        tracks = setting(r"readout mode\W+(multi|random|image)")
        format, heading = export.format, setting(r"xaxis mode\W*([a-z]+)") or sheet.heading
        sheet = replace(sheet, heading=heading, series=not tracks)
    elif sheet.layout == "columns" and len(sheet.names) == 1:
        format = "two columns"
    recording = sheet.recording(path, format, options)
    if export is NIST or setting(r"#\W*SIMULATED\W+1"):
        recording = recording.changed(simulated=True)
    fired = iso_time(setting(rf"(?m)^\W*(?:{WHEN})\W+(\w.*:.*\w)"))
    if fired and recording.spectra.fired is None:
        recording = recording.changed(fired=[fired] * len(sheet.names))
    stated = setting(r"number of pixels in [a-z ]*spectrum\W*(\d+)")
    channels = int(stated) if stated else export and export.channels
    if channels and channels != len(sheet.wavelength):
        count = f"has {len(sheet.wavelength):,} channels, but its preamble says {channels:,}"
        return recording.noting(f"{count}; {CUT_SHORT}")
    return recording
