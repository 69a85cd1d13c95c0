"""The operator's work outlasts a new model, an undo, a full disk and a wrong clock."""

import json
import os
import re
import shutil
import signal
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import libsadapt
from bench.robustness.specimens import seal
from libsadapt.client.session import Session
from libsadapt.deployment import DeploymentSettings, deploy
from libsadapt.devices.shell import words
from libsadapt.errors import DeviceError
from tests.deployment.conftest import rows_of
from tests.field.shots import OTHER_UNIT, field, standards, stranger
from tests.running import run_cli

DOCS = Path(__file__).resolve().parents[2] / "docs"


@pytest.fixture
def shoot(held, tmp_path):
    """Has lone spectra answered, and gives their rows."""

    def answered(spectra):
        held.submit(replace(spectra, shot=None))
        held.wait()
        return current(held, tmp_path)[-len(spectra) :]

    return answered


@pytest.fixture
def shales(site):
    rocks = field(site)
    return rocks.take(np.flatnonzero(rocks.label == "shale")[:40])


def current(deployment, folder):
    deployment.pull(folder / "spots.csv", per_spot=True)
    return rows_of(folder / "spots.csv")


def share(rows, column, word):
    return np.mean([word in row[column].split() for row in rows])


def test_a_new_model_takes_over_labels_classes_the_hold_and_a_failed_check(
    held, local, model, successor, site, shoot, tmp_path
):
    ore = stranger(site)
    held.submit(ore.take(slice(20)))
    held.label("ore", answers="1-20", new=True)
    held.retrain()
    assert not held.check(*standards(site, 1), tolerance="0.01%")["passed"]
    [label] = held.labels()

    assert "added classes: ore" in run_cli("deploy", successor).stdout
    rows = shoot(ore.take(slice(20, None)))
    assert share(rows, "label", "ore") > 0.9
    assert share(rows, "warning", "check-failed") == 1
    assert (held.labels(), held.status().held) == ((label,), True)
    held.pull(tmp_path / "shots.csv")
    assert share(rows_of(tmp_path / "shots.csv")[:20], "given_label", "ore") == 1

    held.unlabel(label.id)
    assert deploy(model, local).takeover.labels == ()
    assert (held.labels(), held.status().new_classes) == ((), ())


def test_a_new_model_is_standardized_by_the_same_shots(held, local, successor, site, shoot):
    rocks = field(site, OTHER_UNIT, count=40)
    assert share(shoot(rocks), "novel", "1") > 0.6
    entry = held.standardize(*standards(site, 3, OTHER_UNIT))
    assert deploy(successor, local).takeover.standardizations == (entry["id"],)
    assert share(shoot(rocks), "novel", "1") < 0.3


def test_deploy_says_what_it_could_not_carry_and_keeps_it(held, local, model, shales, tmp_path):
    held.label("shale", shales)
    bare = shutil.copytree(model, tmp_path / "contents only")
    manifest = json.loads((bare / "manifest.json").read_bytes())
    del manifest["classifier"]
    seal(bare, json.dumps(manifest).encode())
    assert re.search("Not carried over: .*label", run_cli("deploy", bare).stdout, re.IGNORECASE)
    assert deploy(model, local).takeover.labels == (held.labels()[0].id,)


def test_deploy_keeps_the_settings_that_it_is_not_given(local, model, successor):
    run_cli("deploy", model, "--adapt", "dann", "--idle", 7, "--kept-megabytes", 1000, "--ustm", 99)
    chosen = DeploymentSettings("dann", 99, 7, kept_megabytes=1000)
    assert deploy(successor, local).settings == chosen
    run_cli("deploy", model, "--kept-megabytes", "inf", "--ustm", 0)
    assert deploy(model, local, idle=None).settings == DeploymentSettings("dann", idle=None)


def test_remove_refuses_until_everything_has_been_pulled(held, shales, tmp_path):
    def refused(cause):
        with pytest.raises(DeviceError, match=cause):
            held.remove()

    table, spectra = tmp_path / "spots.csv", tmp_path / "day.npz"
    held.submit(shales.take(slice(4)))
    held.wait()
    refused("4 answers to pull")
    held.pull(table, per_spot=True)
    refused("has 4 spectra to pull with --spectra[.]")
    held.pull(table, per_spot=True, spectra=spectra)
    held.label("shale", shales.take(slice(4, 8)))
    refused("1 labels to pull")
    held.pull(table, per_spot=True, spectra=spectra)
    held.amend("1", note="wet")
    refused("has 1 amended spots")
    held.pull(table, per_spot=True)
    held.remove()
    assert libsadapt.read(spectra).label.tolist() == [""] * 4 + ["shale"] * 4


