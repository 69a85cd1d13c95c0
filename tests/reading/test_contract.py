"""What every reader promises."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from libsadapt import convert
from libsadapt.errors import InputError
from libsadapt.reading import ReadOptions, read, survey
from tests.reading import files
from tests.reading.files import AXIS, BINARY_FORMATS, SHOTS, TEXT_FORMATS


def each(formats):
    ids = [format[0].__name__ for format in formats]
    return pytest.mark.parametrize(("write", "suffix", "count", "is_spot"), formats, ids=ids)


every_format = each(TEXT_FORMATS + BINARY_FORMATS)


@every_format
def test_values_are_as_recorded_and_survive_conversion(tmp_path, write, suffix, count, is_spot):
    path = write(tmp_path / f"a rock{suffix}")
    convert(path, out=tmp_path / "out.npz")
    for source in (path, tmp_path / "out.npz"):
        spectra = read(str(source))
        assert_array_equal(spectra.wavelength, AXIS)
        assert_array_equal(spectra.intensity[:], SHOTS[:count])
        assert_array_equal(spectra.rows(count - 1), SHOTS[count - 1 : count])
        assert spectra.rows(1, 1).shape == (0, len(AXIS))
        assert spectra.source.tolist() == [str(source)] * count
        assert spectra.index.tolist() == list(range(count))
        assert spectra.shot.tolist() == [0, 1, 2] if is_spot else spectra.shot is None


@every_format
def test_a_descending_axis_reads_as_an_ascending_one(tmp_path, write, suffix, count, is_spot):
    spectra = read(write(tmp_path / f"ROCK{suffix.swapcase()}", AXIS[::-1], SHOTS[:, ::-1]))
    assert_array_equal(spectra.wavelength, AXIS)
    assert_array_equal(spectra.rows(), SHOTS[:count])


@every_format
def test_overlapping_detectors_are_kept(tmp_path, write, suffix, count, is_spot):
    axis = np.concatenate([AXIS[:12], AXIS[12:] - 0.4375])
    assert_array_equal(read(write(tmp_path / f"a{suffix}", axis)).wavelength, axis)


@every_format
def test_angstroms_and_pixels_name_their_option(tmp_path, write, suffix, count, is_spot):
    path = write(tmp_path / f"a{suffix}", AXIS * 10)
    with pytest.raises(InputError, match="--unit angstrom"):
        read(path)
    assert_allclose(read(path, options=ReadOptions(unit="angstrom")).wavelength, AXIS)

    path = write(tmp_path / f"p{suffix}", np.arange(len(AXIS)))
    with pytest.raises(InputError, match=r"pixel numbers.*--wavelengths"):
        read(path)
    axis = files.save(tmp_path / "axis.txt", files.lines(zip(AXIS)))
    spectra = read(path, options=ReadOptions(wavelengths=axis))
    assert_array_equal(spectra.wavelength, AXIS)
    assert_array_equal(spectra.rows(), SHOTS[:count])


@every_format
def test_given_wavelengths_replace_any_axis(tmp_path, write, suffix, count, is_spot):
    axis = files.save(tmp_path / "axis.txt", files.lines(zip(AXIS)))
    for own, unit in ((AXIS + 7, "auto"), (AXIS * 10, "auto"), (AXIS * 10, "angstrom")):
        path = write(tmp_path / f"{own[0]:.0f}{unit}{suffix}", own)
        spectra = read(path, options=ReadOptions(wavelengths=axis, unit=unit))
        assert_array_equal(spectra.wavelength, AXIS)
        assert_array_equal(spectra.rows(), SHOTS[:count])


@every_format
@pytest.mark.parametrize("content", [None, b"", b"hello\n", bytes(range(256)) * 20])
def test_another_file_gets_one_line(tmp_path, write, suffix, count, is_spot, content):
    path = tmp_path / f"a{suffix}"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match=f"^{re.escape(str(path))}: [^\n]+$"):
        read(path)


@each(BINARY_FORMATS)
def test_a_binary_file_that_is_cut_short_is_refused(tmp_path, write, suffix, count, is_spot):
    path = write(tmp_path / f"a{suffix}")
    whole = path.read_bytes()
    for share in (0.05, 0.3, 0.5, 0.8, 0.95):
        path.write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(InputError, match=re.escape(str(path))):
            read(path).rows()


def test_a_sif_that_is_cut_short_is_refused_and_does_not_hang(tmp_path, shared):
    whole = (shared / "data/instrument_files/air_350.sif").read_bytes()
    for size in [*range(0, 3000, 37), 8000]:
        with pytest.raises(InputError, match=r"a\.sif"):
            read(files.save(tmp_path / "a.sif", whole[:size]))


def test_every_instrument_file_converts_to_its_expected_values(tmp_path, shared):
    folder = shared / "data/instrument_files"
    expectations = json.loads((folder / "expected.json").read_text())
    assert len(expectations) == 11
    for name, expected in expectations.items():
        convert(folder / name, out=tmp_path / "out.npz")
        with np.load(tmp_path / "out.npz") as saved:
            intensity, axis = saved["intensity"], saved["wavelength"]
        assert intensity.shape == (expected["spectra"], expected["channels"]), name
        found = [axis[0], axis[-1], axis[intensity[0].argmax()]]
        wanted = [expected[key] for key in ("first_nm", "last_nm", "peak_nm_of_first_spectrum")]
        assert found == pytest.approx(wanted, abs=6e-4), name
        assert intensity.sum(dtype=float) == pytest.approx(expected["sum_of_all"], rel=1e-6), name
        assert not survey(folder / name)[0].notices, name


def test_supercam_says_which_shots_are_saturated(tmp_path):
    path = files.supercam(tmp_path / "a.fits", clipped=[1])
    convert(path, files.sciaps(tmp_path / "b.csv"), out=tmp_path / "out.npz")
    assert read(tmp_path / "out.npz").saturated.tolist() == [False, True, False, False]


def test_heavy_libraries_load_only_for_their_own_files(tmp_path):
    paths = [files.npz(tmp_path / "a.npz"), files.ocean_rows(tmp_path / "a.txt")]
    code = "import sys, libsadapt.reading as r; r.read(*sys.argv[1:]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, *paths], text=True).split()
    assert not set(loaded) & {"torch", "pandas", "astropy", "h5py", "scipy", "openpyxl", "sklearn"}
