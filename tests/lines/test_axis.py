"""Measured spectra whose axes are distorted here, and the files that carry a mended axis."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import libsadapt
from libsadapt import ReadOptions, Spectra, read
from libsadapt.errors import InputError
from libsadapt.lines.detectors import detector_numbers
from tests.running import run_cli

AIR = 1.00028


@pytest.fixture(scope="module")
def soil(shared):
    """The blue half of an echelle's spectrum, whose own axis is right."""
    with np.load(shared / "data/aceh_soils/soils.npz") as data:
        kept = (data["wavelength"] > 270) & (data["wavelength"] < 460)
        return data["wavelength"][kept], data["intensity"][:1, kept]


def assert_mended(fit, truth, share=0.85):
    assert fit.sure.mean() > share
    allowed = np.maximum(0.1, np.abs(np.gradient(truth)) / 2)
    assert (np.abs(fit.wavelength - truth) < allowed)[fit.sure].all()


def axis_problems(*inputs, **options):
    return [one for one in libsadapt.inspect(*inputs, **options).problems if one.problem == "axis"]


def test_a_bent_axis_is_found_and_mended_alone(soil):
    truth, counts = soil
    bent = Spectra(counts, truth - 3 + 0.01 * (truth - 360) + 6e-5 * (truth - 360) ** 2)
    (problem,) = axis_problems(bent)
    assert "nm too low" in problem.detail
    fit = libsadapt.axis(bent)
    assert_mended(fit, truth)
    assert np.median([abs(line.residual) for line in fit.lines]) < 0.02


def test_each_of_chemcams_detectors_gets_its_own_error(shared):
    shots = read(*(shared / "data/instrument_files").glob("CL5_398*"))
    wrong = shots.wavelength + np.repeat([1.5, -2, 0.7], 2048)
    assert_mended(libsadapt.axis(Spectra(shots.rows(), wrong)), shots.wavelength / AIR, 0.8)


def test_a_step_that_resampling_hides_is_followed(soil):
    even, counts = soil
    truth = even + 0.8 * (even > 365)
    fit = libsadapt.axis(Spectra(np.interp(truth, even, counts[0])[None], even + 1))
    assert_mended(fit, truth, 0.7)
    assert any(start < 365.4 < stop for start, stop in fit.unsure)


def test_a_detector_without_lines_is_not_vouched_for(soil):
    truth, counts = soil
    dark = (truth > 330) & (truth < 345)
    noise = np.random.default_rng(0).normal(np.median(counts), 1, counts.shape)
    fit = libsadapt.axis(Spectra(np.where(dark, noise, counts), truth + dark + 2 * (truth >= 345)))
    assert_mended(fit, truth, 0.7)
    assert not fit.sure[dark].any()


def test_an_axis_that_reads_percents_high_needs_two_peaks(soil, tmp_path):
    truth, counts = soil
    wrong = truth * (1.0197 + 4e-5 * (truth - 393.37))
    np.savetxt(tmp_path / "soil.txt", np.column_stack([wrong, counts.T]))

    def problems(*words):
        printed = run_cli("inspect", "soil.txt", "--json", *words, cwd=tmp_path).stdout
        return [one["problem"] for one in json.loads(printed)["problems"]]

    assert problems() == ["axis"]
    peaks = "--peak", "401.12=393.37", "--peak", "292,6=288,16"
    done = run_cli("axis", "soil.txt", *peaks, "--out", "axis.txt", cwd=tmp_path)
    assert "Si I 288.16 292.6" in " ".join(done.stdout.split()), done.stderr
    assert_allclose(np.loadtxt(tmp_path / "axis.txt"), truth, atol=0.1)
    assert problems("--wavelengths", "axis.txt") == []


