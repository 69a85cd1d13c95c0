"""A laboratory's results are kept, correct the contents, can be taken back, and come home."""

import json
import logging
from dataclasses import replace

import numpy as np
import pytest

import libsadapt
from libsadapt.deployment import deploy
from libsadapt.errors import DeviceError, InputError
from libsadapt.simulation import Drift, Survey
from tests.deployment.conftest import rows_of
from tests.field.shots import HOME, OTHER_UNIT, field, recorded, standards, stranger
from tests.running import run_cli
from tests.runtime.guarded.driving import DIRTY

SAMPLES, SHOTS = 8, 10
# The laboratory finds this much more than the standards' certificates would have said.
BIAS = 1.3


def bagged(site, drift=HOME):
    count = SAMPLES * SHOTS
    shots = recorded(site, Survey(2 * count, SHOTS, seed=9, bursts=True), count, drift)
    names = np.repeat([f"S-{k}" for k in range(SAMPLES)], SHOTS)
    return replace(shots, sample=names, shot=np.arange(count) % SHOTS)


def table_of(path, shots, factor=1.0):
    contents = shots.contents(["SiO2", "Al2O3"])[::SHOTS] * [1, factor]
    lines = [
        f"{n},{a:.3f},{b:.3f}" for n, (a, b) in zip(shots.sample[::SHOTS], contents, strict=True)
    ]
    path.write_text("\n".join(["Sample,SiO2,Al2O3", *lines]))
    return path


def at_home(held, folder):
    held.pull(folder / "spots.csv", per_spot=True, spectra=folder / "day.npz")
    return libsadapt.read(folder / "day.npz")


@pytest.fixture
def recovery(held, site, tmp_path):
    """What the deployment now reads of Al2O3 in other samples, over the true content."""

    def measured(drift=HOME):
        rocks = field(site, drift, 60)
        held.submit(replace(rocks, shot=None, sample=None))
        held.wait()
        held.pull(tmp_path / "later.csv")
        found = [float(row["Al2O3"]) for row in rows_of(tmp_path / "later.csv")[-60:]]
        return np.sum(found) / rocks.contents(["Al2O3"]).sum()

    return measured


def test_they_correct_the_contents_outlast_a_model_and_are_taken_back(
    held, local, successor, site, recovery, tmp_path
):
    held.submit(shots := bagged(site))
    before = recovery()
    done = held.assay(table_of(tmp_path / "lab.csv", shots, BIAS))
    assert done.accepted
    assert recovery() == pytest.approx(BIAS, abs=0.1)
    assert held.status().standardization is None

    day = at_home(held, tmp_path)
    first, spot = done.assays[0], rows_of(tmp_path / "spots.csv")[0]
    assert (first.sample, first.spots, first.label) == ("S-0", 1, spot["label"])
    assert first.answered["Al2O3"].content == pytest.approx(float(spot["Al2O3"]), abs=0.01)
    wanted = shots.contents(["SiO2", "Al2O3"]) * [1, BIAS]
    np.testing.assert_allclose(day.contents(["SiO2", "Al2O3"])[: len(shots)], wanted, atol=1e-3)
    assert np.isnan(day.composition[len(shots) :]).all()

    assert deploy(successor, local).takeover.assays == (first.id,)
    assert held.assays() == done.assays
    assert recovery() == pytest.approx(BIAS, abs=0.1)
    corrected = held.status().generation
    assert held.roll_back(0).assays == (first.id,)
    assert held.assays() == ()
    np.testing.assert_array_equal(at_home(held, tmp_path).composition[: len(day)], day.composition)
    held.roll_back(corrected)
    assert recovery() == pytest.approx(BIAS, abs=0.1)

    assert held.undo_assay()["answered_again"] >= 60
    assert recovery() == pytest.approx(before, abs=1e-3)
    assert at_home(held, tmp_path).composition is None
    with pytest.raises(DeviceError, match="no assay is in force"):
        held.undo_assay()


def test_each_sample_is_read_under_the_drift_correction_of_its_time(held, site, recovery, tmp_path):
    held.submit(shots := bagged(site))
    held.standardize(*standards(site, 3, OTHER_UNIT))
    drift = held.status().drift
    assert held.assay(table_of(tmp_path / "lab.csv", shots, BIAS)).accepted
    assert held.status().drift == drift
    assert recovery(OTHER_UNIT) == pytest.approx(BIAS, abs=0.12)
    held.undo_standardization()
    assert recovery() == pytest.approx(BIAS, abs=0.1)


def test_a_known_standard_passes_its_check_under_them(held, site, tmp_path):
    held.submit(shots := bagged(site))
    assert held.assay(table_of(tmp_path / "lab.csv", shots, BIAS)).accepted
    assert held.check(*standards(site, 3))["passed"]


def test_late_ones_leave_a_newer_correction_of_the_contents(held, site, recovery, tmp_path):
    held.submit(shots := bagged(site))
    own = standards(site, 5, known=False)
    factors = np.where(np.array(own[0].oxides) == "Al2O3", 1.4, 1).astype(np.float32)
    held.standardize(*(replace(each, composition=each.composition * factors) for each in own))
    assert (standardized := recovery()) == pytest.approx(1.4, abs=0.12)
    done = held.assay(table_of(tmp_path / "lab.csv", shots))
    assert len(done.left_out) == SAMPLES
    assert "since standards corrected the contents" in done.left_out["S-0"]
    assert recovery() == pytest.approx(standardized, abs=1e-3)


