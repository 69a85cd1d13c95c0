import h5py
import numpy as np
import pytest

from libsadapt.errors import InputError
from libsadapt.reading import ReadOptions, read
from libsadapt.simulation import Site, Survey, chemcam_axis, even_axis, simulate
from libsadapt.simulation.layouts import CHEMCAM_TABLE, write_chemcam_calibration, write_emslibs

SITE = Site(even_axis(channels=512), classes=3)


def test_emslibs_files_read_back(tmp_path):
    training = simulate(SITE, Survey(30, shots=5))
    test = simulate(SITE, Survey(15, shots=3, seed=1, strangers=0.2))
    write_emslibs(training, test, tmp_path)
    with h5py.File(tmp_path / "train.h5") as file:
        assert list(file["Spectra"]) == ["001", "002", "003", "004", "005", "006"]
        assert file["Spectra/001"].shape == (512, 5)
        names = np.array(file.attrs["classes"])
    by_sample = training.take(np.argsort(training.sample, kind="stable"))
    for written, name in ((by_sample, "train.h5"), (test, "test.h5")):
        back = read(tmp_path / name)
        assert np.array_equal(back.rows(), written.rows())
        assert np.array_equal(back.wavelength, SITE.wavelength)
        assert names[back.label.astype(int) - 1].tolist() == written.label.tolist()
        assert back.simulated


def test_chemcam_folders_read_back(tmp_path):
    written = simulate(Site(chemcam_axis()), Survey(12, shots=6, bursts=True))
    write_chemcam_calibration(written, tmp_path, spots=2)
    assert len(list(tmp_path.glob("*/*_ccs.csv"))) == 4
    back = read(tmp_path, options=ReadOptions(labels=tmp_path / CHEMCAM_TABLE))
    assert np.allclose(back.rows(), written.rows(), atol=0.06)
    assert back.shot.tolist() == [0, 1, 2] * 4
    assert back.oxides == written.oxides
    assert np.allclose(back.composition, written.composition, atol=1e-3)
    assert back.sample.tolist() == written.sample.tolist()
    assert back.simulated


def test_a_folder_with_files_is_left_alone(tmp_path):
    (tmp_path / "train.h5").write_text("the real one")
    with pytest.raises(InputError, match="is not empty"):
        write_emslibs(simulate(SITE, Survey(4)), None, tmp_path)
    assert (tmp_path / "train.h5").read_text() == "the real one"
