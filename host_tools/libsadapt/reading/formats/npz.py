"""NumPy archives, as `convert` and `simulate` write them."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from libsadapt.arrays import Array, Names
from libsadapt.errors import InputError
from libsadapt.reading.limits import MOST_FILE_BYTES, refuse_above, refuse_huge_shape
from libsadapt.reading.options import ReadOptions
from libsadapt.reading.recording import NotSpectraError, Recording, listed
from libsadapt.reading.zipped_array import FORMAT as FORMAT
from libsadapt.reading.zipped_array import ZippedArray
from libsadapt.spectra import Spectra
from libsadapt.spectra.correction import DriftCorrection
from libsadapt.spectra.stored import STRIP_BYTES

VERSION_KEY = "libsadapt_format"
VERSION = 3
# Other people's archives may mean anything by these, so they count only beside our version.
OWN_KEYS = ("shot", "saturated", "simulated", "answer", "warning", "correction")
# Followed by the key that `correction` has for it.
CORRECTION = "correction_"
# These count in any archive where they have one value for each spectrum, of such a type.
ORIGINS = {"name": "US", "spectrum_name": "US", "site": "US", "fired": "USM", "x": "fi", "y": "fi"}


def read(path: Path, options: ReadOptions) -> Recording:
    """Read the labels and the axis, and leave a large `intensity` in the file."""
    with np.lib.npyio.NpzFile(path.open("rb"), own_fid=True) as saved:
        if missing := [key for key in ("intensity", "wavelength") if key not in saved]:
            has = listed(saved.files) or "none"
            raise NotSpectraError(f"{path}: has no array {' or '.join(missing)}; it has {has}")

        def whole(key: str) -> Array:
            size = ZippedArray.find(path, key).member.file_size
            refuse_above(MOST_FILE_BYTES, size, f"bytes in {key}", path)
            return np.asarray(saved[key])

        if VERSION_KEY in saved and whole(VERSION_KEY) > VERSION:
            raise InputError(f"{path}: was written by a newer libsadapt; upgrade to read it")
        axis, array = np.atleast_1d(whole("wavelength").squeeze()), ZippedArray.find(path)
        shape = (1, *array.shape) if len(array.shape) == 1 else array.shape
        if axis.ndim != 1 or not len(axis):
            raise InputError(f"{path}: wavelength has shape {axis.shape}, not [channels]")
        if array.dtype.kind not in "fiu":
            raise InputError(f"{path}: intensity must be real numbers, not {array.dtype}")
        if len(shape) != 2 or len(axis) not in shape:
            raise InputError(f"{path}: intensity is {shape}, but there are {len(axis)} wavelengths")
        refuse_huge_shape(count := shape[0] * shape[1] // len(axis), len(axis), path)
        transposed = shape[1] != len(axis)
        if array.member.file_size > STRIP_BYTES and len(array.shape) == 2:
            intensity = array.rows(transposed=transposed)
        else:
            intensity = whole("intensity").T if transposed else whole("intensity").reshape(shape)
        fields: dict[str, Any] = {k: as_names(whole(k)) for k in ("label", "sample") if k in saved}
        if "composition" in saved:
            if "oxides" not in saved:
                raise InputError(f"{path}: has composition, but no oxides to name its columns")
            contents, fields["oxides"] = whole("composition"), as_names(whole("oxides"))
            fields["composition"] = contents[:, None] if contents.ndim == 1 else contents
        for key, kinds in ORIGINS.items():
            with suppress(KeyError, InputError):
                if (values := whole(key)).shape == (count,) and values.dtype.kind in kinds:
                    field = "spectrum_name" if key == "name" else key
                    fields[field] = as_names(values) if "U" in kinds else values
        # A lone `y` is what a model is to learn.
        if "x" not in fields:
            fields.pop("y", None)
        fields |= {key: whole(key) for key in OWN_KEYS if key in saved and VERSION_KEY in saved}
        if "correction" in fields:
            fields["corrections"] = {
                key.removeprefix(CORRECTION): DriftCorrection.from_text(whole(key).item(), path)
                for key in saved
                if key.startswith(CORRECTION)
            }
        fields["simulated"] = bool(fields.get("simulated"))
    return Recording(path, "NumPy .npz", Spectra(intensity, axis, **fields, name=str(path)))


def as_names(values: Array) -> Names:
    """Labels as text, whether they were stored as text, bytes or numbers. NaN is unknown."""
    values = np.atleast_1d(values.squeeze())
    if values.dtype.kind == "S":
        return np.strings.decode(values, "utf-8", "backslashreplace")
    if values.dtype.kind == "f":
        kinds, which = np.unique(values, return_inverse=True)
        names = ["" if np.isnan(kind) else str(kind).removesuffix(".0") for kind in kinds]
        return np.array(names, np.str_)[which]
    return values.astype(np.str_)
