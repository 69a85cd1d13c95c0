"""The two formats that stay on disk."""

import io
import os
import subprocess
import sys
import zipfile

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from libsadapt.errors import InputError
from libsadapt.reading import ReadOptions, opening, read, write_npz, zipped_array
from libsadapt.reading.formats import emslibs, npz
from libsadapt.spectra import Spectra
from tests.reading import files
from tests.reading.files import AXIS, SHOTS

COUNTS = np.random.default_rng(1).integers(0, 60_000, (50, len(AXIS)))


@pytest.fixture
def small_strips(monkeypatch):
    """Makes small files take the path of large ones."""
    for module in (npz, zipped_array, emslibs):
        monkeypatch.setattr(module, "STRIP_BYTES", 700)
    monkeypatch.setattr(zipped_array, "PIECE_BYTES", 300)


@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["f4", ">f8", "u2", "i8"])
def test_any_array_gives_the_same_rows(tmp_path, request, write, transposed, order, dtype):
    table = np.array(COUNTS.T if transposed else COUNTS, dtype, order=order)
    write(tmp_path / "a.npz", intensity=table, wavelength=AXIS)
    assert_array_equal(read(tmp_path / "a.npz").rows(), COUNTS)
    request.getfixturevalue("small_strips")
    spectra = read(tmp_path / "a.npz")
    assert not isinstance(spectra.intensity, np.ndarray)
    for start, stop in ((31, 44), (0, 7), (5, 5), (49, 99), (0, 50)):
        assert_array_equal(spectra.rows(start, stop), COUNTS[start:stop])


@given(sizes=st.lists(st.integers(1, 9), min_size=1, max_size=5), rows=st.slices(50))
def test_sets_stack_in_order(sizes, rows):
    parts = np.split(COUNTS, np.cumsum(sizes))
    spectra = read(*(Spectra(part, AXIS) for part in parts))
    assert_array_equal(spectra.take(rows).rows(), COUNTS[rows])


@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("start", [0, 45])
def test_one_flipped_bit_is_noticed(tmp_path, small_strips, write, start):
    write(path := tmp_path / "a.npz", intensity=np.tile(COUNTS, (9, 1)), wavelength=AXIS)
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    with pytest.raises(InputError, match=r"a\.npz: is damaged"):
        read(path).rows(start * 9)


def test_a_file_that_shrinks_while_it_is_read_is_noticed(tmp_path, small_strips):
    spectra = read(path := files.npz(tmp_path / "a.npz", shots=COUNTS))
    os.truncate(path, 2000)
    with pytest.raises(InputError, match="cut short"):
        spectra.rows()


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        (np.array(["Grès".encode(), b"b", b""]), ["Grès", "b", ""]),
        (np.array([1.0, np.nan, 2.5], "f4"), ["1", "", "2.5"]),
        (np.array([[3], [10], [3]]), ["3", "10", "3"]),
    ],
)
def test_labels_of_any_type_become_text(tmp_path, label, expected):
    assert read(files.npz(tmp_path / "a.npz", label=label)).label.tolist() == expected


class Planted:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_objects_are_never_unpickled(tmp_path):
    objects = np.array([Planted(tmp_path / "ran")] * 3)
    assert len(read(files.npz(tmp_path / "a.npz", notes=objects, shot=objects))) == 3
    for key in ("label", "shots", "axis"):
        with pytest.raises(InputError, match="Python objects"):
            read(files.npz(tmp_path / "a.npz", **{key: objects}))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"shots": SHOTS[:0]}, "holds no spectra"),
        ({"shots": SHOTS[:, 1:]}, "but there are 24 wavelengths"),
        ({"shots": SHOTS.astype(complex)}, "real numbers"),
        ({"axis": AXIS * np.nan}, "finite"),
        ({"label": ["a"]}, "label has shape"),
        ({"composition": np.ones((3, 2))}, "no oxides"),
        ({"libsadapt_format": 4}, "newer libsadapt"),
    ],
)
def test_a_wrong_npz_is_refused(tmp_path, arrays, cause):
    with pytest.raises(InputError, match=rf"a\.npz: .*{cause}"):
        read(files.npz(tmp_path / "a.npz", **arrays))


def test_format_1_opens_with_its_analytes_in_their_units(tmp_path):
    arrays = {"libsadapt_format": 1, "shot": [0, 1, 2], "oxides": ["Sr ppm", "Sr", "SiO2"]}
    spectra = read(files.npz(tmp_path / "a.npz", composition=np.eye(3), y=[1, 2, 3], **arrays))
    assert (spectra.oxides, spectra.shot.tolist()) == (("Sr_ppm", "Sr", "SiO2"), [0, 1, 2])
    assert_array_equal(spectra.contents(spectra.oxides), np.eye(3))
    assert spectra.y is None


