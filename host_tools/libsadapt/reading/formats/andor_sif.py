"""Andor's binary .sif."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import sif_parser

from libsadapt.errors import InputError
from libsadapt.reading.axis_check import stated_unit
from libsadapt.reading.options import ReadOptions
from libsadapt.reading.recording import Recording, blaming
from libsadapt.spectra import Spectra

FORMAT = "Andor .sif"


class _EndingFile(io.BufferedReader):
    """sif_parser waits for ever at the end of a header that was cut short, unless reads raise."""

    def read(self, size: int | None = -1, /) -> bytes:
        if not (data := super().read(size)) and size:
            raise EOFError("it is cut short")
        return data


def read(path: Path, options: ReadOptions) -> Recording:
    """Read the frames as the shots of one spot, or each track as a spectrum."""
    with blaming(path, "an Andor .sif file"), _EndingFile(io.FileIO(path)) as file:
        frames, facts = sif_parser.np_open(file)
        count, tracks, channels = frames.shape
        # The library sizes the axis by the whole image, which is one track only if binned.
        axes = sif_parser.utils.extract_calibration(facts | {"ImageLength": channels})
    axes = np.atleast_2d(np.arange(1.0, channels + 1) if axes is None else axes)
    if (axes != axes[0]).any():
        raise InputError(f"{path}: its frames have different axes; glue them before exporting")
    intensity = frames.reshape(count * tracks, channels)
    if tracks > 1:
        spectra = Spectra(intensity, axes[0], name=str(path))
        recording = Recording(
            path, FORMAT, spectra, (f"each of its {tracks} tracks is a spectrum",)
        )
    else:
        recording = Recording.of_shots(path, FORMAT, intensity, axes[0])
    return replace(recording, unit=stated_unit(facts["FrameAxis"].decode("latin-1")))
