"""Simulated spectra in a laboratory's folders, or in the layouts of two public data sets."""

import csv
from contextlib import AbstractContextManager
from datetime import datetime, timedelta
from pathlib import Path

import h5py
import numpy as np
from openpyxl import Workbook

from libsadapt.arrays import Indices, Names
from libsadapt.errors import InputError
from libsadapt.progress import progress
from libsadapt.spectra import Spectra
from libsadapt.staging import staged_folder

STRIP_SHOTS = 500
STANDARD_SPOTS = 2
CHEMCAM_SPOTS = 5
CHEMCAM_TABLE = "ccam_calibration_compositions.csv"
# The files are named by time. These times are made up.
CHEMCAM_START = datetime(2000, 1, 1)


def write_folders(standards: Spectra, field: Spectra, folder: str | Path) -> None:
    """Write `standards/S01/spot1.csv` and `field/F01.csv`, with a workbook for each.

    `standards.xlsx` has the certificates, and `field.xlsx` what the field samples really are.
    """
    with (
        _new_folder(Path(folder)) as staged,
        progress("Writing spectra", len(standards) + len(field)) as advance,
    ):
        for kind, spectra in (("standards", standards), ("field", field)):
            label = _needed(spectra, spectra.label, "labels")
            contents = spectra.contents(spectra.oxides).astype(float).round(2)
            workbook = Workbook(write_only=True)
            sheet = workbook.create_sheet("simulated")
            sheet.append(["Sample", "Rock type", *spectra.oxides])
            for number, rows in enumerate(_rows_by_sample(spectra).values(), 1):
                name = f"{kind[0].upper()}{number:02}"
                sheet.append([name, str(label[rows[0]]), *contents[rows[0]].tolist()])
                spots = np.array_split(rows, min(STANDARD_SPOTS, len(rows)))
                files = {f"{name}/spot{k}": spot for k, spot in enumerate(spots, 1)}
                for stem, spot in (files if spectra is standards else {name: rows}).items():
                    (path := staged / kind / f"{stem}.csv").parent.mkdir(
                        parents=True, exist_ok=True
                    )
                    _write_shots(spectra.take(spot), path)
                advance(len(rows))
            workbook.save(staged / f"{kind}.xlsx")


def _write_shots(spot: Spectra, path: Path) -> None:
    names = ["Wavelength (nm)", *(f"Shot {k + 1}" for k in range(len(spot)))]
    header = f"# SIMULATED = {spot.simulated:d}\n{','.join(names)}"
    columns = np.vstack([spot.wavelength, spot.rows()]).T
    np.savetxt(path, columns, ["%.4f"] + ["%.1f"] * len(spot), ",", header=header, comments="")


def write_emslibs(training: Spectra, test: Spectra | None, folder: str | Path) -> None:
    """Write `train.h5`, and `test.h5` with `test_labels.csv`, as the EMSLIBS 2019 contest did.

    Classes become numbers from 1. The root attribute `classes` has their names.
    """
    sets = [training] if test is None else [training, test]
    labels = [_needed(spectra, spectra.label, "labels") for spectra in sets]
    classes = list(dict.fromkeys(name for label in labels for name in np.unique(label).tolist()))
    number = np.vectorize(lambda name: classes.index(name) + 1)
    with _new_folder(Path(folder)) as staged:
        samples = _rows_by_sample(training).values()
        groups = {f"Spectra/{k:03d}": rows for k, rows in enumerate(samples, 1)}
        with _write_groups(training, groups, classes, staged / "train.h5") as file:
            file["Class/1"] = number(labels[0][np.concatenate(list(samples))]).astype(np.float64)
        if test is not None:
            halves = np.array_split(np.arange(len(test)), min(2, len(test)))
            groups = {f"UNKNOWN/{k}": rows for k, rows in enumerate(halves, 1)}
            _write_groups(test, groups, classes, staged / "test.h5").close()
            np.savetxt(staged / "test_labels.csv", number(labels[1]), fmt="%d")


def _write_groups(
    spectra: Spectra, groups: dict[str, Indices], classes: list[str], path: Path
) -> h5py.File:
    file = h5py.File(path, "w")
    file.attrs.update(simulated=spectra.simulated, classes=classes)
    file["Wavelengths/1"] = spectra.wavelength
    with progress(f"Writing {len(spectra):,} spectra", len(spectra)) as advance:
        for name, rows in groups.items():
            dataset = file.create_dataset(name, (len(spectra.wavelength), len(rows)), np.float32)
            for start in range(0, len(rows), STRIP_SHOTS):
                strip = spectra.take(rows[start : start + STRIP_SHOTS]).rows()
                dataset[:, start : start + len(strip)] = strip.T
                advance(len(strip))
    return file


def write_chemcam_calibration(
    spectra: Spectra, folder: str | Path, spots: int = CHEMCAM_SPOTS
) -> None:
    """Write `SAMPLE/TIME_ccs.csv` for each of a sample's `spots`, and the table of compositions."""
    if spectra.composition is None:
        raise InputError(f"{spectra.name}: this layout needs compositions")
    samples = _rows_by_sample(spectra)
    if unsafe := [name for name in samples if Path(name).name != name or name in ("", "..")]:
        raise InputError(f"{spectra.name}: the sample {unsafe[0]!r} cannot name a folder")
    with (
        _new_folder(Path(folder)) as staged,
        (staged / CHEMCAM_TABLE).open("w", newline="", encoding="utf-8") as file,
        progress(f"Writing {len(spectra):,} spectra", len(spectra)) as advance,
    ):
        table = csv.writer(file)
        table.writerow(["Target", "Spectrum Name", "Sample Name", *spectra.oxides])
        time = CHEMCAM_START
        for name, rows in samples.items():
            contents = [f"{content:.3f}" for content in spectra.composition[rows[0]]]
            table.writerow([name, name, name, *contents])
            (staged / name).mkdir()
            for spot in np.array_split(rows, min(spots, len(rows))):
                time += timedelta(minutes=1)
                _write_spot(spectra.take(spot), staged / name / f"{time:%Y_%m_%d_%H%M%S}_ccs.csv")
                advance(len(spot))


def _write_spot(spot: Spectra, path: Path) -> None:
    shots = spot.rows()
    names = ["wave", *(f"shot{k + 1}" for k in range(len(shots))), "median", "mean"]
    keys = [f"SIMULATED = {spot.simulated:d}", f"NSHOTS = {len(shots)}"]
    header = "\n".join([*(key + "," * (len(names) - 1) for key in keys), ",".join(names)])
    columns = np.vstack([spot.wavelength, shots, np.median(shots, axis=0), shots.mean(axis=0)])
    np.savetxt(path, columns.T, ["%.5f"] + ["%.1f"] * (len(names) - 1), ",", header=header)


def _needed(spectra: Spectra, names: Names | None, what: str) -> Names:
    if names is None:
        raise InputError(f"{spectra.name}: this layout needs {what}")
    return names


def _rows_by_sample(spectra: Spectra) -> dict[str, Indices]:
    sample = _needed(spectra, spectra.sample, "samples")
    names, counts = np.unique(sample, return_counts=True)
    rows = np.split(np.argsort(sample, kind="stable"), counts.cumsum()[:-1])
    return dict(zip(names.tolist(), rows, strict=True))


def _new_folder(folder: Path) -> AbstractContextManager[Path]:
    # The folder may well hold the real data set, under the same file names.
    if folder.is_dir() and any(folder.iterdir()):
        raise InputError(f"{folder}: is not empty; name a new folder")
    return staged_folder(folder)
