"""What looks like drift and is not, and drift that looks like something else."""

from dataclasses import replace

import numpy as np
import pytest

from bench.adaptation.rules import RULES
from libsadapt.bundle.writing import write_bundle
from libsadapt.locations import native_sources
from libsadapt.lowering.front_end import lower_front_end
from libsadapt.lowering.reference import lower_reference
from libsadapt.preparation.spot_mean import shot_statuses
from libsadapt.reading import read
from libsadapt.simulation import Drift
from libsadapt.spectra import Preparation
from libsadapt.spectra.status import Status
from libsadapt.training.reference.fitting import fit_reference
from libsadapt.training.training_set import gather
from tests.runtime.guarded.driving import DIRTY, answer, last_drift, late, opened, streamed, survey


def drifts(result):
    return [decision.drift for decision in result.summary.decisions]


@pytest.mark.parametrize("light", [0, 0.003])
@pytest.mark.parametrize("dark", [0, 1000])
def test_frames_with_next_to_no_light_are_weak_and_correct_nothing(model, site, light, dark):
    spectra = survey(site, spectra=400)
    rows = spectra.rows()
    noise = np.random.default_rng(0).normal(dark, 15, rows[100:300].shape)
    rows[100:300] = light * rows[100:300] + noise
    result = streamed(model, replace(spectra, intensity=rows))
    assert (result.answers.status[100:300] == "weak").mean() > 0.7
    assert (result.answers.warning[100:300] != "").all()
    assert not any(drifts(result))


def test_measured_shots_that_made_no_plasma_are_weak(shared):
    for name in ("alloys", "pellets"):
        first, later = (shared / f"data/chemicam/{name}_{part}.npz" for part in ("first", "later"))
        front_end = gather(read(first), Preparation()).front_end
        weak, lit = shot_statuses(read(later), front_end) == Status.WEAK, np.load(later)["lit"]
        assert weak[~lit].mean() > 0.85
        assert weak[lit].mean() < 0.03


def test_an_untrained_metal_is_not_taken_for_drift(shared, tmp_path):
    metals = read(shared / "data/andor_metals/train.npz")
    data = gather(metals.take(np.flatnonzero(metals.label != "Ni")), Preparation())
    reference = lower_reference(fit_reference(data, 0))
    parts = {"front_end": lower_front_end(data.front_end), "reference": reference}
    nickel, copper = (metals.rows()[metals.label == name] for name in ("Ni", "Cu"))
    with opened(write_bundle(tmp_path, {}, parts).path, metals.wavelength) as session:
        answer(session, np.vstack([nickel[:70], copper[:200]]))
        status = session.status()
    assert "no instrument drifts as" in status["decisions"][0]["reason"]
    assert status["generation"] == 0
    assert not status["alarm"]["suspected"]


def test_a_fit_that_no_instrument_could_need_is_refused(model, site):
    spectra = survey(site, spectra=100)
    band = np.exp(np.linspace(-12, 0, len(site.wavelength)))
    result = streamed(model, replace(spectra, intensity=np.float32(spectra.rows() * band)))
    assert "no instrument drifts as" in result.summary.decisions[0].reason
    assert len(result.summary.decisions) <= 2
    assert not any(drifts(result))


def test_the_way_back_is_open_when_the_plasma_has_changed_meanwhile(model, site):
    dirty, cool = survey(site, DIRTY), survey(site, Drift(cooling=0.2, course="abrupt"))
    rows = np.vstack([dirty.rows(0, 400), cool.rows(400, 500)])
    result = streamed(model, replace(cool.take(slice(500)), intensity=rows))
    assert "nm" in drifts(result)[0]
    assert drifts(result)[-1] == ""


def test_a_strange_rock_does_not_take_the_correction_away(model, site):
    dirty = survey(site, DIRTY, spectra=600)
    rows = dirty.rows()
    rows[400:500] = survey(site, DIRTY, spectra=200, shots=100, bursts=True, strangers=1).rows(100)
    assert all(drifts(streamed(model, replace(dirty, intensity=rows))))


@pytest.mark.parametrize(("dark", "course"), [(1000, "abrupt"), (-200, "abrupt"), (1000, "ramp")])
def test_a_dark_level_is_found_and_costs_nothing(model, site, dark, course):
    result, steady = (
        streamed(model, survey(site, Drift(dark=d, course=course))) for d in (dark, 0)
    )
    assert float(last_drift(result).removeprefix("dark level ")) == pytest.approx(dark, abs=25)
    assert result.answers.novel[600:].mean() < 0.05
    contents = [each.answers.content[600:] for each in (result, steady)]
    assert (np.abs(contents[0] - contents[1]).mean(axis=0) < 0.1 * contents[1].std(axis=0)).all()


def test_a_smooth_ramp_is_followed_in_few_decisions_and_none_calls_it_sudden(model, site):
    result = streamed(model, survey(site, replace(DIRTY, course="ramp"), spectra=2000), chunk=2000)
    reasons = [decision.reason for decision in result.summary.decisions]
    assert len(reasons) <= 2000 / 128
    assert not any("sudden" in reason for reason in reasons)
    assert float(last_drift(result).split()[0]) == pytest.approx(DIRTY.shift, abs=0.05)
    assert late(result)[1] > 0.9


def test_novelty_follows_a_changed_plasma_and_comes_back(model, site):
    cool = survey(site, Drift(cooling=0.2, course="abrupt"), spectra=2500, strangers=0.1)
    rows = cool.rows()
    rows[1750:] = survey(site, spectra=2500, strangers=0.1).rows(1750)
    result = streamed(model, replace(cool, intensity=rows))
    strange, followed = cool.label[1250:1750] == "stranger", result.answers.novel[1250:1750]
    assert followed[~strange].mean() < 0.5 * result.frozen.novel[1250:1750][~strange].mean()
    assert followed[strange].mean() > 0.7 * result.frozen.novel[1250:1750][strange].mean()
    # Only a stranger's track can now make a shot more novel than generation 0 finds it.
    familiar = (np.arange(2500) >= 2250) & ~result.answers.novel
    assert familiar.sum() > 180
    np.testing.assert_array_equal(result.answers.novelty[familiar], result.frozen.novelty[familiar])


@pytest.mark.parametrize("share", [0.4, 1.0])
def test_novelty_does_not_learn_strangers(model, site, share):
    result = streamed(model, survey(site, spectra=1500, strangers=share))
    assert not any("novelty" in decision.reason for decision in result.summary.decisions)


def test_the_ablation_finds_each_rule_in_the_sources():
    for rule in RULES:
        source = native_sources("runtime") / "adaptation" / rule.file
        assert source.read_text().count(rule.expression) == 1, rule.name
