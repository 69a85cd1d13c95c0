import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from libsadapt import read
from libsadapt.cli.simulate import Fault
from libsadapt.simulation import (
    FAULTS,
    FIELD_DRIFT,
    Drift,
    Faults,
    Site,
    Survey,
    even_axis,
    simulate,
)


def run(words, cwd):
    command = [sys.executable, "-m", "libsadapt", "simulate", *words.split()]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)


@pytest.mark.parametrize(
    ("words", "drift", "faults"),
    [
        ("--drift abrupt", replace(FIELD_DRIFT, course="abrupt"), Faults()),
        ("--shift -0.2 --fault stuck --fault dead", Drift(shift=-0.2), Faults(stuck=12, dead=60)),
    ],
)
def test_the_file_holds_what_the_api_gives(tmp_path, words, drift, faults):
    options = "--axis 300:500:700 --site 2 -n 30 --shots 3 --seed 4 --bursts --visit 2"
    assert "30 simulated spectra" in run(f"--out a.npz {options} {words}", tmp_path).stdout
    site, survey = Site(even_axis(300, 500, 700), seed=2), Survey(30, 3, 4, True, 2)
    expected = simulate(site, survey, drift, faults)
    with np.load(tmp_path / "a.npz") as saved:
        assert np.array_equal(saved["intensity"], expected.rows())
        assert saved["label"].tolist() == expected.label.tolist()
        assert saved["composition"].shape == (30, len(saved["oxides"]))
        assert saved["simulated"]


def test_the_axis_can_be_another_files(tmp_path):
    axis = np.geomspace(250, 700, 300)
    np.savez(tmp_path / "mine.npz", wavelength=axis, intensity=np.ones((1, 300)))
    run("--out set --layout emslibs --axis mine.npz -n 20", tmp_path)
    training, test = (read(tmp_path / "set" / name) for name in ("train.h5", "test.h5"))
    assert np.array_equal(test.wavelength, axis)
    assert not set(training.rows()[:, 0]) & set(test.rows()[:, 0])


def test_measured_spectra_are_never_replaced_by_simulated_ones(tmp_path):
    np.savez(tmp_path / "a.npz", wavelength=even_axis(channels=20), intensity=np.ones((1, 20)))
    assert "--overwrite" in run("--out a.npz -n 2", tmp_path).stderr
    assert len(read(tmp_path / "a.npz")) == 1
    run("--out a.npz -n 2 --overwrite", tmp_path)
    run("--out a.npz -n 3", tmp_path)
    assert len(read(tmp_path / "a.npz")) == 3


def test_a_bad_axis_is_one_line(tmp_path):
    result = run("--out a.npz --axis 500:300:100", tmp_path)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert not list(tmp_path.iterdir())


def test_every_fault_is_offered():
    assert list(Fault) == list(FAULTS)
