"""A model on an instrument of another make."""

from dataclasses import replace

import numpy as np
import pytest

import libsadapt
from bench.field.another_instrument import mistaken, obsidians, rocks, scores, transferred
from libsadapt.client.standards import standardize
from libsadapt.errors import InputError
from libsadapt.simulation import Survey
from tests.field.shots import error_of, standards
from tests.running import local_session


@pytest.fixture(scope="module")
def measured(shared, tmp_path_factory):
    return obsidians(shared / "data", tmp_path_factory.mktemp("obsidians") / "model", 0)


@pytest.fixture(scope="module")
def simulated(bundle, site):
    return rocks(bundle, site, 0, Survey(600, 10))


@pytest.fixture(params=["measured", "simulated"])
def move(request):
    return request.getfixturevalue(request.param)


def averaged(standard):
    return replace(standard.take(slice(1)), intensity=standard.rows().mean(axis=0, keepdims=True))


def test_five_standards_bring_it_home_and_say_how_well(move):
    rows = transferred(move, 5)
    assert len(rows) == 5
    error, novel, covered, foretold = rows.mean(axis=0)
    assert error < 1.5
    assert novel < 0.2
    assert covered >= 0.9
    assert 1 < foretold == pytest.approx(error, abs=0.4)


def test_a_swap_is_refused(move):
    with local_session(move.bundle.path, "--adapt", "none") as session:
        for case in mistaken(move, 3, swapped=True):
            swapped = "|".join(each.sample[0] for each in case[:2])
            with pytest.raises(InputError, match=f"given as ({swapped}) do not have its lines"):
                standardize(session, case)


def test_one_spectrum_under_every_name_is_refused(move):
    same = [replace(each, intensity=move.standards[0].intensity) for each in move.standards[:5]]
    with local_session(move.bundle.path) as session, pytest.raises(InputError, match="its lines"):
        standardize(session, same)


def test_predict_takes_averaged_standards(simulated, model, caplog):
    given = [averaged(each) for each in simulated.standards[:5]]
    home = error_of(libsadapt.predict(model, simulated.samples_at_home), simulated.samples)
    assert error_of(libsadapt.predict(model, simulated.samples), simulated.samples) > 2 * home
    with caplog.at_level("INFO", "libsadapt"):
        answers = libsadapt.predict(model, simulated.samples, standards=given)
    assert error_of(answers, simulated.samples) < 1.5 * home
    assert "left out in turn" in caplog.text


def test_averaged_standards_leave_a_steady_instrument_alone(session, site):
    pool = [averaged(each) for each in standards(site, 4)]
    for chosen in (pool[:1], pool[1:]):
        assert standardize(session, chosen)["code"] == "not-needed"


def test_label_free_adaptation_carries_on_there(simulated, model, bundle):
    given = simulated.standards[:5]
    with local_session(model, "--adapt", "none") as session:
        standardize(session, given)
        steady = scores(session, bundle, simulated.samples)[0]
    moved = replace(simulated.samples, wavelength=simulated.samples.wavelength + 0.5)
    rows = [np.interp(simulated.samples.wavelength, moved.wavelength, row) for row in moved.rows()]
    drifted = replace(simulated.samples, intensity=np.array(rows, np.float32))
    with local_session(model) as session:
        standardize(session, given)
        assert scores(session, bundle, simulated.samples)[0] == pytest.approx(steady, rel=0.05)
        scores(session, bundle, drifted)
        assert float(session.status()["drift"].split()[0]) == pytest.approx(0.5, abs=0.07)
        assert scores(session, bundle, drifted)[0] < 1.15 * steady
