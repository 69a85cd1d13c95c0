"""A model of one instrument must not vouch for the spectra of another."""

import pytest

import libsadapt
from libsadapt.errors import InputError

RANGE = ((245, 850),)
# Between the detectors of ChemCam, of SuperCam, or of both.
GAPS = ((340, 383), (464, 538))


@pytest.fixture
def mars(shared):
    folder = shared / "data/instrument_files"
    paths = sorted([*folder.glob("CL5_*"), *folder.glob("scam_*")])
    assert len(paths) == 3
    return paths


def csa_model(shared, path, **settings):
    spectra = shared / "data/csa_planetary/csa_planetary.npz"
    preparation = libsadapt.Preparation(keep=RANGE, **settings)
    libsadapt.train(spectra, out=path, preparation=preparation, replicas=20)
    return spectra


def test_detector_gaps_are_refused(shared, mars, tmp_path):
    csa_model(shared, tmp_path / "model")
    for path in mars:
        with pytest.raises(InputError, match=f"{path.name}: its axis covers .*--mask"):
            libsadapt.predict(tmp_path / "model", path)


def test_with_the_gaps_masked_every_shot_is_novel(shared, mars, tmp_path):
    own = csa_model(shared, tmp_path / "model", mask=GAPS)
    answers = libsadapt.predict(tmp_path / "model", *mars)
    assert answers.novel.tolist() == [True] * 90
    assert libsadapt.predict(tmp_path / "model", own).novel.mean() < 0.1
