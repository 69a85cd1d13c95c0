"""Small files in each format, all of the same made-up shots."""

import struct

import h5py
import numpy as np
import openpyxl
from astropy.io import fits

AXIS = 240 + 0.125 * np.arange(24)
SHOTS = np.random.default_rng(0).integers(-200, 120_000, (3, len(AXIS))) / 4


def lines(rows, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet() if number else book.active
        for row in rows:
            sheet.append(list(row))
    book.save(path)
    return path


def npz(path, axis=AXIS, shots=SHOTS, **arrays):
    with path.open("wb") as file:
        np.savez(file, intensity=shots, wavelength=axis, **arrays)
    return path


def emslibs(path, axis=AXIS, shots=SHOTS):
    with h5py.File(path, "w") as file:
        file["Wavelengths/1"] = axis[None]
        file["UNKNOWN/1"], file["UNKNOWN/2"] = shots[:2].T, shots[2:].T
    return path


def chemcam_csv(path, axis=AXIS, shots=SHOTS):
    names = ["# wave", *(f"shot{k + 1}" for k in range(len(shots))), "median", "mean"]
    keys = [[key] + [""] * (len(names) - 1) for key in ("# DISTT = 2673.00", "# NSHOTS = 3")]
    table = zip(axis, *shots, np.median(shots, axis=0), shots.mean(axis=0), strict=True)
    return save(path, lines([*keys, names, *table], " , "))


def chemcam_sav(path, axis=AXIS, shots=SHOTS):
    """IDL's records: a type, the next record's offset, and a described array of doubles."""
    data = b"SR\0\4"
    for name, part in zip(("UV", "VIS", "VNIR"), np.split(np.arange(len(axis)), 3), strict=True):
        for key, array in ((f"DEF{name}", axis[part]), (name, shots.T[part])):
            body = struct.pack(">i", len(key)) + key.encode() + b"\0" * (-len(key) % 4)
            body += struct.pack(">10i", 5, 4, 8, 0, array.nbytes, array.size, array.ndim, 0, 0, 8)
            body += struct.pack(">9i", *(*array.shape[::-1], *[1] * 8)[:8], 7)
            body += array.astype(">f8").tobytes()
            data += struct.pack(">4i", 2, len(data) + 16 + len(body), 0, 0) + body
    return save(path, data + struct.pack(">4i", 6, 0, 0, 0))


def supercam(path, axis=AXIS, shots=SHOTS, clipped=()):
    def table(name, columns):
        columns = [fits.Column(f"{name}{k}", "D", array=row) for k, row in enumerate(columns)]
        return fits.BinTableHDU.from_columns(columns, name=name)

    mask = np.zeros_like(shots)
    mask[list(clipped), 5] = 1
    tables = [table("SPECTRA", shots), table("WAVELENGTH", [axis]), table("SATURATION", mask)]
    fits.HDUList([fits.PrimaryHDU(), *tables]).writeto(path)
    return path


def _ocean(path, axis, rows, end=""):
    preamble = (
        "Data from rock.txt Node\n\rDate: Fri Nov 13 09:19:34 CST 2015\n"
        f"Integration Time (sec): 1.0E0\nNumber of Pixels in Spectrum: {len(axis)}\n"
    )
    return save(path, preamble + ">>>>>Begin Spectral Data<<<<<\n" + lines(rows, "\t") + end)


def ocean_rows(path, axis=AXIS, shots=SHOTS):
    scans = [[f"09:19:3{k}.107", 1447427974107 + k, *shot] for k, shot in enumerate(shots)]
    return _ocean(path, axis, [["", "", *axis], *scans])


def ocean_columns(path, axis=AXIS, shots=SHOTS):
    return _ocean(path, axis, zip(axis, shots[0], strict=True), ">>>>>End Spectral Data<<<<<\n")


def andor_asc(path, axis=AXIS, shots=SHOTS):
    return save(path, lines(([*pair, ""] for pair in zip(axis, shots[0], strict=True)), "\t"))


def sciaps(path, axis=AXIS, shots=SHOTS):
    return save(path, lines(zip(axis, shots[0], strict=True), ", "))


def avantes(path, axis=AXIS, shots=SHOTS):
    head = "\nIntegration time [ms]: 6.00\nData measured with spectrometer [name]: 12U1\n"
    head += "Wave ;Dark ;Sample ;Reference\n[nm] ;[counts] ;[counts] ;[counts]\n\n"
    return save(path, head + lines(zip(axis, shots[1], shots[0], shots[2], strict=True), "; "))


def in_columns(path, axis=AXIS, shots=SHOTS):
    return save(
        path, lines([["wavelength", *"abc"[: len(shots)]], *zip(axis, *shots, strict=True)])
    )


def in_rows(path, axis=AXIS, shots=SHOTS):
    return save(path, lines([["name", *axis], *([f"s{k}", *s] for k, s in enumerate(shots))]))


def in_workbook(path, axis=AXIS, shots=SHOTS):
    return workbook(path, [["notes"]], [["nm", "a", "b", "c"], *zip(axis, *shots, strict=True)])


# The writer, its suffix, how many shots it keeps, and whether they are one spot's.
TEXT_FORMATS = [
    (chemcam_csv, ".csv", 3, True),
    (ocean_rows, ".txt", 3, True),
    (ocean_columns, ".txt", 1, False),
    (andor_asc, ".asc", 1, False),
    (sciaps, ".csv", 1, False),
    (avantes, ".txt", 1, False),
    (in_columns, ".csv", 3, False),
    (in_rows, ".csv", 3, False),
]
BINARY_FORMATS = [
    (npz, ".npz", 3, False),
    (emslibs, ".h5", 3, False),
    (chemcam_sav, ".SAV", 3, True),
    (supercam, ".fits", 3, True),
    (in_workbook, ".xlsx", 3, False),
]
