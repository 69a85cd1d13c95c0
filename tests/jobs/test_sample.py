import numpy as np
import pytest
from typer.testing import CliRunner

import libsadapt
from libsadapt.cli import sample as _  # noqa: F401
from libsadapt.cli.app import app
from libsadapt.errors import InputError
from libsadapt.jobs.sample import sample


def test_the_command_writes_spectra_that_the_model_takes_for_its_own(model, training, tmp_path):
    out = tmp_path / "drawn.npz"
    result = CliRunner().invoke(app, ["sample", str(model), "-n", "300", "--out", str(out)])
    assert result.exit_code == 0, result.output
    drawn = libsadapt.read(out)
    assert drawn.simulated
    assert drawn.rows().shape == (300, 1024)
    assert drawn.rows().min() >= 0
    answers = libsadapt.predict(model, out)
    assert answers.novel.mean() < 0.2
    assert set(answers.label) == set(training.label)
    silica = training.composition[:, 0].astype(float)
    assert answers.content[:, 0].mean() == pytest.approx(silica.mean(), abs=0.3 * silica.std())
    assert answers.content[:, 0].std() == pytest.approx(silica.std(), rel=0.3)


def test_the_seed_decides_the_draws(model):
    first, again, other = (sample(model, 3, seed=seed).rows() for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.parametrize(("count", "name"), [(0, "a.npz"), (10**9, "a.npz"), (3, "a.csv")])
def test_a_bad_request_writes_nothing(model, tmp_path, count, name):
    with pytest.raises(InputError):
        sample(model, count, out=tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_measured_spectra_are_replaced_only_when_asked(model, tmp_path):
    out = tmp_path / "measured.npz"
    np.savez(out, intensity=np.ones((1, 20)), wavelength=np.arange(300.0, 320))
    before = out.read_bytes()
    with pytest.raises(InputError, match="--overwrite"):
        sample(model, 2, out=out)
    assert out.read_bytes() == before
    sample(model, 2, out=out, overwrite=True)
    sample(model, 3, out=out)
    assert len(libsadapt.read(out)) == 3
