"""What was understood of one file."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from libsadapt.arrays import Array, Doubles, Flags
from libsadapt.errors import InputError, LibsadaptError
from libsadapt.reading.axis_check import is_descending
from libsadapt.spectra import Spectra
from libsadapt.spectra.stored import side_by_side

CUT_SHORT = "it may be cut short"


class NotSpectraError(InputError):
    """A file that holds something else. In a folder it is passed over."""


@dataclass(frozen=True, eq=False)
class Recording:
    """One file's spectra, with how they were read.

    Args:
        path: the file, or None for spectra that were given in memory.
        format: the format's name, for people.
        spectra: the values as recorded.
        notices: what the reader left out or assumed.
        unit: the unit of the axis, where the file states it.
        folders: the folders between the input and the file, outermost first.
        outer: the folder that holds those, where inputs were given from several.
        parts: the files that were joined, if there is one for each band.
        unlisted: [N] which spectra have no row in the table of labels, if there is one.
        matched_by: the kind of name by which most spectra found their row, such as `folder`.
        spare_rows: the line and name of each row of that table that no input has spectra for.
    """

    path: Path | None
    format: str
    spectra: Spectra
    notices: tuple[str, ...] = ()
    unit: str | None = None
    folders: tuple[str, ...] = ()
    outer: str | None = None
    parts: tuple[Path, ...] = ()
    unlisted: Flags | None = None
    matched_by: str = ""
    spare_rows: tuple[tuple[int, str], ...] = ()

    @classmethod
    def of_shots(cls, path: Path, format: str, intensity: Array, wavelength: Array) -> "Recording":
        """The shots of one spot. A lone spectrum may well be a mean, so it counts as no shot."""
        shot = np.arange(len(intensity)) if len(intensity) > 1 else None
        return cls(path, format, Spectra(intensity, wavelength, shot=shot, name=str(path)))

    @classmethod
    def of_frames(cls, path: Path, format: str, frames: Array, wavelength: Array) -> "Recording":
        """A camera's [frames, tracks, channels]. The frames of one track are one spot's shots."""
        recording = cls.of_shots(path, format, frames.reshape(-1, frames.shape[2]), wavelength)
        if (tracks := frames.shape[1]) == 1:
            return recording
        return recording.changed(shot=None).noting(f"each of its {tracks} tracks is a spectrum")

    def changed(self, **fields: Any) -> "Recording":
        """A copy in which these fields of the spectra are replaced."""
        return replace(self, spectra=replace(self.spectra, **fields))

    def on_axis(self, axis: Doubles, unit: str | None) -> "Recording":
        """A copy on this axis, with the channels turned round if it falls."""
        rows = self.spectra.intensity
        if is_descending(axis):
            rows = rows[:, ::-1] if isinstance(rows, np.ndarray) else side_by_side([rows], -1)
            axis = axis[::-1]
        spectra = replace(self.spectra, wavelength=axis, intensity=rows)
        return replace(self, spectra=spectra, unit=unit)

    def noting(self, *notices: str) -> "Recording":
        """A copy with more notices."""
        return replace(self, notices=(*self.notices, *notices))


@contextmanager
def as_input_error(path: Path, format: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into one line that names the file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except LibsadaptError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.strerror and error.filename:
            raise InputError(f"{error.filename}: {error.strerror}") from error
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"{path}: is damaged, or is not {format} ({cause})") from error


def shared_axis(axes: Sequence[Array] | Array, path: Path) -> Array:
    """The axis of a file's spectra. Raises if they have several."""
    if not all(np.array_equal(axis, axes[0], equal_nan=True) for axis in axes):
        raise InputError(f"{path}: its spectra have different axes; save each as a file")
    return np.asarray(axes[0])


def listed(names: Sequence[object], most: int = 8) -> str:
    """The first few names, for a message."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + rest
