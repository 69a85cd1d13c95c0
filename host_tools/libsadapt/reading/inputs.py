"""From what the user names to spectra."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from libsadapt.errors import InputError
from libsadapt.reading.formats import read_file
from libsadapt.reading.merging import on_axis_of, same_axis, stacked
from libsadapt.reading.options import DEFAULT_OPTIONS, ReadOptions
from libsadapt.reading.recording import Recording, listed
from libsadapt.spectra import Preparation, Spectra

Input = str | Path | Spectra
WHOLE_AXIS = Preparation()


def survey(*inputs: Input, options: ReadOptions = DEFAULT_OPTIONS) -> list[Recording]:
    """What each file holds."""
    recordings = []
    for given in inputs:
        if isinstance(given, Spectra):
            recording = Recording(None, "in memory", given)
        else:
            recording = read_file(Path(given), options)
        spectra = recording.spectra
        if not len(spectra):
            raise InputError(f"{spectra.name}: holds no spectra")
        if spectra.source is None:
            recording = recording.changed(source=np.broadcast_to(spectra.name, len(spectra)))
        if spectra.index is None:
            recording = recording.changed(index=np.arange(len(spectra)))
        recordings.append(recording)
    return recordings


def read_each(
    *inputs: Input, options: ReadOptions = DEFAULT_OPTIONS, preparation: Preparation = WHOLE_AXIS
) -> list[Spectra]:
    """Spectra as recorded and in order. Neighbours on one axis are one set."""
    runs: list[list[Spectra]] = []
    for recording in survey(*inputs, options=options):
        if not runs or not same_axis(runs[-1][0].wavelength, recording.spectra.wavelength):
            runs.append([])
        runs[-1].append(recording.spectra)
    return [stacked(run, _name(run)) for run in runs]


def read(
    *inputs: Input, options: ReadOptions = DEFAULT_OPTIONS, preparation: Preparation = WHOLE_AXIS
) -> Spectra:
    """All the spectra as one set, on the axis of the first."""
    sets = read_each(*inputs, options=options, preparation=preparation)
    return stacked([on_axis_of(sets[0], spectra, preparation) for spectra in sets], _name(sets))


def _name(sets: Sequence[Spectra]) -> str:
    return listed([spectra.name for spectra in sets], 2)
