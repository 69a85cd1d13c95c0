"""An `.npz` that pulled spectra are added to. It remembers which shot each row is."""

import json
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from libsadapt.arrays import Array, Flags, Names
from libsadapt.client.protocol import Fields
from libsadapt.errors import InputError
from libsadapt.reading import read, write_npz
from libsadapt.reading.formats.npz import VERSION_KEY
from libsadapt.reading.writing import arrays_in
from libsadapt.spectra import Spectra
from libsadapt.spectra.merging import stacked
from libsadapt.spectra.spectra import PER_ROW
from libsadapt.staging import staged_file, sync

IDENTITY_KEY = "libsadapt_shots"
# The number and the spot are 0 for a shot that is not known as one of a device's answers.
IDENTITY = np.dtype([("hash", "S16"), ("device", "S16"), ("number", "<i8"), ("spot", "<i8")])
WRITTEN = {VERSION_KEY, IDENTITY_KEY, "intensity", "wavelength", "simulated", *PER_ROW}
TOLD = ("label", "sample", "site")
# In the archive's comment, which goes if another program saves the arrays.
NOTE_HEADING = b"libsadapt pull "


@dataclass(frozen=True, eq=False)
class Shots:
    """Spectra on one axis, and each row's `IDENTITY`."""

    spectra: Spectra
    identity: Array

    def take(self, rows: Flags) -> "Shots":
        return self if rows.all() else Shots(self.spectra.take(rows), self.identity[rows])

    def texts(self, field: str) -> Names:
        """A field of text, for each row."""
        values: Names | None = getattr(self.spectra, field)
        return np.full(len(self.identity), "") if values is None else values

    def told(self, field: str, keys: Array, values: dict[Any, str]) -> "Shots":
        """With new values of a field for the rows that have these keys; itself, if none differs."""
        rows = np.flatnonzero(np.isin(keys, list(values))) if values else np.arange(0)
        return self.with_texts(field, rows, np.array([values[k] for k in keys[rows].tolist()], str))

    def with_texts(self, field: str, rows: Array, new: Names) -> "Shots":
        """With new values of a field for these rows; itself, if none differs."""
        before = self.texts(field)
        if (before[rows] == new).all():
            return self
        after = before.astype(np.result_type(before, new))
        after[rows] = new
        return replace(self, spectra=replace(self.spectra, **{field: after}))  # type: ignore[arg-type]


def joined(parts: Sequence[Shots], name: str) -> Shots:
    """End to end."""
    parts = [part for part in parts if len(part.identity)]
    identity = np.concatenate([part.identity for part in parts])
    return Shots(stacked([part.spectra for part in parts], name), identity)


def note_of(path: Path) -> Fields | None:
    """Its count of `spectra`, and in `pulled` how far each device's pull got; or None."""
    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        heading, found, note = archive.comment.partition(NOTE_HEADING)
    return json.loads(note) if found and not heading else None


def check_addable(path: Path) -> None:
    """Refuse a file that would lose something by being added to."""
    if note_of(path) is None:
        if read(path).composition is not None:
            raise InputError(
                f"{path}: has contents, so `pull` did not write it; choose another name"
            )
        if others := sorted(arrays_in(path) - WRITTEN):
            raise InputError(
                f"{path}: has arrays that `pull` would not keep ({', '.join(others)}); "
                "choose another name"
            )


def read_shots(path: Path) -> Shots:
    """The intensities stay in the file."""
    spectra = read(path)
    if note_of(path) is not None:
        with np.load(path) as saved:
            return Shots(spectra, saved[IDENTITY_KEY])
    identity = np.zeros(len(spectra), IDENTITY)
    identity["hash"] = [
        xxhash.xxh64_hexdigest(r.data) for _, rows in spectra.blocks() for r in rows
    ]
    return Shots(spectra, identity)


def write_shots(shots: Shots, path: Path, pulled: Fields) -> None:
    """Replace the file at one stroke. It is on storage by then."""
    note = {"spectra": len(shots.identity), "pulled": pulled}
    with staged_file(path) as staged:
        write_npz(shots.spectra, staged)
        with zipfile.ZipFile(staged, "a") as archive:
            with archive.open(f"{IDENTITY_KEY}.npy", "w", force_zip64=True) as file:
                np.lib.format.write_array(file, shots.identity, allow_pickle=False)
            archive.comment = NOTE_HEADING + json.dumps(note).encode()
        sync(staged)
    sync(path.resolve().parent)
