"""Text files, which are told apart by their first lines."""

from pathlib import Path

from libsadapt.reading.formats import avantes, chemcam_csv, ocean, plain_table
from libsadapt.reading.grid import Grid, numbered_lines
from libsadapt.reading.options import ReadOptions
from libsadapt.reading.recording import Recording
from libsadapt.reading.text import read_text

HEAD_CHARACTERS = 100_000


def read(path: Path, options: ReadOptions) -> Recording:
    """Read an instrument's export, or else a plain table."""
    text = read_text(path)
    if ocean.SIGNATURE.search(text, 0, HEAD_CHARACTERS):
        return ocean.parse(path, text, options)
    grid = Grid(path, numbered_lines(text), options)
    if chemcam_csv.SIGNATURE.search(text, 0, HEAD_CHARACTERS):
        return chemcam_csv.parse(grid, options)
    if avantes.SIGNATURE.search(text, 0, HEAD_CHARACTERS):
        return avantes.parse(grid, options)
    return plain_table.parse(grid, options)
