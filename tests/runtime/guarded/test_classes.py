"""Adaptation is safe in any order of work, and a stranger is warned of."""

from dataclasses import replace

import numpy as np
import pytest

import libsadapt
from bench.adaptation import streams
from bench.adaptation.orders import score
from libsadapt import Bundle
from libsadapt.simulation import Drift, Survey, simulate
from tests.field.shots import stranger
from tests.runtime.guarded.driving import answer, opened, streamed, survey, teach, warned

UNTRAINED = ["31XB21", "BS12A", "C5191"]


@pytest.fixture(scope="module")
def alloys(shared):
    return streams.alloys(shared / "data/chemicam")["forwards"]


def scored(model, shots, order, seed, unit):
    stream = streams.Stream("", "", list, order, shots.in_order(order, seed))
    return score(stream, Bundle.open(model), "guarded", unit)


def test_measured_alloys_are_followed_in_turn_and_as_they_were_recorded(made_once, alloys):
    first, later = alloys
    model = made_once("chemicam", lambda path: libsadapt.train(first.spectra, out=path))
    assert scored(model, later, "in turn", 0, "shot").gain > 1
    for unit in ("shot", "spot"):
        runs = [scored(model, later, "one after another", seed, unit) for seed in range(4)]
        assert np.mean([run.gain for run in runs]) > -0.5
        assert np.mean([run.unwarned for run in runs]) > 72
        assert np.mean([run.wrong for run in runs]) < 3


def test_the_gain_on_alloys_as_recorded_is_not_one_trainings_luck(alloys, tmp_path):
    first, later = alloys
    gains = []
    for seed in (1, 2, 3):
        model = libsadapt.train(first.spectra, out=tmp_path / str(seed), seed=seed).path
        gains += [scored(model, later, "one after another", n, "shot").gain for n in range(4)]
    assert np.mean(gains) > 1


def test_a_spot_whose_first_shot_misfires_is_not_joined_to_the_one_before(made_once, alloys):
    first, later = alloys
    model = made_once("chemicam", lambda path: libsadapt.train(first.spectra, out=path))
    shots = later.take(later.number < 200).in_order("in turn", 0).in_spots().spectra
    rows = shots.rows().copy()
    rows[shots.shot == 0] = 0
    whole, misfired = (
        streamed(model, each, per_spot=True).answers
        for each in (shots, replace(shots, intensity=rows))
    )
    assert misfired.novel.mean() < whole.novel.mean() + 0.1


def test_untrained_alloys_are_warned_of(made_once, alloys):
    first, later = alloys
    known = replace(
        first.take(~np.isin(first.label, UNTRAINED)).spectra, composition=None, oxides=()
    )
    model = made_once("eight alloys", lambda path: libsadapt.train(known, out=path))
    runs = [scored(model, later, order, 0, "spot") for order in streams.ORDERS]
    assert np.mean([run.wrong for run in runs]) < 8
    assert np.mean([run.unwarned for run in runs]) > 65
    frozen = libsadapt.predict(
        model, later.in_order("in turn", 0).in_spots().spectra, per_spot=True
    )
    assert warned(frozen, "novel").mean() < 0.15


@pytest.fixture(scope="module")
def crowded(site):
    return replace(site, classes=12)


@pytest.fixture(scope="module")
def classifier(made_once, crowded):
    rocks = replace(simulate(crowded, Survey(1080, shots=9)), composition=None, oxides=())
    return made_once("twelve rocks", lambda path: libsadapt.train(rocks, out=path))


def test_a_long_run_of_one_rock_does_not_cost_its_neighbour(classifier, crowded):
    runs = [
        score(stream, Bundle.open(classifier), "guarded", "shot")
        for stream in streams.neighbours(crowded, ("andesite", "basalt"))
    ]
    assert min(run.right - run.frozen for run in runs) > 5


def strayed(crowded, fractionation):
    """Past the onset."""
    drift = Drift(fractionation=fractionation, course="abrupt")
    return survey(crowded, drift, spectra=3500, shots=20, bursts=True).take(slice(700, None))


def test_classes_that_leap_are_warned_of_until_they_return(classifier, crowded):
    steady, leapt = survey(crowded, spectra=2000, shots=20, bursts=True), strayed(crowded, 0.9)
    rows = np.vstack([steady.rows(0, 300), leapt.rows(0, 2000), steady.rows()])
    answers = streamed(classifier, libsadapt.Spectra(rows, crowded.wavelength), chunk=5000).answers
    wrong = answers.label[300:2300] != leapt.label[:2000]
    unwarned = answers.warning[300:2300] == ""
    assert wrong.mean() > 0.2
    assert (wrong & unwarned).mean() < 0.02
    assert answers.novel[np.r_[:300, 3300:4300]].mean() < 0.15


def test_a_label_for_each_class_ends_the_warning(classifier, crowded, tmp_path):
    spectra = strayed(crowded, 0.5)
    rows, label = spectra.rows(), spectra.label
    with opened(classifier, crowded.wavelength, "--state", tmp_path) as session:
        before = answer(session, rows[:1600])
        for name in np.unique(label):
            teach(session, rows[:1400][label[:1400] == name][::4][:20], name)
        session.adapt()
        after = answer(session, rows[1600:])
        column = session.hello["row"].index
        named = np.array(session.hello["classes"])[after[:, column("label")].astype(int)]
    assert (named == label[1600:]).mean() > 0.75
    assert after[:, column("novel")].mean() < 0.7 * before[:, column("novel")].mean()


def test_a_new_rock_is_never_called_drift_before_or_after_it_is_learnt(model, site, tmp_path):
    rock, usual = stranger(site).rows(), survey(site, spectra=200).rows()
    with opened(model, site.wavelength, "--state", tmp_path) as session:
        answer(session, np.vstack([usual, rock[:20]]))
        assert not session.status()["alarm"]["suspected"]
        session.send_rows("label", rock[:20], label="ore", new=True)
        session.receive()
        assert "ore" in session.adapt()["reason"]
        for rows in (rock[20:], usual[:4], usual[4:40]):
            answer(session, rows)
            assert not session.status()["alarm"]["suspected"]