@pytest.mark.parametrize("way", [1, -1])
def test_pixel_numbers_get_an_axis_from_three_peaks(soil, tmp_path, way):
    truth, counts = soil[0][::way], soil[1][0, ::way]
    np.savetxt(path := tmp_path / "soil.txt", np.column_stack([np.arange(len(truth)), counts]))
    (problem,) = axis_problems(path)
    assert "pixel numbers" in problem.detail
    with pytest.raises(InputError, match="pixel numbers, so name two or three peaks"):
        libsadapt.axis(path)
    peaks = {np.abs(truth - line).argmin(): line for line in (288.16, 393.37, 438.35)}
    assert_mended(libsadapt.axis(path, peaks=peaks, out=tmp_path / "axis.txt"), truth)
    mended = read(path, options=ReadOptions(wavelengths=tmp_path / "axis.txt"))
    assert_allclose(mended.wavelength, soil[0], atol=0.1)
    assert_array_equal(mended.rows(), soil[1].astype(np.float32))


@pytest.mark.parametrize(
    ("shift", "peaks", "words"),
    [
        (25, {}, "no axis can be vouched for.*--peak"),
        (25, {418.37: 422.67, 313.16: 308.22}, "no axis can be vouched for.*Check the pairs"),
        (0, {288.16: 288.16, 393.37: 396.85, 438.35: 438.35}, "vouched|put that peak at 393"),
        (0, {100: 393.37}, "100 is not on the axis"),
        (0, {393.37: 3933.7}, "known only from"),
        (0, {300: 300, 350: 420, 400: 400}, "in the order"),
    ],
)
def test_what_cannot_be_vouched_for_is_refused(soil, tmp_path, shift, peaks, words):
    with pytest.raises(InputError, match=words):
        libsadapt.axis(Spectra(soil[1], soil[0] + shift), peaks=peaks, out=tmp_path / "axis.txt")
    assert not list(tmp_path.iterdir())


def test_noise_has_no_axis_and_data_are_never_replaced(tmp_path):
    axis, noise = np.linspace(250, 500, 2000), np.random.default_rng(0).normal(50, 1, 2000)
    np.savetxt(path := tmp_path / "noise.txt", np.column_stack([axis, noise]))
    with pytest.raises(InputError, match=r"nothing to fit|vouched"):
        libsadapt.axis(path)
    with pytest.raises(InputError, match="cannot be the output"):
        libsadapt.axis(path, out=path)
    assert not axis_problems(path)


def test_x_ray_lines_match_no_element(shared):
    path = shared / "data/xrf_obsidian/obsidian.npz"
    (problem,) = axis_problems(path)
    assert "If these are LIBS spectra" in problem.detail
    with pytest.raises(InputError, match="no axis can be vouched for"):
        libsadapt.axis(path)


@pytest.mark.parametrize(
    "name",
    ["csa_planetary/csa_planetary", "andor_metals/later", "chemicam/pellets_first"],
)
def test_a_good_axis_is_no_problem(shared, name):
    assert not axis_problems(shared / f"data/{name}.npz")


def test_given_wavelengths_fit_joined_bands_and_falling_axes(tmp_path):
    axis, counts = np.linspace(250, 650, 40), np.arange(40.0) ** 2 % 17
    table = np.column_stack([axis + 5, counts])
    np.savetxt(tmp_path / "a_UV.txt", table[:20])
    np.savetxt(tmp_path / "a_VIS.txt", table[20:][::-1])
    for way in (1, -1):
        np.savetxt(given := tmp_path / "axis.txt", axis[::way], header="made today\nnm")
        spectra = read(tmp_path, options=ReadOptions(wavelengths=given))
        assert_array_equal(spectra.wavelength, axis)
        assert_array_equal(spectra.rows()[0], counts)
    with pytest.raises(InputError, match=r"has 20 channels, but .*axis.txt has 40"):
        read(tmp_path / "a_UV.txt", options=ReadOptions(wavelengths=given))
    given.write_text("250\n251\n2S2\n253\n254\n")
    with pytest.raises(InputError, match="line 3 has '2S2'"):
        read(tmp_path, options=ReadOptions(wavelengths=given))


@given(st.floats(0.03, 0.3), st.integers(2, 4), st.integers(10, 490), st.sampled_from([-5, 0.7]))
def test_a_seam_is_found_and_rounding_is_none(width, decimals, seam, step):
    channels = np.arange(500)
    axis = 300 + width * channels * (1 - 1e-4 * channels)
    assert not detector_numbers(axis.round(decimals)).any()
    later = channels >= seam
    assert_array_equal(detector_numbers((axis + step * later).round(decimals)), later)