def test_remove_refuses_until_an_undo_has_reached_home(held, shales, shoot, tmp_path):
    def refused_until_pulled(cause):
        with pytest.raises(DeviceError, match=cause):
            held.remove()
        pull()

    def pull():
        held.pull(tmp_path / "spots.csv", per_spot=True, spectra=tmp_path / "day.npz")

    held.label("granite", shales)
    taught = held.retrain().generation
    held.roll_back(0)
    pull()
    held.roll_back(taught)
    refused_until_pulled("has 1 labels to pull")
    shoot(shales.take(slice(3)))
    pull()
    held.unlabel(held.labels()[0].id)
    refused_until_pulled("has 3 amended spots to pull with --per-spot, 1 labels to pull")
    held.remove()


@pytest.mark.parametrize("undo", ["undo_standardization", "roll_back"])
def test_a_pass_goes_with_the_correction_that_it_was_made_under(held, site, shoot, undo):
    probe, *three = standards(site, 4, OTHER_UNIT)
    assert not held.check(probe)["passed"]
    held.standardize(*three)
    assert held.check(probe)["passed"]
    assert not held.status().check_failed
    getattr(held, undo)(*[0] * (undo == "roll_back"))
    assert not held.status().check["passed"]
    assert share(shoot(field(site, OTHER_UNIT, count=2)), "warning", "check-failed") == 1


def test_answers_lose_the_pass_that_they_relied_on(held, site, shoot, tmp_path):
    probe, *three = standards(site, 4, OTHER_UNIT)
    held.check(probe)
    held.standardize(*three)
    held.check(probe)
    assert share(shoot(field(site, OTHER_UNIT, count=2)), "warning", "check-failed") == 0
    assert not held.check(probe, tolerance="0.01%")["passed"]
    held.undo_standardization()
    assert share(current(held, tmp_path), "warning", "check-failed") == 1


def test_a_pass_with_no_correction_does_not_vouch_for_one(held, local, successor, site):
    generation = held.standardize(*standards(site, 3, OTHER_UNIT))["generation"]
    [probe] = standards(site, 1)
    assert not held.check(probe, tolerance="0.01%")["passed"]
    held.roll_back(0)
    assert held.check(probe, tolerance=100)["passed"]
    held.roll_back(generation)
    assert held.status().check_failed
    deploy(successor, local)
    assert held.status().check_failed
    held.undo_standardization()
    assert not held.status().check_failed


def test_an_answer_is_given_again_without_a_later_standardization(
    held, site, shales, shoot, tmp_path
):
    held.label("granite", shales)
    held.retrain()
    before = shoot(shales.take(slice(3)))
    three = standards(site, 3, known=False)
    factors = [0.7 if name == "SiO2" else np.nan for name in three[0].oxides]
    held.standardize(*(replace(each, composition=each.composition * factors) for each in three))
    after = shoot(shales.take(slice(3)))
    assert float(after[0]["SiO2"]) < 0.9 * float(before[0]["SiO2"])

    held.unlabel(held.labels()[0].id)
    again = current(held, tmp_path)
    assert {row["generation"] for row in again} == {str(held.status().generation)}
    assert [float(row["SiO2"]) for row in again] == pytest.approx(
        [float(row["SiO2"]) for row in before + after], rel=1e-3
    )


def test_answers_that_a_wrong_label_caused_are_given_again(held, shales, shoot, tmp_path):
    before = shoot(shales)
    held.pull(tmp_path / "earlier.csv")
    held.label("granite", shales)
    held.retrain()
    assert share(shoot(shales), "label", "granite") > share(before, "label", "granite") + 0.3
    held.pull(tmp_path / "shots.csv")
    logged = (tmp_path / "shots.csv").read_bytes()

    held.unlabel(held.labels()[0].id)
    again = current(held, tmp_path)[40:]
    assert [row["label"] for row in again] == [row["label"] for row in before]
    assert share(again, "warning", "undone") == 0
    assert (
        "40 of its rows have been superseded"
        in run_cli("pull", "--out", tmp_path / "shots.csv").stdout
    )
    assert (tmp_path / "shots.csv").read_bytes() == logged
    assert held.pull(tmp_path / "earlier.csv").superseded == 0


def test_those_whose_spectra_have_gone_are_marked(
    held, local, model, site, shales, shoot, tmp_path
):
    deploy(model, local, kept_megabytes=0.3)
    held.label("granite", shales)
    held.retrain()
    shoot(field(site, count=200))
    kept = held.status().kept_spectra
    held.unlabel(held.labels()[0].id)
    marked = ["undone" in row["warning"] for row in current(held, tmp_path)]
    assert 0 < kept < 200
    assert marked == [True] * (200 - kept) + [False] * kept


