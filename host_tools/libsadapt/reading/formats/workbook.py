"""A plain table in an .xlsx workbook."""

from dataclasses import replace
from pathlib import Path

from libsadapt.errors import InputError
from libsadapt.reading.formats import plain_table
from libsadapt.reading.grid import Grid
from libsadapt.reading.options import ReadOptions
from libsadapt.reading.recording import NotSpectraError, Recording
from libsadapt.reading.text import read_tables


def read(path: Path, options: ReadOptions) -> Recording:
    """Read the one sheet that holds spectra."""
    recordings, refusals = [], []
    for rows in read_tables(path):
        lines = ((number, "\t".join(cells)) for number, cells in _padded(rows))
        try:
            recordings.append(plain_table.parse(Grid(path, lines, options), options))
        except NotSpectraError as error:
            refusals.append(error)
    if not recordings:
        raise refusals[0]
    if len(recordings) > 1:
        raise InputError(f"{path}: has spectra on {len(recordings)} sheets; save each as a file")
    return replace(recordings[0], format=f"workbook: {recordings[0].format}")


def _padded(rows: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    width = max(len(cells) for _, cells in rows)
    return [(number, cells + [""] * (width - len(cells))) for number, cells in rows]
