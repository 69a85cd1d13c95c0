"""The spectra that were found in a grid."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from libsadapt.arrays import Doubles
from libsadapt.reading.axis_check import stated_unit
from libsadapt.reading.labels.columns import Column
from libsadapt.reading.recording import Recording


@dataclass(frozen=True, eq=False)
class Sheet:
    """Spectra with the text around them.

    Args:
        layout: `rows` or `columns`.
        wavelength: [M] in the file's unit.
        intensity: [N, M], NaN for empty cells.
        heading: what stands at the head of the axis.
        names: [N] each spectrum's heading, or "".
        about: the other things that are said of each spectrum.
        series: whether the spectra are repeated scans of one axis.
    """

    layout: str
    wavelength: Doubles
    intensity: Doubles
    heading: str
    names: list[str]
    about: list[Column]
    series: bool = False

    def take(self, spectra: list[int]) -> "Sheet":
        """Only these spectra."""
        return replace(
            self,
            intensity=self.intensity[spectra],
            names=[self.names[place] for place in spectra],
            about=[column.take(spectra) for column in self.about],
        )

    def recording(self, path: Path, format: str, *, shots: bool) -> Recording:
        """The spectra, as the shots of one spot or as unrelated."""
        recording = Recording.of_shots(path, format, self.intensity, self.wavelength)
        if holed := np.count_nonzero(np.isnan(self.intensity).any(axis=1)):
            recording = recording.noting(f"values are missing in {holed:,} of its spectra")
        recording = replace(recording, unit=stated_unit(self.heading))
        return recording if shots else recording.changed(shot=None)