def test_everything_survives_writing(tmp_path):
    fields = {
        "label": ["a", "", "é"],
        "sample": ["1", "1", "2"],
        "composition": [[1.5], [np.nan], [3]],
        "oxides": ("SiO2",),
        "shot": [0, 1, -1],
        "simulated": True,
        "spectrum_name": ["first", "", "玄"],
        "site": ["pit", "pit", ""],
        "fired": ["2025-01-06T10:00:00", "", ""],
        "x": [0.5, 1, np.nan],
        "y": [2, 2, np.nan],
    }
    write_npz(Spectra(np.repeat(SHOTS, 2, axis=1)[:, ::2], AXIS, **fields), tmp_path / "a.npz")
    spectra = read(tmp_path / "a.npz")
    assert_array_equal(spectra.intensity, SHOTS)
    for name, value in fields.items():
        assert_array_equal(getattr(spectra, name), value)


@pytest.mark.parametrize("storage", [{}, {"compression": "gzip", "chunks": (5, 2)}])
def test_emslibs_training_file(tmp_path, small_strips, storage):
    with h5py.File(path := tmp_path / "train.h5", "w") as file:
        for number, shots in enumerate(np.split(COUNTS, 10), 1):
            file.create_dataset(f"Spectra/{number}", data=shots.T, **storage)
        file["Class/1"], file["Wavelengths/1"] = np.repeat([1.0, 12.0], 25), AXIS
    spectra = read(path)
    assert_array_equal(spectra.rows(), COUNTS)
    assert_array_equal(spectra.rows(3, 12), COUNTS[3:12])
    assert spectra.label.tolist() == ["1"] * 25 + ["12"] * 25
    assert spectra.sample.tolist() == [str(1 + row // 5) for row in range(50)]


def test_emslibs_test_file_takes_the_labels_beside_it(tmp_path):
    path = files.emslibs(tmp_path / "test.h5")
    assert read(path).label is None
    table = files.save(tmp_path / "test_labels.csv", "1\r\n1.2e1\r\n3.0\r\n")
    assert read(path).label.tolist() == read(tmp_path).label.tolist() == ["1", "12", "3"]
    other = files.save(tmp_path / "other.csv", "class\n4\n5\n6\n")
    assert read(path, options=ReadOptions(labels=other)).label.tolist() == ["4", "5", "6"]
    table.write_text("1\n2\n")
    with pytest.raises(InputError, match=r"has 2 labels, but .* has 3 spectra"):
        read(path)


def test_many_parsed_files_move_to_scratch(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "RESIDENT_BYTES", 1000)
    for number in range(5):
        files.in_columns(tmp_path / f"{number}.csv", shots=SHOTS + number)
    held = [isinstance(r.spectra.intensity, np.ndarray) for r in opening.survey(tmp_path)]
    assert held == [True, False, False, False, False]
    assert_array_equal(read(tmp_path).rows(), np.concatenate([SHOTS + k for k in range(5)]))


@pytest.mark.parametrize("order", "CF")
def test_memory_does_not_grow_with_the_set(tmp_path, order):
    code = (
        "import re, sys; from libsadapt.reading import read\n"
        "assert all(block.min() == 1 for _, block in read(sys.argv[1]).blocks())\n"
        "print(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1])"
    )
    peaks = []
    for count in (400, 1400):
        shots = np.ones((count, 40_002), "f4", order)
        path = files.npz(tmp_path / "a.npz", np.linspace(200, 1000, 40_002), shots)
        peaks.append(int(subprocess.check_output([sys.executable, "-c", code, path])) / 1024)
    path.unlink()
    assert peaks[1] - peaks[0] < 20, "megabytes, where the set grew by 160"


def test_sizes_beyond_the_limits_are_refused_unread(tmp_path):
    with (path := tmp_path / "a.csv").open("wb") as file:
        file.truncate(3 << 30)
    with pytest.raises(InputError, match="bytes, and the limit is"):
        read(path)

    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file["Wavelengths/1"] = AXIS
        file.create_dataset("UNKNOWN/1", (24, 10**9), "f4", chunks=(24, 10))[0, 0] = 1
    with pytest.raises(InputError, match="spectra, and the limit is"):
        read(path)

    header = io.BytesIO()
    claim = {"descr": "<f4", "fortran_order": False, "shape": (10**12,)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(path := tmp_path / "a.npz", "w") as archive:
        for key in ("intensity", "wavelength"):
            archive.writestr(f"{key}.npy", header.getvalue())
    with pytest.raises(InputError, match="does not have the size that it states"):
        read(path)