def test_a_rollback_erases_no_label_at_home(held, shales, tmp_path):
    held.submit(shales.take(slice(5)))
    held.label("shale", answers="1-5")
    held.label("shale", shales.take(slice(5, 9)))
    held.pull(tmp_path / "a.csv", spectra=tmp_path / "day.npz")
    held.roll_back(0)
    held.submit(shales.take([9]))
    held.wait()
    for again in (False, True):
        held.pull(tmp_path / "a.csv", spectra=tmp_path / "day.npz", again=again)
        assert libsadapt.read(tmp_path / "day.npz").label.tolist() == ["shale"] * 9 + [""]


def test_a_generation_comes_back_with_the_class_that_it_had(held, site, shoot):
    ore = stranger(site)
    held.label("ore", ore.take(slice(20)), new=True)
    generation = held.retrain().generation
    assert held.roll_back(0).classes == ("ore",)
    back = held.roll_back(generation)
    assert (back.generation, back.restored) == (generation, held.labels())
    assert share(shoot(ore.take(slice(20, None))), "label", "ore") > 0.9


def test_a_class_is_added_from_several_spots_and_lone_spectra(held, site, shoot, caplog):
    ore = stranger(site)
    positions = np.r_[np.arange(12) % 4, [-1] * 8]
    held.submit(replace(ore.take(slice(20)), shot=positions))
    assert held.label("ore", answers="1-4,13", new=True) == 5
    assert "once 3 more good shots" in caplog.text
    assert held.label("ore", answers="5-12,14-20") == 15
    held.retrain()
    assert share(shoot(ore.take(slice(20, None))), "label", "ore") > 0.9


def test_at_the_disks_reserve_files_wait_and_nothing_is_dropped(
    held, local, model, shales, tmp_path
):
    held.submit(shales.take(slice(30)))
    held.wait()
    deploy(model, local, reserve_megabytes=1e6)
    held.submit(shales.take(slice(30, None)))
    with pytest.raises(DeviceError, match="held up"):
        held.wait()
    status = held.status()
    assert (status.inbox, status.kept_spectra, status.dropped_spectra) == (1, 30, 0)
    assert "1 files: the disk has" in run_cli("status").stdout
    held.pull(tmp_path / "a.csv", spectra=tmp_path / "day.npz")
    deploy(model, local, reserve_megabytes=None)
    held.wait()
    held.pull(tmp_path / "a.csv", spectra=tmp_path / "day.npz")
    np.testing.assert_array_equal(libsadapt.read(tmp_path / "day.npz").rows(), shales.rows())


@pytest.mark.parametrize("op", ["check", "standardize"])
def test_standards_that_are_under_way_survive_a_kill(held, local, site, op):
    def attached():
        return local.running(f"exec sh {words(held.folder / 'run')} attach")

    three = standards(site, 3, OTHER_UNIT)
    for standard in three:
        with attached() as process:
            session = Session(process)
            session.set_axis(standard.wavelength)
            session.send_rows(op, standard.rows(), standard=str(standard.sample[0]), more=True)
            session.receive()
        os.kill(held.status().pid, signal.SIGKILL)
        held.stop()
        held.start()
    with attached() as process:
        entry = Session(process).request(op)[0]
    assert len(entry["standards"]) == 3
    assert entry["accepted"] if op == "standardize" else entry["standards"][0]["shots"] == 20


def test_a_backlog_keeps_its_order_when_the_clock_is_set_back(
    deployment, shales, tmp_path, monkeypatch
):
    for row, seconds in enumerate([2e9, 1e9, 1e3, 3e9]):
        with monkeypatch.context() as patch:
            patch.setattr(time, "time_ns", lambda seconds=seconds: int(seconds * 1e9))
            patch.setattr(time, "time", lambda seconds=seconds: seconds)
            deployment.submit(replace(shales.take([row]), source=[str(row)]))
    deployment.start()
    deployment.wait()
    assert [row["source"] for row in current(deployment, tmp_path)] == list("0123")


def test_the_documented_queries_give_what_pull_does(held, shales, shoot):
    rows = shoot(shales.take(slice(3)))
    spots, log = re.findall(r'store\.db "(.*?)"', (DOCS / "unattended.md").read_text(), re.DOTALL)
    address = Path(held.folder, "state/store.db").as_uri() + "?mode=ro"
    with closing(sqlite3.connect(address, uri=True)) as store:
        found = store.execute(spots).fetchall()
        entries = [json.loads(entry) for (entry,) in store.execute(log)]
    assert [(row[0], row[3]) for row in found] == [(int(r["sequence"]), r["label"]) for r in rows]
    assert [row[-1] for row in found] == pytest.approx([float(row["confidence"]) for row in rows])
    assert [each["hash"] for each in entries if "sequence" in each] == [row["hash"] for row in rows]
