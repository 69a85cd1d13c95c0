"""Contents follow a drift where each class has one composition, and are widened where not."""

from dataclasses import replace

import numpy as np
import pytest

import libsadapt
from libsadapt.simulation import Drift, Survey, simulate
from tests.runtime.guarded.driving import DIRTY, streamed, survey

ZN = 1


def findings(result):
    codes = [each["code"] for decision in result.summary.decisions for each in decision.findings]
    return [code for code in codes if code.startswith("contents-")]


def rmse(answers, truth, rows):
    return np.sqrt(np.nanmean(np.square(answers.content - truth)[rows], axis=0))


@pytest.fixture(scope="module")
def alloys(shared):
    folder = shared / "data/chemicam"
    return [libsadapt.read(folder / f"alloys_{part}.npz") for part in ("first", "later")]


@pytest.fixture(scope="module")
def brasses(made_once, alloys):
    """It has never seen 31XB2."""
    known = alloys[0].take(alloys[0].label != "31XB2")
    return made_once("ten alloys", lambda path: libsadapt.train(known, out=path))


@pytest.fixture(scope="module")
def drifted(brasses, alloys):
    result = streamed(brasses, replace(alloys[1], shot=None), chunk=5000)
    late = (np.arange(len(alloys[1])) > len(alloys[1]) // 2) & (result.answers.status == "ok")
    return result, late


def test_measured_zinc_is_followed(drifted):
    result, late = drifted
    rows, truth = late & (result.true_label != "31XB2"), result.true_content
    assert rmse(result.answers, truth, rows)[ZN] < 0.65 * rmse(result.frozen, truth, rows)[ZN]
    assert 0 < len(findings(result)) < 30


def test_an_alloy_that_was_left_out_loses_nothing(drifted):
    result, late = drifted
    rows, truth = late & (result.true_label == "31XB2"), result.true_content
    assert rmse(result.answers, truth, rows)[ZN] < 1.1 * rmse(result.frozen, truth, rows)[ZN]


def test_corrected_contents_are_possible_and_inside_their_intervals(drifted):
    result, late = drifted
    low, content, high = (getattr(result.answers, end)[late] for end in ("low", "content", "high"))
    assert ((low >= 0) & (low <= content) & (content <= high) & (high <= 100)).all()
    assert content.sum(axis=1).max() <= 100


def test_a_corrected_model_still_measures(brasses, alloys):
    """Semi-synthetic: a tenth of pure copper's light in a brass's, which no certificate tells."""
    later = alloys[1]
    rows = later.rows()
    brass, copper = (
        rows[(later.label == name) & (rows.mean(axis=1) > 1000)][-20:]
        for name in ("C2600", "C1220")
    )
    mixed = 0.9 * brass + 0.1 * copper * brass.mean() / copper.mean()
    spectra = libsadapt.Spectra(np.vstack([rows, brass, mixed]), later.wavelength)
    result = streamed(brasses, spectra, chunk=5000)
    before, pure, diluted = (
        result.frozen.content[-40:-20],
        *np.split(result.answers.content[-40:], 2),
    )
    assert abs(pure[:, ZN].mean() - 30.1) < 0.5 * abs(before[:, ZN].mean() - 30.1)
    assert 1 < pure[:, ZN].mean() - diluted[:, ZN].mean() < 8


def test_the_training_shots_change_nothing(brasses, alloys):
    shots = alloys[0].take(np.random.default_rng(0).permutation(len(alloys[0])))
    assert not findings(streamed(brasses, replace(shots, shot=None), chunk=5000))


def test_other_samples_of_a_rock_are_no_drift(made_once, site):
    """With one standard of each rock, its classes look like grades."""
    site = replace(site, classes=6, seed=1)
    standards = replace(simulate(site, Survey(360, shots=60)), sample=None, shot=None)
    model = made_once("six standards", lambda path: libsadapt.train(standards, out=path))
    assert libsadapt.Bundle.open(model).manifest["content_drift"]["scores"] > 0
    for drift in (Drift(), Drift(cooling=0.1)):
        field = survey(site, drift, spectra=1500, shots=25, seed=1, bursts=True)
        assert not findings(streamed(model, field))


def test_steady_rocks_keep_their_answers(model, site):
    result = streamed(model, survey(site, spectra=1500, shots=25, bursts=True))
    assert not findings(result)
    np.testing.assert_array_equal(result.answers.high, result.frozen.high)


@pytest.mark.parametrize("chunk", [150, 250])
def test_a_sudden_drift_that_is_corrected_widens_nothing(model, site, chunk):
    """The smaller chunk ends between the drift and its correction."""
    assert not findings(streamed(model, survey(site, DIRTY, spectra=600), chunk=chunk))


def test_rocks_are_widened_and_never_corrected_until_the_drift_goes(model, site):
    drifting = survey(site, Drift(fractionation=0.8, course="abrupt"), spectra=1500).rows()
    rows = np.vstack([drifting, survey(site, spectra=800, seed=3).rows()])
    codes = findings(streamed(model, libsadapt.Spectra(rows, site.wavelength)))
    assert codes[0] == "contents-widened"
    assert codes[-1] == "contents-steady"
    assert "contents-corrected" not in codes


def test_widened_intervals_hold_the_truth_after_a_change_of_plasma(model, site):
    result = streamed(model, survey(site, Drift(fractionation=0.5), spectra=1500, shots=25))
    answers, truth = result.answers, result.true_content
    rows = (answers.warning == "") & (np.arange(len(truth)) >= len(truth) // 2)
    assert ((answers.low <= truth) & (truth <= answers.high))[rows].mean() > 0.9


def test_a_far_changed_plasma_widens_them_more_than_twice_and_at_most_four_times(model, site):
    result = streamed(model, survey(site, Drift(fractionation=1.5), spectra=1500, shots=25))
    found = [each for decision in result.summary.decisions for each in decision.findings]
    widest = max(each["numbers"][0] for each in found if each["code"] == "contents-widened")
    assert 2.2 < widest < 4.001
