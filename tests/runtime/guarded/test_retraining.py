"""Self-training, its guard, and the user's labels."""

import re
from dataclasses import replace

import numpy as np
import pytest

import libsadapt
from libsadapt import Bundle
from tests.runtime.guarded.driving import (
    DIRTY,
    answer,
    assert_generation_0s_confidence,
    late,
    opened,
    streamed,
    survey,
    teach,
    with_settings,
)

CLASS = 2
CONFIDENCE = 3


@pytest.fixture(scope="module")
def dirty(site):
    return survey(site, DIRTY)


def test_a_blend_of_two_classes_is_ambiguous_and_a_stranger_is_not_named_with_confidence(
    model, site, training
):
    rows = training.rows()
    first, second = (rows[training.label == name] for name in np.unique(training.label)[:2])
    share = np.linspace(0, 1, 41, dtype=np.float32)[:, None]
    blends = (1 - share) * first.mean(axis=0) + share * second.mean(axis=0)
    answers = libsadapt.predict(model, libsadapt.Spectra(blends, site.wavelength))
    ambiguous = np.char.find(answers.warning, "ambiguous") >= 0
    assert ambiguous[np.argmax(answers.label != answers.label[0])]
    assert not ambiguous[[0, -1]].any()

    alien = first[:20] + 30_000 * np.exp(-0.5 * ((site.wavelength - 700) / 3) ** 2)
    assert (
        libsadapt.predict(model, libsadapt.Spectra(alien, site.wavelength)).confidence.max() < 0.7
    )


def test_generation_0s_weights_return_once_the_drift_has_gone(model, site):
    reversing = survey(site, replace(DIRTY, course="reversing"), spectra=2000)
    result = streamed(model, reversing)
    assert any("retrained" in decision.reason for decision in result.summary.decisions)
    assert_generation_0s_confidence(result, slice(-100, None))


def test_a_run_is_decided_by_its_seed(model, dirty):
    first, again, other = (streamed(model, dirty, seed=s).answers.confidence for s in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_guard_stops_a_ruinous_retraining(model, dirty, tmp_path):
    guarded = streamed(with_settings(model, tmp_path / "a", rate=3.0), dirty)
    unguarded = streamed(with_settings(model, tmp_path / "b", rate=3.0, guards=False), dirty)
    assert late(unguarded)[1] < 0.7 < 0.8 < late(guarded)[1]
    assert "kept the weights" in guarded.summary.decisions[-1].reason


def test_retraining_dies_down_on_an_instrument_that_has_stopped_changing(model, site):
    rows = survey(site, DIRTY, spectra=5000, shots=25, bursts=True).rows(1000)
    decisions = streamed(
        model, libsadapt.Spectra(rows, site.wavelength), chunk=500
    ).summary.decisions
    retrained = [each.spectra for each in decisions if "retrained" in each.reason]
    assert retrained[0] < 500
    # At the first pace there would be ten.
    assert sum(spectra > 2000 for spectra in retrained) <= 6


def test_a_long_stay_on_one_rock_does_not_cost_the_others(model, site, dirty):
    one_rock = survey(site, DIRTY, spectra=3000, shots=3000, classes=1).rows(600)
    with opened(model, site.wavelength) as session:
        answer(session, one_rock)
        named = answer(session, dirty.rows(500))[:, CLASS].astype(int)
        right = np.array(session.hello["classes"])[named] == dirty.label[500:]
    assert right.mean() > late(streamed(model, dirty))[1] - 0.05


def test_ustm_takes_no_novel_or_bad_shot(model, site, dirty):
    def kept(rows):
        with opened(model, site.wavelength) as session:
            answer(session, dirty.rows(200, 296))
            answer(session, rows)
            return int(re.search(r"USTM has only (\d+)", session.adapt()["reason"])[1])

    good = dirty.rows(300, 330)
    noise = np.random.default_rng(0).normal(0, 15, good.shape)
    alien = good + 30_000 * np.exp(-0.5 * ((site.wavelength - 700) / 3) ** 2)
    # The newest spot, of up to ten shots, has yet to enter.
    assert kept(good) >= kept(good[:1]) + 20
    assert kept(np.vstack([good[:1], noise, alien, good * np.nan])) <= kept(good[:1]) + 10


def test_ustm_has_the_size_that_is_asked_for(model, dirty):
    assert streamed(model, dirty.take(slice(10))).summary.ustm == 1024
    small = streamed(model, dirty, ustm=50).summary
    assert small.ustm == 50
    assert any("from USTM's 50 spectra" in decision.reason for decision in small.decisions)


@pytest.fixture(scope="module")
def target(model, site):
    """Shots at one rock, and a class that the model does not give it."""
    rock = survey(site, spectra=300, shots=300, seed=5)
    other = next(name for name in Bundle.open(model).classes if name != rock.label[0])
    return rock.rows(), other


def share_named(session, rows, label):
    return (answer(session, rows)[:, CLASS] == session.hello["classes"].index(label)).mean()


def test_a_label_outlives_a_restart_and_is_learnt_against_the_model(model, site, target, tmp_path):
    rows, label = target
    with opened(model, site.wavelength, "--state", tmp_path) as session:
        assert share_named(session, rows[20:60], label) < 0.3
        teach(session, rows[:20], label)
    with opened(model, site.wavelength, "--state", tmp_path) as session:
        assert "retrained; the user's 20 labels" in session.adapt()["reason"]
        assert share_named(session, rows[20:60], label) > 0.7
        answer(session, survey(site, spectra=300).rows())
        session.adapt()
        assert share_named(session, rows[20:60], label) > 0.7


def test_a_label_beats_the_pseudo_labels_around_it_and_leaves_none_behind(
    model, site, dirty, target, tmp_path
):
    label = target[1]
    rock = survey(site, DIRTY, spectra=500, shots=500, seed=5).rows(100)
    with opened(model, site.wavelength, "--state", tmp_path) as session:
        answer(session, np.vstack([dirty.rows(200, 600), rock[:300]]))
        assert share_named(session, rock[320:], label) < 0.3
        given = teach(session, rock[300:320], label)
        assert "from USTM's" in session.adapt()["reason"]
        assert share_named(session, rock[320:], label) > 0.7
        answer(session, rock[:300])
        assert share_named(session, rock[320:], label) > 0.7

        session.request("unlabel", ids=[given])
        assert share_named(session, rock[320:], label) < 0.3
        answer(session, rock[:300])
        assert share_named(session, rock[320:], label) < 0.3


def test_with_no_drift_taking_a_label_back_gives_generation_0s_answers(
    model, site, target, tmp_path
):
    rows, label = target
    with opened(model, site.wavelength, "--state", tmp_path) as session:
        before = answer(session, rows[20:60])[:, CONFIDENCE]
        given = teach(session, rows[:20], label)
        assert session.adapt()["accepted"]
        session.request("unlabel", ids=[given])
        np.testing.assert_array_equal(answer(session, rows[20:60])[:, CONFIDENCE], before)


@pytest.mark.parametrize("clean_shots", [200, 0])
def test_a_cleaning_keeps_the_labels(model, site, dirty, target, tmp_path, clean_shots):
    """With no clean shots, the label's spectra are all that came before the drift."""
    rows, label = target
    with opened(model, site.wavelength, "--state", tmp_path) as session:
        teach(session, rows[:20], label)
        answer(session, dirty.rows(200 - clean_shots))
        assert "the user's 20 labels" in session.adapt()["reason"]
        answer(session, survey(site, spectra=600).rows())
        assert share_named(session, rows[20:60], label) > 0.7
