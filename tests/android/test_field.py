"""The app's logic, on the JVM, against the real local runtime."""

import csv
import os
import shutil
import signal
import struct
import time

import numpy as np
import pytest

import libsadapt
from libsadapt.simulation import Drift, Survey, simulate
from tests.android.workstation import AppError, write_shots, write_text


@pytest.fixture
def shots(tmp_path, unseen):
    """`shots(name, rows)` writes those of `unseen` as an inbox file."""

    def written(name, rows, one_spot=False):
        return write_shots(tmp_path / name, unseen.wavelength, unseen.intensity[rows], one_spot)

    return written


@pytest.fixture
def slow(apk_with):
    """The assets of an app whose `dann` takes seconds, so that it can be caught at it."""
    return apk_with(lambda manifest: manifest["classifier"]["dann"].update(epochs=1000))


def table(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def sources(app):
    return [answer["source"] for answer in app.answers()]


def test_its_export_agrees_with_predict(launch, shots, model, unseen, tmp_path):
    app = launch("--adapt", "none")
    name = '=SUM(1,2) "Größe" 岩.txt'
    text = write_text(tmp_path / name, unseen.wavelength, unseen.intensity[0])
    app.choose("files", text, shots("rest.libs", slice(1, None)))
    app.choose("export", tmp_path / "app.csv")
    libsadapt.predict(model, unseen, out=tmp_path / "predict.csv")

    exported, predicted = table(tmp_path / "app.csv"), table(tmp_path / "predict.csv")
    assert [row["source"] for row in exported] == ["'" + name] + ["rest.libs"] * 199
    assert [int(row["index"]) for row in exported] == [0, *range(199)]
    for ours, theirs in zip(exported, predicted, strict=True):
        assert (ours["status"], ours["label"]) == (theirs["status"], theirs["label"])
        for column in set(theirs) - {"source", "index", "status", "label"}:
            assert float(ours[column]) == pytest.approx(float(theirs[column]), rel=1e-5)


def test_a_spot_has_one_answer_without_its_dust(launch, apk_with, unseen, tmp_path):
    settings = {"per_spot": True, "drop_first": 2}
    app = launch(apk=apk_with(lambda model: model["front_end"]["preparation"].update(settings)))
    rows = np.concatenate([unseen.intensity[100:102] * 50, np.tile(unseen.intensity[0], (98, 1))])
    spot = write_shots(tmp_path / "spot.libs", unseen.wavelength, rows, one_spot=True)
    app.choose("files", spot, write_text(tmp_path / "one.txt", unseen.wavelength, rows[-1]))
    averaged, alone = app.answers()
    assert (averaged["averaged"], averaged["shots"], averaged["status"]) == (True, 100, "ok")
    assert averaged["novelty"] == pytest.approx(alone["novelty"], rel=1e-3)


def test_shots_that_the_instrument_found_saturated_say_so(launch, unseen, tmp_path):
    marked = write_shots(tmp_path / "a.libs", unseen.wavelength, unseen.rows(0, 3), marks=b"\0\1\0")
    app = launch()
    app.choose("files", marked)
    assert [answer["status"] for answer in app.answers()] == ["ok", "saturated", "ok"]


def test_unusable_files_are_refused_with_the_cause(launch, shots, unseen, tmp_path):
    whole = shots("whole.libs", slice(2)).read_bytes()
    contents = {
        "shorter than its header": whole[:-1],
        "longer than its header": whole + b"\0",
        "newer format": whole[:8] + b"\2" + whole[9:],
        "2 to 524,288 channels": whole[:16] + struct.pack("<I", 2**32 - 1) + whole[20:],
        "not a .libs file": b"\x89PNG\0",
        "is empty": b"",
        "larger than 1 MiB": bytes(2**20 + 1),
    }
    for cause, content in contents.items():
        (tmp_path / cause).write_bytes(content)
    write_text(tmp_path / "its axis covers", unseen.wavelength[:500], unseen.intensity[0, :500])
    app = launch(kept_bytes=2**20)
    app.choose("files", *(tmp_path / name for name in (*contents, "its axis covers", "whole.libs")))
    *refused, first, second = app.answers()
    assert len(refused) == len(contents) + 1
    assert all(row["status"] == "refused" and row["source"] in row["error"] for row in refused)
    assert (first["status"], second["status"]) == ("ok", "ok")

    app.choose("files", tmp_path / "absent.txt")
    assert "absent.txt was not answered" in app.ask("state")["news"]["failure"]


def test_the_history_outlasts_every_bound(launch, shots):
    app = launch("--log-bytes", "4096", kept_bytes=300_000)
    app.choose("files", *(shots(f"{i}.libs", slice(20 * i, 20 * i + 20)) for i in range(10)))
    before = app.answers()
    assert len(before) == 200
    app = launch("--log-bytes", "4096", kept_bytes=300_000)
    assert app.answers() == before
    assert "problem" not in app.ask("state")
    assert "trace" in app.ask("answer", id=before[-1]["id"])
    assert "trace" not in app.ask("answer", id=before[0]["id"])
    with pytest.raises(AppError, match="not kept"):
        app.ask("label", id=before[0]["id"], label=before[0]["label"])


def test_a_watched_file_is_answered_once(launch, shots, tmp_path):
    first = shots("instrument/a.libs", [0])
    shots("instrument/day 2/b.LIBS", [1])
    for name in ("c.libs.part", ".d.libs", "photo.jpg"):
        shots(f"instrument/{name}", [2])
    (tmp_path / "instrument/notes.txt").write_text("no spectrum")
    app = launch()
    app.choose("folder", tmp_path / "instrument")
    state = app.until(lambda state: state["folder"]["waiting"] == 0)
    assert state["folder"]["ignored"] == 2
    assert sources(app) == ["a.libs", "day 2/b.LIBS", "notes.txt"]

    os.utime(first, (1e9, 1e9))
    app = launch()
    assert app.until(lambda state: state["folder"]["waiting"] == 0)["answers"] == 3
    shots("instrument/a.libs", [3])
    app.until(lambda state: state["answers"] > 3)
    assert sources(app)[3:] == ["a.libs"]

    shutil.rmtree(tmp_path / "instrument")
    app.until(lambda state: "cannot be read" in state["folder"].get("problem", ""))
    app.ask("unwatch")
    assert "folder" not in launch().ask("state")


def test_a_file_that_is_still_growing_is_left_alone(launch, shots, tmp_path):
    content = shots("whole.libs", [0]).read_bytes()
    (tmp_path / "instrument").mkdir()
    app = launch()
    app.ask("state")
    app.choose("folder", tmp_path / "instrument")
    for end in (1000, 5000, None):
        (tmp_path / "instrument/new.libs").write_bytes(content[:end])
        state = app.ask("state")
        assert (state["answers"], state["folder"]["waiting"]) == (0, 1)
    app.until(lambda state: state["answers"])
    assert [answer["status"] for answer in app.answers()] == ["ok"]


def test_being_killed_loses_and_repeats_nothing(launch, shots, tmp_path):
    names = [shots(f"instrument/{i:02}.libs", slice(130)).name for i in range(12)]
    history, app = tmp_path / "home/history.log", launch()
    app.choose("folder", tmp_path / "instrument")
    for _ in range(3):
        size, deadline = history.stat().st_size, time.monotonic() + 20
        app.send("start_job")
        while history.stat().st_size < size + 20_000 and time.monotonic() < deadline:
            time.sleep(0.002)
        app = launch()
    app.until(lambda state: not state["busy"])
    found = [(answer["source"], answer["index"]) for answer in app.answers()]
    assert found == [(name, index) for name in names for index in range(130)]


def test_damage_costs_only_the_damaged_part(launch, shots, tmp_path):
    app = launch()
    app.choose("files", *(shots(f"{i}.libs", [i]) for i in range(4)))
    app.kill()
    home = tmp_path / "home"
    first_kept = min(home.glob("spectra/*.libs"), key=lambda path: int(path.stem))
    lines = (home / "history.log").read_bytes().replace(b"1.libs", b"1\r\xfflibs")
    (home / "history.log").write_bytes(lines[:-5])
    for file in (home / "model/weights.f32", home / "settings.json", *home.glob("spectra/*")):
        file.write_bytes(b"damaged")
    # This one is well formed, and it is the runtime that refuses its axis.
    write_shots(first_kept, np.linspace(1, 2, 50), np.ones((1, 50)))
    app = launch()
    app.choose("files", tmp_path / "3.libs")
    assert sources(app) == ["0.libs", "2.libs", "3.libs"]


def test_the_history_can_be_read_when_the_runtime_cannot_start(launch, shots, tmp_path):
    launch().choose("files", shots("a.libs", [0]))
    app = launch("--unheard-of", "1")
    assert "unknown option --unheard-of" in app.ask("state")["problem"]
    app.choose("export", tmp_path / "app.csv")
    assert [row["source"] for row in table(tmp_path / "app.csv")] == ["a.libs"]


def test_the_job_learns_from_an_earlier_life_and_only_once(launch, shots):
    app = launch("--adapt", "dann")
    app.run_job()
    app.choose("files", shots("a.libs", slice(30)), shots("b.libs", slice(30, 60), one_spot=True))
    assert app.decisions() == []

    app = launch("--adapt", "dann")
    app.run_job()
    (decision,) = app.decisions()
    assert decision["generation"] == 1
    assert "60 recent spectra" in decision["reason"]
    app = launch("--adapt", "dann")
    app.run_job()
    assert app.decisions() == [decision]
    assert app.ask("state")["status"]["generation"] == 1


@pytest.mark.parametrize("ending", ["stopped", "runtime killed", "app killed"])
def test_an_interrupted_job_changes_nothing_and_is_still_due(launch, shots, slow, ending):
    app = launch("--adapt", "dann", apk=slow)
    app.choose("files", shots("a.libs", slice(50)))
    app.order("start_job")
    runtime = app.until(lambda state: state["status"]["retraining"])["status"]["pid"]
    if ending == "stopped":
        app.order("stop_job")
        app.order("await_job")
    elif ending == "runtime killed":
        os.kill(runtime, signal.SIGKILL)
    else:
        app = launch("--adapt", "dann", apk=slow)
    state = app.until(lambda state: "status" in state and not state["status"]["adapting"])
    assert (state["status"]["generation"], state["status"]["held"], state["due"]) == (
        0,
        False,
        True,
    )
    assert app.decisions() == []
    app.choose("files", shots("b.libs", [50]))
    assert sources(app)[50:] == ["b.libs"]


def test_a_pause_and_a_rollback_last(launch, shots):
    app = launch("--adapt", "dann")
    app.choose("files", shots("a.libs", slice(50)))
    app.ask("pause", paused=True)
    app = launch("--adapt", "dann")
    app.run_job()
    assert (app.decisions(), app.ask("state")["status"]["held"]) == ([], True)

    app.ask("adapt")
    app.until(lambda state: state["status"]["generation"] == 1)
    app.ask("pause", paused=False)
    app.choose("files", shots("b.libs", slice(50, 100)))
    app.ask("rollback", generation=0)
    app = launch("--adapt", "dann")
    app.run_job()
    assert app.ask("state")["status"]["generation"] == 0
    app.choose("files", shots("c.libs", slice(100, 107)))
    app.run_job()
    assert "7 recent spectra" in app.decisions()[-1]["reason"]


def test_every_decision_is_kept(launch, shots):
    app = launch("--adapt", "dann")
    app.choose("files", shots("a.libs", slice(10)))
    for generation in range(1, 53):
        app.ask("adapt")
        app.until(lambda state, wanted=generation: state["status"]["generation"] == wanted)
    decisions = launch("--adapt", "dann").decisions()
    assert [decision["generation"] for decision in decisions] == list(range(1, 53))


def test_an_update_keeps_what_was_learned_for_each_model(launch, shots, slow):
    app = launch("--adapt", "dann")
    app.choose("files", shots("a.libs", slice(10)))
    app.run_job()
    app = launch("--adapt", "dann", apk=slow)
    app.choose("files", shots("b.libs", [10]))
    app = launch("--adapt", "dann")
    app.choose("files", shots("c.libs", [11]))
    first, other, last = app.answers()[-3:]
    assert first["model"] == last["model"] != other["model"]
    assert (other["generation"], last["generation"]) == (0, 1)


def test_an_inbox_file_may_name_its_origin(launch, shots, tmp_path):
    content = shots("1.libs", slice(2)).read_bytes()
    origin = struct.pack("<I1020s", 40, "Süd.csv".encode())
    (tmp_path / "1.libs").write_bytes(content[:12] + b"\2" + content[13:] + origin)
    app = launch()
    app.choose("files", tmp_path / "1.libs")
    answers = app.answers()
    assert [(row["source"], row["index"]) for row in answers] == [("Süd.csv", 40), ("Süd.csv", 41)]
    assert app.ask("answer", id=answers[1]["id"])["trace"]


def test_the_trace_keeps_a_line_of_one_channel(launch, tmp_path):
    wavelength, row = np.linspace(850, 240, 40_002), np.zeros(40_002)
    row[[12_345, 20_000]] = 7, np.nan
    app = launch()
    app.choose("files", write_shots(tmp_path / "a.libs", wavelength, row[None]))
    (answer,) = app.answers()
    trace = np.array(app.ask("answer", id=answer["id"])["trace"])
    assert len(trace) <= 500
    assert trace[trace[:, 2] > 0].tolist() == [[wavelength[12_345], 0, 7]]


def test_a_label_is_kept_and_learned_from_by_a_later_job(launch, shots, unseen):
    app = launch()
    app.choose("files", shots("spot.libs", slice(5), one_spot=True), shots("two.libs", [5, 6]))
    app.run_job()
    answers, truth = app.answers(), str(unseen.label[0])
    with pytest.raises(AppError, match="not one of the model's classes"):
        app.ask("label", id=answers[0]["id"], label="cheese")
    assert app.ask("label", id=answers[2]["id"], label=truth)["used"] == 5
    assert app.ask("label", id=answers[6]["id"], label=str(unseen.label[6]))["used"] == 1

    app = launch()
    said = [answer.get("true_label") for answer in app.answers()]
    assert said == [truth] * 5 + [None, unseen.label[6]]
    assert app.ask("state")["status"]["step_us"] is None
    app.run_job()
    assert app.ask("state")["status"]["step_us"] > 0


def test_drift_is_followed_across_short_lives(launch, site, tmp_path):
    """An operator takes a few spectra at a time, and Android ends the app in between."""
    stream = simulate(site, Survey(600, shots=2, seed=2), Drift(shift=1.0, course="abrupt"))
    rows = stream.rows()
    for first in range(0, 300, 50):
        app = launch()
        app.until(lambda state: not state["status"]["adapting"])
        app.choose("files", write_shots(tmp_path / "a.libs", site.wavelength, rows[first:][:50]))
        app.until(lambda state: not state["status"]["adapting"])
    shifts = [float(row["drift"].split()[0]) for row in app.decisions() if row["accepted"]]
    errors = np.abs(np.subtract(shifts, 1.0))
    assert errors[-1] < 0.1
    assert (np.diff(errors) < 0.1).all(), shifts
