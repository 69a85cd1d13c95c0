from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import libsadapt
from libsadapt.client.standards import check, standardize
from libsadapt.errors import DeviceError, InputError
from libsadapt.simulation import Drift, Faults, Site, even_axis
from tests.field.shots import (
    COOLER,
    OTHER_UNIT,
    answered,
    coverage_of,
    error_of,
    field,
    standards,
    stranger,
)
from tests.running import local_session


@pytest.fixture(scope="module")
def home(model, site):
    return libsadapt.predict(model, field(site))


def test_three_standards_bring_another_unit_home(session, bundle, site, home):
    shots = field(site, OTHER_UNIT)
    assert np.mean(answered(session, bundle, shots).warning != "") > 0.8
    entry = standardize(session, standards(site, 3, OTHER_UNIT))
    assert float(entry["instrument"].split()[1]) == pytest.approx(OTHER_UNIT.shift, abs=0.025)
    answers = answered(session, bundle, shots)
    assert error_of(answers, shots) < 1.35 * error_of(home, shots)
    assert answers.novel.mean() < 0.2
    assert np.mean(answers.label == shots.label) > np.mean(home.label == shots.label) - 0.05
    assert coverage_of(answers, shots) > 0.88
    others = standards(site, 10, OTHER_UNIT, known=False)
    assert sum(check(session, [each])["passed"] for each in others) >= 8


@pytest.mark.parametrize(
    ("drift", "faults"),
    [
        (Drift(dark=1000, course="abrupt"), None),
        (Drift(dark=-200, course="abrupt"), None),
        (Drift(shift=-3, stretch=1, fouling=1, course="abrupt"), None),
        (Drift(), Faults(detector_shift=0.6, detector_gain=0.25, fringes=0.15)),
    ],
)
def test_it_fits_dark_levels_large_shifts_and_detectors(session, bundle, site, home, drift, faults):
    assert standardize(session, standards(site, 3, drift, faults=faults))["accepted"]
    shots = field(site, drift, faults=faults)
    answers = answered(session, bundle, shots)
    assert error_of(answers, shots) < 1.35 * error_of(home, shots)
    assert answers.novel.mean() < 0.2


@pytest.mark.parametrize("known", [True, False])
def test_a_steady_instrument_is_left_alone(model, site, known):
    pool, codes = standards(site, 12, known=known), []
    for chosen in [*([each] for each in pool[:6]), pool[6:9], pool[9:]]:
        with local_session(model, "--adapt", "none") as session:
            codes.append(standardize(session, chosen)["code"])
    assert codes.count("not-needed") >= 7


def test_certificates_correct_the_contents_of_a_model_that_never_saw_them(session, bundle, site):
    def scaled(spectra):
        return replace(spectra, composition=0.6 * spectra.composition)

    shots = scaled(field(site))
    before = error_of(answered(session, bundle, shots), shots)
    entry = standardize(session, [scaled(each) for each in standards(site, 5, known=False)])
    assert (entry["accepted"], entry["instrument"]) == (True, "")
    assert error_of(answered(session, bundle, shots), shots) < 0.6 * before


def test_label_free_adaptation_carries_on_and_does_not_correct_twice(model, site, home):
    def late_error(drift, given):
        shots = field(site, drift, count=600)
        result = libsadapt.stream(model, shots, chunk=150, standards=given)
        late = result.at(np.arange(300, 600)).answers
        return error_of(late, shots.take(slice(300, None)))

    further = replace(COOLER, shift=0.4, fouling=0.6)
    known, unseen = standards(site, 3, COOLER), standards(site, 4, further, known=False)
    assert late_error(further, known) < 1.15 * late_error(COOLER, known)
    assert late_error(further, unseen) < 1.1 * late_error(further, [])