@pytest.mark.parametrize("assays_go_first", [False, True])
def test_they_outlast_a_new_transfer(
    held, local, successor, site, recovery, tmp_path, assays_go_first
):
    held.submit(shots := bagged(site))
    held.assay(table_of(tmp_path / "lab.csv", shots, BIAS))
    held.standardize(*standards(site, 3, OTHER_UNIT))
    assert recovery(OTHER_UNIT) == pytest.approx(BIAS, abs=0.12)
    if assays_go_first:
        held.undo_assay()
        assert recovery(OTHER_UNIT) == pytest.approx(1, abs=0.12)
        held.undo_standardization()
    else:
        assert len(deploy(successor, local).takeover.assays) == 1
        assert recovery(OTHER_UNIT) == pytest.approx(BIAS, abs=0.12)
        held.undo_standardization()
        assert recovery() == pytest.approx(BIAS, abs=0.1)
        held.undo_assay()
    assert recovery() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("assays_come_first", [True, False])
def test_an_instruments_bias_is_not_corrected_twice(
    held, site, recovery, tmp_path, assays_come_first
):
    held.submit(shots := bagged(site, OTHER_UNIT))
    held.wait()
    steps = [
        lambda: held.assay(table_of(tmp_path / "lab.csv", shots)),
        lambda: held.standardize(*standards(site, 3, OTHER_UNIT)),
    ]
    for step in steps if assays_come_first else steps[::-1]:
        step()
    assert recovery(OTHER_UNIT) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("drifted", [SAMPLES, SAMPLES // 2])
def test_a_drift_that_is_corrected_later_is_not_corrected_twice(
    held, site, recovery, tmp_path, drifted
):
    shots, steady = bagged(site, DIRTY), (SAMPLES - drifted) * SHOTS
    rows = np.vstack([bagged(site).rows()[:steady], shots.rows()[steady:]])
    held.submit(replace(shots, intensity=rows))
    assert held.assay(table_of(tmp_path / "lab.csv", shots, BIAS)).accepted
    held.hold(False)
    recovery(DIRTY)
    assert "nm" in held.status().drift
    assert recovery(DIRTY) == pytest.approx(BIAS, abs=0.08)


def test_old_shots_set_no_transfer(held, site, tmp_path):
    held.submit(shots := bagged(site, Drift(shift=0.6, course="abrupt")))
    assert held.assay(table_of(tmp_path / "lab.csv", shots, BIAS)).accepted
    assert not at_home(held, tmp_path).corrections


def test_their_shots_come_home_after_making_way(held, local, model, site, tmp_path):
    held.submit(shots := bagged(site))
    held.assay(table_of(tmp_path / "lab.csv", shots))
    deploy(model, local, kept_megabytes=0.3)
    held.submit(replace(field(site, count=200), shot=None, sample=None))
    assert held.wait().dropped_spectra >= len(shots)
    day = at_home(held, tmp_path).take(slice(len(shots)))
    np.testing.assert_array_equal(day.rows(), shots.rows())
    np.testing.assert_allclose(day.contents(["SiO2"]), shots.contents(["SiO2"]), atol=1e-3)


def test_right_answers_and_one_wrong_assay_change_nothing_and_are_kept(held, site, tmp_path):
    held.submit(shots := bagged(site))
    table = table_of(tmp_path / "lab.csv", shots)
    right = table.read_text()
    table.write_text(right.replace(right.splitlines()[3], "S-2,5,80"))
    done = held.assay(table)
    assert (done.accepted, done.generation, list(done.left_out)) == (False, 0, ["S-2"])
    with pytest.raises(DeviceError, match="1 tables of assays to pull"):
        held.remove()
    assert at_home(held, tmp_path).contents(["SiO2"])[2 * SHOTS] == 5

    table.write_text("Lab report\n\nSample;SiO2 (%);Sr (ppm)\ns 2;55,5;120\nunknown;1;2\n")
    [mended] = held.assay(table).assays
    assert (mended.sample, mended.contents) == ("S-2", {"SiO2": 55.5, "Sr_ppm": 120})
    assert len(held.assays()) == SAMPLES
    contents = at_home(held, tmp_path).contents(["SiO2", "Al2O3", "Sr_ppm"])
    assert contents[2 * SHOTS].tolist() == [55.5, 80, 120]
    held.amend(range(1, SHOTS + 1), sample="S-2")
    assert at_home(held, tmp_path).contents(["SiO2"])[0] == 55.5


def test_an_added_class_corrects_no_other_and_label_claims_no_contents(
    held, site, tmp_path, caplog
):
    ore, table = stranger(site, shots=20), tmp_path / "lab.csv"
    table.write_text(f"sample,site,SiO2\n{ore.sample[0]},Adit,3.5\n")
    with pytest.raises(InputError, match="no spot has one"):
        held.assay(table)
    with caplog.at_level(logging.INFO, "libsadapt"):
        held.label("ore", ore, new=True, reading=libsadapt.ReadOptions(labels=table))
    assert "SiO2" not in caplog.text
    assert "`libsadapt assay` keeps them" in caplog.text
    held.retrain()
    done = held.assay(table)
    assert (done.accepted, list(done.left_out)) == (False, [ore.sample[0]])
    day = at_home(held, tmp_path)
    assert (set(day.label), set(day.site), set(day.composition[:, 0])) == ({"ore"}, {"Adit"}, {3.5})


def test_the_command(held, site, tmp_path):
    held.submit(shots := bagged(site))
    said = run_cli("assay", table_of(tmp_path / "lab.csv", shots, BIAS)).stdout
    assert said.count("Al2O3 (wt.%)") == SAMPLES
    assert "Later contents are corrected" in said
    assert len(json.loads(run_cli("assay", "--json").stdout)) == SAMPLES
    assert "Took back" in run_cli("assay", "--undo").stdout
    (tmp_path / "lab.csv").write_text("sample,SiO2\nX-1,50\n")
    assert "none of its names (X-1)" in run_cli("assay", tmp_path / "lab.csv").stderr
