"""What a device has learnt comes home, and goes into the next model."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import libsadapt
from bench import home
from bench.adaptation.streams import Shots
from libsadapt.bundle import Bundle
from libsadapt.client.standards import standardize
from libsadapt.deployment import deploy
from libsadapt.errors import InputError
from libsadapt.simulation import Drift
from libsadapt.spectra import Preparation
from libsadapt.training.training_set import gather
from tests.deployment.conftest import GUARDED, rows_of
from tests.field.shots import OTHER_UNIT, field, standards, stranger
from tests.running import local_session, run_cli

WARMER = Drift(shift=-0.5, fouling=1.5, course="abrupt")


def unnamed(spectra):
    return replace(spectra, label=None, sample=None, composition=None, oxides=())


def pulled(deployment, folder):
    deployment.wait()
    deployment.pull(folder / "spots.csv", per_spot=True, spectra=folder / "day.npz")
    return libsadapt.read(folder / "day.npz"), rows_of(folder / "spots.csv")


def test_each_shot_has_its_spots_current_answer_apart_from_the_labels(held, site, tmp_path):
    ore, rocks = stranger(site), field(site, count=12)
    held.submit(replace(unnamed(rocks), shot=np.arange(12) % 2))
    held.label("ore", ore.take(slice(20)), new=True)
    held.retrain()
    held.submit(replace(unnamed(ore.take(slice(20, 22))), shot=[0, 1]))
    for added in (True, False):
        day, spots = pulled(held, tmp_path)
        shots = np.flatnonzero(day.warning != "unanswered")
        assert day.label[shots].tolist() == [""] * 14
        assert day.answer[shots].tolist() == [row["label"] for row in spots for _ in "12"]
        assert day.warning[shots].tolist() == [row["warning"] for row in spots for _ in "12"]
        assert (day.answer[shots[-1]] == "ore", "novel" in day.warning[shots[-1]]) == (
            added,
            not added,
        )
        if added:
            held.unlabel(held.labels()[0].id)


def test_train_undoes_each_shots_own_drift_as_the_device_did(
    held, local, model, successor, site, tmp_path
):
    before, after = field(site, count=16), field(site, OTHER_UNIT, 16)
    held.submit(before)
    held.standardize(*standards(site, 3, OTHER_UNIT))
    held.submit(after)
    day = pulled(held, tmp_path)[0]
    assert (day.correction != "").tolist() == [False] * 16 + [True] * 16
    np.testing.assert_array_equal(day.rows(16), after.rows())

    data = gather(replace(day, label=np.full(32, "rock")), Preparation())
    with local_session(model, "--adapt", "none") as session:
        standardize(session, standards(site, 3, OTHER_UNIT))
        session.send_rows("answer", after.rows(), prepared=True)
        table = np.frombuffer(session.receive()[1], np.float32).reshape(16, -1)
    on_device = table[:, -data.front_end.bins :]
    uncorrected = gather(after, Preparation()).prepared()
    left = np.abs(data.prepared()[16:] - on_device).mean()
    assert left < 0.05 * np.abs(uncorrected - on_device).mean()

    # With other bins, they are still much nearer to what the trained instrument gave.
    coarse = Preparation(max_bins=400)
    means = [
        gather(replace(shots, label=np.full(16, "rock")), coarse).prepared().mean(axis=0)
        for shots in (before, day.take(slice(16, None)), after)
    ]
    assert np.linalg.norm(means[1] - means[0]) < 0.5 * np.linalg.norm(means[2] - means[0])

    # A copy keeps them, and so does the file when the model that found them has gone.
    libsadapt.write_npz(day, tmp_path / "copy.npz")
    assert libsadapt.read(tmp_path / "copy.npz").corrections == day.corrections
    deploy(successor, local)
    held.roll_back(0)
    assert pulled(held, tmp_path)[0].correction.tolist() == day.correction.tolist()


def test_a_damaged_correction_is_named(site, tmp_path):
    rocks = field(site, count=2)
    arrays = {"intensity": rocks.rows(), "wavelength": rocks.wavelength, "libsadapt_format": 3}
    for stored in ({}, {"correction_a": b"{"}, {"correction_a": b'{"dark": NaN}'}):
        np.savez(tmp_path / "day.npz", **arrays, correction=["a", ""], **stored)
        with pytest.raises(InputError, match="drift correction"):
            libsadapt.read(tmp_path / "day.npz")


def test_a_second_unit_gets_what_the_first_has_learnt(
    held, local, training, site, tmp_path, caplog
):
    """The first has drifted before it meets the ore, and the second differs in another way."""
    held.standardize(*standards(site, 3, WARMER))
    ore = unnamed(stranger(site, drift=WARMER))
    held.label("ore", replace(ore.take(slice(30)), sample=["V-1"] * 30), new=True)
    held.retrain()
    held.submit(replace(unnamed(field(site, WARMER, 120)), shot=None), ore.take(slice(30, None)))
    (tmp_path / "assays.csv").write_text("sample,SiO2\nV-1,6.1\n")
    held.assay(tmp_path / "assays.csv")
    day = pulled(held, tmp_path)[0]
    held.remove()

    with caplog.at_level(logging.INFO, "libsadapt"):
        new = libsadapt.train(training, tmp_path / "day.npz", out=tmp_path / "new")
    count = new.manifest["model_labelled"]
    assert 60 < count <= np.count_nonzero((day.warning == "") & (day.label == ""))
    assert f"Learning from {count} of the 150 shots" in caplog.text
    assert new.manifest["spectra"] == len(training) + 30

    deploy(new.path, local, settings=GUARDED)
    held.start()
    held.hold()
    assert held.standardize(*standards(site, 3, OTHER_UNIT))["accepted"]
    rocks = field(site, OTHER_UNIT, 80)
    held.submit(*(replace(s, shot=None) for s in (rocks, stranger(site, drift=OTHER_UNIT))))
    held.wait()
    held.pull(tmp_path / "second.csv")
    rows = rows_of(tmp_path / "second.csv")
    assert np.mean([row["label"] for row in rows[:80]] == rocks.label) > 0.85
    ores = [row for row in rows[80:] if row["label"] == "ore"]
    assert len(ores) > 0.9 * 60

    # Only the assayed content has lost its mark, there and in `predict`.
    assert {row["CaO_mark"] for row in ores} == {"unreliable"}
    assert np.mean([row["SiO2_mark"] == "unreliable" for row in ores]) < 0.25
    assert np.mean([row["CaO_mark"] == "unreliable" for row in rows[:80]]) < 0.25
    answers = libsadapt.predict(new, stranger(site))
    # Had its drift not been undone, the ore would be novel on the trained instrument.
    assert answers.novel.mean() < 0.25
    assert set(answers.mark[answers.label == "ore", answers.oxides.index("CaO")]) == {"unreliable"}


def test_the_new_model_keeps_up_with_the_device_on_measured_alloys(
    local, made_once, shared, tmp_path
):
    folder = shared / "data/chemicam"
    first = Shots.read(folder / "alloys_first.npz").spectra
    old = made_once("chemicam", lambda path: libsadapt.train(first, out=path))
    scores = home.bring_home(folder, old, tmp_path, 2200)
    for new in ("the new model", "a new device"):
        assert scores[new].right > scores["the device"].right - 0.02
    assert scores["the new model"].right > scores["the old model"].right
    assert home.validation(tmp_path / "new") > home.validation(old) - 0.01
    classifier = Bundle.open(tmp_path / "new").manifest["classifier"]
    assert classifier["validation"]["spectra"] <= len(first)


def test_a_label_taken_back_leaves_the_file_though_a_newer_one_is_set_aside(held, site, tmp_path):
    shots = field(site, count=4)
    held.label("shale", shots)
    assert set(pulled(held, tmp_path)[0].label) == {"shale"}
    held.unlabel(held.labels()[0].id)
    held.label("granite", shots)
    held.roll_back(0)
    assert set(pulled(held, tmp_path)[0].label) == {""}


def test_answers_come_back_with_the_generation_that_gave_them(held, site, tmp_path):
    def answers():
        rows = pulled(held, tmp_path)[1]
        return [[row[key] for key in ("label", "warning", "SiO2")] for row in rows]

    held.standardize(*standards(site, 3, OTHER_UNIT))
    held.submit(replace(field(site, OTHER_UNIT, 12), shot=None))
    first, generation = answers(), held.status().generation
    held.roll_back(0)
    assert answers() != first
    held.roll_back(generation)
    assert answers() == first


def test_remove_needs_only_a_pull_and_saves_the_checks(held, site, tmp_path):
    held.check(*standards(site, 1))
    held.pull(tmp_path / "answers.csv")
    listed = run_cli("checks", "--json").stdout
    assert '"passed": true' in listed
    told, _ = run_cli("remove").stdout.splitlines()
    assert Path(told.partition(" saved in ")[2]).read_text() == listed