def test_the_guard_refuses_with_the_cause(session, site):
    first, *rest = pool = standards(site, 8, OTHER_UNIT)
    other = next(each for each in rest[2:] if each.label[0] != first.label[0])
    unseen = standards(site, 3, known=False)
    typed = unseen[0].composition + 80 * (np.array(unseen[0].oxides) == "MgO")
    for chosen, cause in [
        ([replace(first, intensity=other.intensity), *rest[:2]], f"{first.sample[0]} do not have"),
        ([replace(first, intensity=stranger(site, shots=20).intensity)], "do not have its lines"),
        ([replace(first, composition=other.composition)], "in training it gave"),
        ([replace(unseen[0], composition=typed), *unseen[1:]], "for MgO, and its shots read"),
        (standards(site, 1, faults=Faults(misfires=1)), "0 good shots of 20"),
        ([first.take(slice(3))], "5 are needed"),
        (pool[:6], "at most 5"),
    ]:
        with pytest.raises(InputError, match=cause):
            standardize(session, chosen)
    assert session.status()["generation"] == 0


def test_every_other_kind_of_rock_is_told_from_a_standard(session, site):
    pool = standards(site, 10, OTHER_UNIT)
    for other in pool[3:]:
        if other.label[0] == pool[0].label[0]:
            continue
        for rest in ([], pool[1:3]):
            with pytest.raises(InputError, match=f"{pool[0].sample[0]} do not have its lines"):
                standardize(session, [replace(pool[0], intensity=other.intensity), *rest])


def test_it_survives_restarts_and_can_be_taken_back(deployment, site):
    def reading():
        [checked] = deployment.check(probe)["standards"]
        return [each["found"] for each in checked["analytes"]]

    [probe] = standards(site, 1, OTHER_UNIT, known=False)
    bare = reading()
    first = deployment.standardize(*standards(site, 3, OTHER_UNIT))
    corrected = reading()
    second = deployment.standardize(*standards(site, 3, COOLER))
    assert len({str(bare), str(corrected), str(reading())}) == 3
    assert deployment.status().standardization["id"] == second["id"]

    assert deployment.undo_standardization()["undoes"] == second["id"]
    assert reading() == corrected
    assert deployment.roll_back(0).standardizations == (first["id"],)
    assert reading() == bare
    with pytest.raises(DeviceError, match="no standardization is in force"):
        deployment.undo_standardization()
    assert len(list(deployment.entries(["standardization"]))) == 3


def test_a_model_of_the_last_release_is_checked_and_corrected_by_certificates():
    site = Site(even_axis(240, 500, 256), classes=3)
    pool = [replace(s, composition=0.6 * s.composition) for s in standards(site, 8)]

    def bias(session):
        checked = check(session, pool[3:])["standards"]
        return abs(np.mean([each["analytes"][0]["bias"] for each in checked]))

    with local_session(Path(__file__).parents[1] / "upgrade/v1/model") as session:
        assert check(session, standards(site, 1))["passed"]
        with pytest.raises(InputError, match="from before models kept their standards"):
            standardize(session, [replace(pool[0], composition=None, oxides=())])
        before = bias(session)
        assert standardize(session, pool[:3])["accepted"]
        assert bias(session) < 0.7 * before


@given(st.integers(0, 2**32 - 1), st.sampled_from([1e-6, 1e3, 1e9]), st.floats(-1, 1))
@settings(max_examples=12)
def test_no_garbage_is_taken_for_a_standard(model, site, seed, scale, level):
    [standard] = standards(site, 1)
    rng = np.random.default_rng(seed)
    spikes = rng.exponential(size=len(site.wavelength)) ** rng.integers(1, 8)
    rows = scale * (spikes / spikes.max() + level + rng.normal(0, 1e-3, (20, len(spikes))))
    garbage = [replace(standard, intensity=rows)]
    with local_session(model, "--adapt", "none") as session:
        assert not check(session, garbage)["passed"]
        with pytest.raises(InputError, match="standardiz"):
            standardize(session, garbage)
        assert session.status()["generation"] == 0
