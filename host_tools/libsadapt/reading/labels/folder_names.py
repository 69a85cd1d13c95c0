"""Labels and samples from the folders that files lie in."""

import os
import unicodedata
from pathlib import Path

import numpy as np

from libsadapt.errors import InputError
from libsadapt.reading.bands import is_band
from libsadapt.reading.recording import Recording


def named_by_pattern(recording: Recording, pattern: str) -> Recording:
    """Apply a pattern such as `label/sample` to the folders just above the file."""
    if recording.path is None:
        return recording
    roles, folders = pattern.split("/"), _folders_above(recording.path)
    if len(folders) < len(roles):
        raise InputError(f"{recording.path}: lies in too few folders for --folders {pattern}")
    return _named(recording, dict(zip(roles, folders[-len(roles) :], strict=True)))


def named_by_default(recording: Recording) -> Recording:
    """The outer folder is the label, and the next is the sample unless that is known."""
    roles = ("label", "sample") if recording.spectra.sample is None else ("label",)
    return _named(recording, dict(zip(roles, recording.folders, strict=False)))


def _folders_above(path: Path) -> list[str]:
    parts = Path(os.path.normpath(path.absolute())).parts[1:-1]
    return [name for name in parts if not is_band(name)]


def _named(recording: Recording, names: dict[str, str]) -> Recording:
    fields = {"label": names["label"]} if "label" in names else {}
    if "sample" in names:
        # basalt/1 and granite/1 are two specimens.
        fields["sample"] = "/".join(names[role] for role in ("label", "sample") if role in names)
    count = len(recording.spectra)
    return recording.changed(
        **{
            key: np.broadcast_to(unicodedata.normalize("NFC", name), count)
            for key, name in fields.items()
        }
    )
