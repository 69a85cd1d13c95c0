"""`axis`: the wavelengths of an instrument's channels, from the lines in its spectra."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from libsadapt.errors import InputError
from libsadapt.lines.axis_fit import AxisFit, fit_axis
from libsadapt.reading import Input, ReadOptions, survey
from libsadapt.reading.given_axis import is_axis_list
from libsadapt.reading.options import DEFAULT_OPTIONS
from libsadapt.reports.shots import Shots
from libsadapt.spectra import Preparation
from libsadapt.spectra.merging import same_axis
from libsadapt.staging import staged_file


def axis(
    *inputs: Input,
    out: str | os.PathLike[str] | None = None,
    peaks: Mapping[float, float] | None = None,
    reading: ReadOptions = DEFAULT_OPTIONS,
) -> AxisFit:
    """Fit the wavelength axis to the spectra's own lines. Raises if no fit can be vouched for.

    Args:
        inputs: files, folders or `Spectra`, all on one axis.
        out: a file to write the axis to, which `ReadOptions(wavelengths=...)` takes.
        peaks: the true wavelengths in nm of some places on the axis, such as `{401.12: 393.37}`.
            Two or three are needed for pixel numbers, or for an error of more than a few nm.
        reading: how to read the files.
    """
    target, pairs = None if out is None else Path(out), list((peaks or {}).items())
    if target and target.is_file() and target.stat().st_size and not is_axis_list(target):
        raise InputError(f"{target}: is not a list of wavelengths, so it cannot be the output")
    without = [target] if target else []
    recordings = survey(*inputs, options=reading, without=without, pixels=True)
    first, *others = (recording.spectra for recording in recordings)
    for other in others:
        if not same_axis(first.wavelength, other.wavelength):
            raise InputError(f"{other.name}: has another axis than {first.name}; fit them apart")
    if recordings[0].unit == "pixels" and len(pairs) < 2:
        raise InputError(
            f"{first.name}: its axis is pixel numbers, so name two or three peaks that you know, "
            "as in --peak 612=393.37. `libsadapt inspect` draws the spectra"
        )
    fit = fit_axis(first.wavelength, Shots([first, *others], Preparation()).few_means(), pairs)
    if target:
        with staged_file(target) as staged:
            np.savetxt(staged, fit.wavelength, "%.4f")
    return fit
