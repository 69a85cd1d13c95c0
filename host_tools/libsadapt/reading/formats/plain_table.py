"""Spectra in rows or columns. Andor's .asc and SciAps's .csv are the case of two columns."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from libsadapt.reading.grid import Grid
from libsadapt.reading.labels.analytes import read_analyses
from libsadapt.reading.labels.columns import label_column, sample_column
from libsadapt.reading.layouts import Sheet, find_sheet
from libsadapt.reading.options import DEFAULT_OPTIONS, ReadOptions
from libsadapt.reading.recording import Recording, listed

NOT_A_SPECTRUM = re.compile(
    r"(dark|background|reference|ref|mean|median|average|avg|sum|std|stdev|sd|error|uncertainty)"
    r"\W*(counts)?\W*",
    re.IGNORECASE,
)
SHOT = re.compile(r"(shot|pulse)[\W_]*\d+", re.IGNORECASE)


def parse(grid: Grid, options: ReadOptions) -> Recording:
    """Read the spectra, with the labels, samples and compositions that stand beside them."""
    sheet = find_sheet(grid, options)
    extras = [name for name in sheet.names if NOT_A_SPECTRUM.fullmatch(name)]
    notices = []
    if sheet.layout == "columns" and extras:
        kept = [place for place, name in enumerate(sheet.names) if name not in extras]
        # Where there are no shots, their mean is the spectrum.
        kept = kept or [p for p, name in enumerate(sheet.names) if name[0] in "mMaA"][:1] or [0]
        if left := [name for place, name in enumerate(sheet.names) if place not in kept]:
            notices.append(f"left out as not being shots: {listed(left)}")
        sheet = sheet.take(kept)
    shots = sheet.series or all(map(SHOT.fullmatch, sheet.names))
    format = f"table with spectra in {sheet.layout}"
    if len(sheet.names) == 1 or sheet.series:
        format = (
            "Andor .asc"
            if grid.path.suffix.lower() == ".asc"
            else f"one spectrum in {sheet.layout}"
        )
    recording = sheet.recording(grid.path, format, shots=shots).noting(*notices)
    if any(sheet.names) and len(sheet.names) + (sheet.layout == "rows") > 1 and not shots:
        recording = replace(recording, names=np.array(sheet.names))
    # The options that name columns are about the table of labels, if there is one.
    return _described(recording, sheet, grid, DEFAULT_OPTIONS if options.labels else options)


def _described(recording: Recording, sheet: Sheet, grid: Grid, options: ReadOptions) -> Recording:
    if not sheet.about:
        return recording
    label = label_column(sheet.about, options.label_column, grid.path)
    columns = {"label": label, "sample": sample_column(sheet.about)}
    fields: dict[str, Any] = {key: column.texts() for key, column in columns.items() if column}
    analyses = read_analyses([c for c in sheet.about if c is not label], options, grid.path)
    if analyses.oxides:
        fields |= {"composition": analyses.composition, "oxides": analyses.oxides}
    return recording.changed(**fields).noting(*analyses.notices)
