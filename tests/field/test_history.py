"""Standardizing among the other things that a deployment has been told."""

from dataclasses import replace

import numpy as np
import pytest

from bench.field.measured import entries
from libsadapt.client.session import Refusal
from libsadapt.client.standards import check, standardize
from libsadapt.deployment.labels import label_spectra, labels_in_force
from libsadapt.deployment.reporting import write_report
from libsadapt.simulation import Drift
from tests.field.shots import COOLER, HOME, OTHER_UNIT, answered, field, standards, stranger
from tests.running import local_session

KEPT_GENERATIONS = 32


def column(answers, key):
    return np.array([each[key] for each in answers])


def outlive_the_kept_generations(session, site):
    others = standards(site, 1, COOLER)
    for _ in range(KEPT_GENERATIONS + 1):
        assert standardize(session, others)["accepted"]
        session.request("standardize", undo=True)


def test_a_partial_certificate_leaves_the_other_analytes_corrected(model, bundle, site):
    def certified(pool, **scales):
        factors = [scales.get(name, np.nan) for name in pool[0].oxides]
        return [replace(each, composition=each.composition * factors) for each in pool]

    def read(session):
        analytes = check(session, [probe])["standards"][0]["analytes"]
        return {each["name"]: each["found"] for each in analytes}

    drift = Drift(shift=0.5, course="abrupt")
    probe, *pool = standards(site, 6, known=False)
    with local_session(model) as session:
        bare = read(session)
        assert standardize(session, certified(pool, SiO2=0.7, Al2O3=0.6))["accepted"]
        first = read(session)
        assert standardize(session, certified(pool, Al2O3=1.3))["accepted"]
        second = read(session)
        assert second["SiO2"] == first["SiO2"] < 0.85 * bare["SiO2"]
        assert first["Al2O3"] < bare["Al2O3"] < second["Al2O3"]
        session.request("standardize", undo=True)
        assert read(session) == first

    # The drift that the second standards had is not taken out twice, nor out of the first's.
    probe, *drifted = standards(site, 6, drift, known=False)
    with local_session(model) as session:
        assert standardize(session, certified(pool, SiO2=0.7))["accepted"]
        assert standardize(session, certified(drifted, Al2O3=0.6))["instrument"]
        answered(session, bundle, field(site, drift, count=300))
        session.adapt()
        after = read(session)
        assert after["SiO2"] == pytest.approx(first["SiO2"], rel=0.12)
        assert after["Al2O3"] < 0.85 * bare["Al2O3"]


@pytest.mark.parametrize("shot_on", [OTHER_UNIT, HOME], ids=["second unit", "before a change"])
@pytest.mark.parametrize(
    "steps", ["label standardize", "answer label standardize", "answer standardize label"]
)
def test_a_label_is_read_by_the_transfer_of_its_time(stored, model, site, tmp_path, shot_on, steps):
    def novelty_after(session, steps, taught):
        for step in steps.split():
            if step == "answer":
                entries(session, taught)
            elif step == "standardize":
                assert standardize(session, standards(site, 3, OTHER_UNIT))["accepted"]
            else:
                label_spectra(session, [taught], label="ore", new=True)
                session.adapt()
        answers = entries(session, stranger(site, drift=OTHER_UNIT).take(slice(20, None)))
        assert np.mean(column(answers, "label") == "ore") > 0.9
        return np.median(column(answers, "novelty"))

    here, there = (stranger(site, drift=each).take(slice(20)) for each in (shot_on, OTHER_UNIT))
    with local_session(model, "--state", tmp_path / "in order") as session:
        in_order = novelty_after(session, "standardize label", there)
    assert novelty_after(stored, steps, here) == pytest.approx(
        in_order, rel=1e-3 if shot_on is OTHER_UNIT else 0.6
    )


def test_what_outlives_its_generation_neither_misleads_nor_misexplains(stored, site, tmp_path):
    def granites():
        return np.mean(column(entries(stored, shales), "label") == "granite")

    rocks = field(site)
    shales = rocks.take(np.flatnonzero(rocks.label == "shale")[:30])
    untaught = granites()
    label_spectra(stored, [shales], label="granite")
    stored.adapt()
    assert granites() > untaught + 0.3
    assert "granite" in stored.request("explain", sequence=60)[0]["text"]

    first = standardize(stored, standards(site, 3, OTHER_UNIT))
    stored.request("unlabel", ids=[labels_in_force(stored)[0].id])
    outlive_the_kept_generations(stored, site)
    with pytest.raises(Refusal, match="generation 1 gave that answer, and is no longer kept"):
        stored.request("explain", sequence=60)
    write_report(stored, "local", tmp_path / "report.html")
    assert stored.request("standardize", undo=True)[0]["undoes"] == first["id"]
    assert granites() == untaught
