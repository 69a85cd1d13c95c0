"""The HDF5 files of the EMSLIBS 2019 contest (Képeš et al. 2020)."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from natsort import natsorted

from libsadapt.arrays import Array
from libsadapt.errors import InputError
from libsadapt.reading.formats.npz import as_names
from libsadapt.reading.given_axis import read_axis
from libsadapt.reading.labels.table import TEST_LABELS, read_label_list
from libsadapt.reading.limits import refuse_above, refuse_huge_shape
from libsadapt.reading.options import ReadOptions
from libsadapt.reading.recording import NotSpectraError, Recording, as_input_error
from libsadapt.reading.text import read_tables
from libsadapt.spectra.spectra import MOST_SPECTRA, Spectra, StoredRows
from libsadapt.spectra.stored import STRIP_BYTES, Unpacker, end_to_end

FORMAT = "an HDF5 file"


def read(path: Path, options: ReadOptions) -> Recording:
    """Read a training file, or a test file with the `test_labels.csv` beside it."""
    with h5py.File(path, "r") as file:
        group = next((name for name in ("Spectra", "UNKNOWN") if name in file), None)
        if group is None:
            raise NotSpectraError(f"{path}: has neither of EMSLIBS's groups, Spectra and UNKNOWN")
        if not (datasets := _datasets(file, group)):
            raise InputError(f"{path}: holds no spectra")
        if "Wavelengths" in file:
            axis = _joined(path, _datasets(file, "Wavelengths")[:1])
        elif options.wavelengths:
            axis = read_axis(Path(options.wavelengths))
        else:
            raise InputError(f"{path}: has no Wavelengths; name a file of them with --wavelengths")
        # One dataset is unpacked at a time, so scratch space does not grow with the file.
        parts = [*map(partial(_rows, path, len(axis), Unpacker()), datasets)]
        refuse_huge_shape(count := sum(part.shape[0] for part in parts), len(axis), path)
        label = as_names(_joined(path, _datasets(file, "Class"))) if "Class" in file else None
        names = [dataset.name.rpartition("/")[2] for dataset in datasets]
        simulated = bool(file.attrs.get("simulated", False))
    sample, notices = None, []
    if group == "Spectra":
        sample = np.repeat(names, [part.shape[0] for part in parts])
    elif label is None and not options.labels and (table := path.with_name(TEST_LABELS)).is_file():
        label = read_label_list(table, read_tables(table, options)[""], count, path)
        notices.append(f"labels are from {table}")
    spectra = Spectra(end_to_end(parts), axis, label, sample, name=str(path), simulated=simulated)
    return Recording(path, "EMSLIBS HDF5", spectra, tuple(notices))


def _datasets(file: h5py.File, name: str) -> list[h5py.Dataset]:
    node = file[name]
    return [node] if isinstance(node, h5py.Dataset) else [node[key] for key in natsorted(node)]


def _joined(path: Path, datasets: list[h5py.Dataset]) -> Array:
    refuse_above(MOST_SPECTRA, sum(d.size for d in datasets), f"values in {datasets[0].name}", path)
    joined = np.concatenate([dataset[()].ravel() for dataset in datasets])
    return joined.astype(np.bytes_) if joined.dtype.hasobject else joined


def _rows(path: Path, channels: int, unpacker: Unpacker, dataset: h5py.Dataset) -> StoredRows:
    if dataset.ndim != 2 or channels not in dataset.shape or dataset.dtype.kind not in "fiu":
        raise InputError(
            f"{path}: {dataset.name} is {dataset.dtype} of shape {dataset.shape}, "
            f"not numbers of shape [{channels} channels, shots]"
        )
    if dataset.size and not dataset.id.get_storage_size():
        raise InputError(f"{path}: is damaged: {dataset.name} was never written")
    by_channel = dataset.shape[0] == channels
    shape = dataset.shape[::-1] if by_channel else dataset.shape
    strips = partial(_strips, path.absolute(), dataset.name)
    return unpacker.rows(shape, dataset.dtype, strips, by_channel)


def _strips(path: Path, name: str) -> Iterator[Array]:
    with as_input_error(path, FORMAT), h5py.File(path, "r") as file:
        dataset = file[name]
        lines = max(1, STRIP_BYTES // (dataset.shape[1] * dataset.dtype.itemsize))
        # Whole chunks where they fit, so that none is inflated twice.
        if dataset.chunks and dataset.chunks[0] <= 8 * lines:
            lines = max(1, lines // dataset.chunks[0]) * dataset.chunks[0]
        for first in range(0, len(dataset), lines):
            yield dataset[first : first + lines]
