"""Drift and faults are found, named and undone; a change of rocks is left alone."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from libsadapt import Bundle
from libsadapt.bundle.part import Part
from libsadapt.bundle.writing import write_bundle
from libsadapt.client.session import RuntimeStopped
from libsadapt.reading import read
from libsadapt.simulation import Drift, Faults
from libsadapt.spectra import Spectra
from tests.field.shots import stranger
from tests.runtime.guarded.driving import (
    DIRTY,
    answer,
    assert_generation_0s_confidence,
    broken,
    last_drift,
    late,
    opened,
    stored_generation,
    streamed,
    survey,
    with_settings,
)


@pytest.fixture(scope="module")
def healthy(model, site):
    return streamed(model, survey(site))


def only(model, folder, *names):
    whole = Bundle.open(model)
    files = {name: (model / name).read_bytes() for name in whole.manifest["files"]}
    parts = {name: Part(whole.manifest[name], {}) for name in names}
    return write_bundle(folder, {}, parts | {"front_end": Part(whole.manifest["front_end"], files)})


def oxide_error(result, answers):
    return np.abs(answers.content - result.true_content)[500:].mean()


def test_without_drift_nothing_is_fitted_or_trained(healthy):
    assert [d.reason for d in healthy.summary.decisions] == ["no drift"] * 4
    assert healthy.summary.generation == 0
    assert healthy.summary.step_us is None


@pytest.mark.parametrize("rocks", [{"classes": 1}, {"strangers": 0.3}, {"strangers": 1.0}])
def test_a_change_of_rocks_costs_the_known_ones_nothing(model, site, healthy, rocks):
    odd, usual = survey(site, spectra=500, shots=100, bursts=True, **rocks), survey(site)
    rows = np.vstack([odd.rows(), usual.rows(500)])
    result = streamed(model, replace(usual, intensity=rows))
    assert late(result)[1] >= late(healthy)[1] - 0.01
    assert not any(re.search(r"\d nm", d.drift) for d in result.summary.decisions)


def test_a_fit_that_a_stranger_spoilt_is_tried_again_once_it_has_left(model, site):
    rows = survey(site, DIRTY, spectra=1500).rows()[300:].copy()
    rows[:200] += 0.4 * stranger(site, 2, 200, DIRTY).rows()
    novel = streamed(model, Spectra(rows, site.wavelength), chunk=5000).answers.novel
    assert novel[200:400].mean() > 0.8
    assert novel[-300:].mean() < 0.15


def test_a_stranger_that_outlasts_the_window_is_still_no_drift(model, site):
    result = streamed(model, stranger(site, shots=1600), chunk=5000)
    assert sum("drift correction" in d.reason for d in result.summary.decisions) > 2
    assert not any(d.drift for d in result.summary.decisions)


def test_drift_is_undone_within_a_chunk_and_told_in_physical_terms(model, site, healthy):
    result = streamed(model, survey(site, DIRTY), chunk=1000)
    assert late(result)[1] > late(healthy)[1] - 0.03
    assert result.answers.generation[199] == 0 < result.answers.generation[300]
    told = re.match(
        r"(\S+) nm \((\S+) in the blue, (\S+) in the red\); blue response down (\d+)%",
        last_drift(result),
    )
    assert [float(n) for n in told.groups()[:3]] == pytest.approx([0.8, 0.5, 1.1], abs=0.05)
    # The bluest tenth lies behind 0.9 of the optical depth.
    assert int(told[4]) == pytest.approx(100 * (1 - np.exp(-0.9 * DIRTY.fouling)), abs=7)
    assert result.frozen.novel[500:].mean() > 0.5 > 0.15 > result.answers.novel[500:].mean()


@settings(max_examples=12)
@given(st.floats(0.3, 5), st.sampled_from([-1, 1]), st.floats(-0.5, 0.5), st.integers(2, 99))
def test_any_shift_is_found_from_one_kind_of_rock(
    model, site, tmp_path_factory, size, sign, stretch, seed
):
    drift = Drift(shift=sign * size, stretch=stretch, course="abrupt")
    rows = survey(site, drift, spectra=100, seed=seed, classes=1).rows(20)
    state = tmp_path_factory.mktemp("state")
    with opened(model, site.wavelength, "--state", state) as session:
        session.request("hold", held=True)
        answer(session, rows)
        session.adapt()
    truth = drift.shift + stretch * np.linspace(-1, 1, len(site.wavelength))
    assert np.abs(stored_generation(state)["shift"] - truth).mean() < 0.04


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        (
            {"detector_shift": 1.0, "detector_gain": 0.25},
            r"\+(0\.9|1\.0)\d nm up to \d+ nm, -(0\.9|1\.0)\d nm up to \d+ nm, \+0\.[45]\d nm",
        ),
        ({"fringes": 0.2}, r"fringes of 1\d%, 7\.\d nm apart"),
        ({"stuck": 6}, "^6 broken channels masked$"),
        ({"dead": 20}, "^20 broken channels masked$"),
        ({"clipping": 3000.0}, "^[^0-9]*strong lines clip$"),
        ({"stuck": 6, "clipping": 3000.0}, "[56] broken channels masked; strong lines clip$"),
    ],
)
def test_each_fault_is_named_and_costs_little(model, site, healthy, fault, told):
    result = streamed(model, broken(site, **fault))
    assert re.search(told, last_drift(result))
    assert late(result)[1] > late(healthy)[1] - 0.05
    assert oxide_error(result, result.answers) < 1.25 * oxide_error(healthy, healthy.answers)


def test_hot_and_noisily_stuck_pixels_are_masked_until_they_recover(model, site):
    spectra = survey(site)
    rows = spectra.rows()
    rows[:500, 600] += 20_000
    rows[:500, 800] = 9000 + np.random.default_rng(0).normal(size=500)
    result = streamed(model, replace(spectra, intensity=rows))
    assert result.summary.decisions[0].drift == "2 broken channels masked"
    assert last_drift(result) == ""


def test_a_pixel_stuck_at_full_scale_on_a_lines_flank_is_no_clipped_top(model, site):
    spectra = survey(site, spectra=300)
    rows = spectra.rows()
    peak = rows.mean(axis=0).argmax()
    ceiling = 3.3 * rows[:, peak].mean()
    rows[:, peak + 1] = ceiling
    result = streamed(model, replace(spectra, intensity=np.minimum(rows, ceiling)))
    assert "1 broken channel" in last_drift(result)


def test_misfires_neither_look_like_drift_nor_hide_it(model, site):
    assert streamed(model, broken(site, misfires=0.3)).summary.generation == 0
    result = streamed(model, survey(site, DIRTY, Faults(misfires=0.3)))
    assert float(last_drift(result).split()[0]) == pytest.approx(DIRTY.shift, abs=0.05)


def test_when_the_window_is_cleaned_the_model_is_the_trained_one_again(model, site):
    dirty, clean = survey(site, DIRTY), survey(site)
    result = streamed(
        model, replace(clean, intensity=np.vstack([dirty.rows(0, 600), clean.rows(600)]))
    )
    assert any("retrained;" in d.reason for d in result.summary.decisions)
    assert last_drift(result) == ""
    assert_generation_0s_confidence(result, slice(800, None))


@pytest.mark.parametrize(
    ("before", "after"),
    [(DIRTY, Drift()), (DIRTY, DIRTY), (Drift(fouling=0.2, course="abrupt"), Drift())],
)
def test_a_steady_instrument_settles_however_often_it_is_told_to_adapt(
    model, site, tmp_path, before, after
):
    first = survey(site, before, shots=25, bursts=True).rows()
    then = survey(site, after, spectra=4000, shots=25, bursts=True, seed=5).rows(800)
    spectra = Spectra(np.vstack([first, then]), site.wavelength)
    corrects = with_settings(model, tmp_path / "model", retrains=False)
    result = streamed(corrects.path, spectra, chunk=100)
    assert any(decision.drift for decision in result.summary.decisions)
    assert result.answers.generation[2000] == result.summary.generation
    assert bool(last_drift(result)) == (after == DIRTY)


def test_spectra_from_before_a_change_do_not_blend_into_its_correction(model, site, tmp_path):
    rows = survey(site, DIRTY).rows()
    with opened(model, site.wavelength, "--state", tmp_path) as session:
        session.request("hold", held=True)
        answer(session, rows[200:400])
        before = session.adapt()["drift"]
        answer(session, np.vstack([rows[:200], rows[:200], rows[400:528]]))
        after = session.adapt()["drift"]
    shifts = [float(told.split()[0]) for told in (before, after)]
    assert shifts == pytest.approx([DIRTY.shift] * 2, abs=0.03)


def test_a_model_with_no_classifier_is_corrected_for_its_oxides(model, site, healthy, tmp_path):
    oxides_only = only(model, tmp_path / "model", "density", "composition", "reference")
    result = streamed(oxides_only, survey(site, DIRTY))
    assert oxide_error(result, result.answers) < 1.2 * oxide_error(healthy, healthy.answers)
    assert oxide_error(result, result.frozen) > 1.5 * oxide_error(healthy, healthy.answers)


def test_only_guarded_needs_a_reference(model, site, tmp_path):
    bare, spectra = only(model, tmp_path / "model", "classifier"), survey(site, spectra=20)
    assert streamed(bare, spectra, adapt="none").summary.statuses == {"ok": 20}
    with pytest.raises(RuntimeStopped, match="needs a reference"):
        streamed(bare, spectra)


def test_measured_metals_among_strangers_are_not_taken_for_drift(andor_model, shared):
    summary = streamed(andor_model, read(shared / "data/andor_metals/later.npz"), chunk=20).summary
    assert summary.accuracy >= summary.frozen_accuracy
    assert summary.generation == 0


def test_a_shift_of_measured_spectra_is_found(andor_model, shared):
    spectra = read(shared / "data/andor_metals/train.npz").take(slice(None, None, 5))
    nm = spectra.wavelength
    moved = np.array([np.interp(nm - 0.7, nm, row) for row in spectra.rows()])
    result = streamed(andor_model, replace(spectra, intensity=moved))
    assert float(last_drift(result).split()[0]) == pytest.approx(0.7, abs=0.03)


@pytest.mark.parametrize(("lost", "noise"), [(slice(0, 341), 15), (slice(500, None), 0)])
def test_a_loss_that_cannot_be_repaired_is_flagged_and_not_made_worse(model, site, lost, noise):
    spectra = survey(site)
    rows = spectra.rows()
    rows[200:, lost] = np.random.default_rng(0).normal(0, noise, rows[200:, lost].shape)
    result = streamed(model, replace(spectra, intensity=rows))
    frozen, adapted = late(result)
    assert adapted >= frozen - 0.01
    assert result.answers.novel[500:].mean() > 0.9
    assert "check the instrument" in result.summary.decisions[-1].reason
