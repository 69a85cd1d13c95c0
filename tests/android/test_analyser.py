"""The app's logic, on the JVM, against the real local runtime."""

import json
import os
import shutil
import signal
import struct
import time
import zipfile
from contextlib import suppress
from datetime import datetime
from itertools import pairwise

import numpy as np
import pytest

import libsadapt
from libsadapt.simulation import Drift, Survey, simulate
from tests.android.workstation import aged, just_shot, read_table, write_shots, write_text


@pytest.fixture
def slow(apk_with):
    """The assets of an app whose `dann` takes seconds, so that it can be caught at it."""
    return apk_with(lambda manifest: manifest["classifier"]["dann"].update(epochs=1000))


def with_origin(content, origin):
    flags = struct.pack("<2I", 2, content[12] | 8)
    return content[:8] + flags + content[16:] + struct.pack("<I", len(origin)) + origin


def sources(app):
    return [answer["source"].split("/", 1)[-1] for answer in app.answers()]


@pytest.mark.parametrize("seed", [0, 1])
def test_it_answers_as_stream_does_through_kills(launch, model, site, tmp_path, seed):
    """Files of any size, opened or watched, with the app killed between some of them."""
    random, chunk = np.random.default_rng(seed), 150
    drift = Drift(shift=1.0, fouling=0.3, course="abrupt")
    rows = simulate(site, Survey(3 * chunk, shots=2, seed=seed + 2), drift).rows()
    spectra = libsadapt.Spectra(rows, site.wavelength)
    libsadapt.stream(model, spectra, chunk=chunk, out=tmp_path / "stream")

    (tmp_path / "watched").mkdir()
    app = launch()
    app.choose("folder", tmp_path / "watched")
    cuts = sorted({*range(0, len(rows) + 1, chunk), *random.integers(0, len(rows), 8), 1})
    for first, end in pairwise(cuts):
        path = tmp_path / random.choice(["watched", "opened"]) / f"{first}"
        if end - first == 1:
            path = write_text(path.with_suffix(".txt"), site.wavelength, rows[first])
        else:
            path = write_shots(path.with_suffix(".libs"), site.wavelength, rows[first:end])
        if path.parent.name == "opened":
            app.choose("files", path)
        app.catch_up()
        if random.random() < 0.4:
            app = launch()
        if end % chunk == 0:
            app.run_job()

    app.export(tmp_path, "shots")
    exported = read_table(tmp_path / "libs-shots.csv")
    streamed = read_table(tmp_path / "stream/predictions.csv")
    assert int(exported[-1]["generation"]) > 0
    oxides = app.ask("state")["model"]["oxides"]
    for ours, theirs in zip(exported, streamed, strict=True):
        for column in ("status", "warning", "label", "label2", "generation"):
            assert ours[column] == theirs[column]
        for column in ("confidence", "novelty", *oxides):
            assert float(ours[column]) == pytest.approx(float(theirs[column]), rel=1e-5)


def test_rows_can_be_matched_to_a_notebook(launch, unseen, tmp_path):
    name, site = '=SUM(1,2) "Größe" 岩.txt', "Süd; pit 2"
    files = [
        write_text(tmp_path / folder / name, unseen.wavelength, unseen.intensity[row])
        for row, folder in enumerate(["=monday", "tuesday"])
    ]
    os.utime(files[0], (1e9, 1e9))
    app = launch()
    app.choose("files", files[0])
    app.ask("set_sample", site=site, sample=" S-17 ")
    app = launch()
    app.choose("files", files[1])
    app.ask("amend", spot=app.spots()[1]["spot"], note="a wet face")
    app.export(tmp_path)
    monday, tuesday = read_table(tmp_path / "libs-answers.csv")
    assert (monday["source"], tuesday["source"]) == (f"'=monday/{name}", f"tuesday/{name}")
    assert datetime.fromisoformat(monday["fired"]).timestamp() == 1e9
    assert (monday["site"], monday["sample"], monday["note"]) == ("", "", "")
    assert (tuesday["site"], tuesday["sample"], tuesday["note"]) == (site, "S-17", "a wet face")

    assert app.order("folder_in", "primary:Documents/day 1/a.txt", "a.txt") == "day 1"
    assert app.order("folder_in", "primary:LIBS/a.txt", "a.txt") == "LIBS"
    assert app.order("folder_in", "msf:1042", "a.txt") == ""


@pytest.mark.parametrize("killed", [False, True])
def test_a_waiting_file_keeps_the_sample_that_it_was_shot_as(launch, shots, tmp_path, killed):
    (tmp_path / "instrument").mkdir()
    app = launch()
    app.choose("folder", tmp_path / "instrument")
    for row, sample in enumerate("ABC"):
        app.ask("set_sample", site="", sample=sample)
        app = launch() if killed else app
        just_shot(shots(f"instrument/{row}.libs", [row]))
    app.catch_up()
    assert [answer["sample"] for answer in app.answers()] == ["A", "B", "C"]


def test_files_from_before_the_sample_was_set_do_not_get_it(launch, shots, tmp_path):
    def three_days_old(path):
        os.utime(path, (time.time() - 3 * 86400,) * 2)

    three_days_old(shots("instrument/old.libs", [0]))
    just_shot(shots("instrument/moments before.libs", [1]))
    app = launch()
    app.ask("set_sample", site="pit", sample="S")
    time.sleep(0.05)
    shots("instrument/since.libs", [2]).touch()
    app.choose("folder", tmp_path / "instrument")
    app = launch()
    app.catch_up()
    three_days_old(shots("instrument/copied in.libs", [3]))
    just_shot(shots("instrument/slow clock.libs", [4]))
    app.catch_up()
    named = [each["source"] for each in app.answers() if "site" in each or "sample" in each]
    assert len(app.answers()) == 5
    assert named == ["instrument/since.libs", "instrument/slow clock.libs"]


def test_opened_files_are_each_answered_once_through_kills(launch, shots, tmp_path):
    files = [shots(f"picked/{i:03}.libs", [i]) for i in range(180)]
    app, taken = launch("--adapt", "none"), tmp_path / "home/taken.txt"
    app.ask("set_sample", site="pit", sample="A")
    app.order("pick", *files)
    app.send("page", 1, '{"op": "choose_files"}')
    for lines in (20, 100):
        deadline = time.monotonic() + 60
        while not taken.exists() or taken.read_text().count("\n") < lines:
            assert time.monotonic() < deadline
            time.sleep(0.002)
        app = launch("--adapt", "none")
        if lines == 20:
            app.ask("set_sample", site="pit", sample="B")
            app.send("start_job")
    # Android may have withdrawn its permission meanwhile.
    files[-1].unlink()
    assert app.until(lambda state: state["opened"]["left"] == 0)["opened"]["files"] == 180
    assert sources(app) == [file.name for file in files]
    assert [each["status"] == "refused" for each in app.answers()] == [False] * 179 + [True]
    assert {each["sample"] for each in app.answers()} == {"A"}


def test_a_search_takes_several_words_and_ignores_accents(launch, shots):
    app = launch()
    app.choose("files", *(shots(f"{i}.libs", [i]) for i in range(3)))
    sites = ["Carrière Süd", "ŁÓDŹ Straße Ørsted", "Λαύριο ЁЛКИ Quảng Ngãi 岩"]
    for sequence, site in enumerate(sites, 1):
        app.ask("amend", answers=[[sequence, sequence]], site=site, note="wet face")

    def found(search):
        spots = app.log(spots=True, search=search)
        assert app.ask("log", count=True, after=0, search=search)["spots"] == len(spots)
        return [spot["sequence"] for spot in spots]

    assert found(" face  SUD carriere") == found("Carrie\u0300re") == found("süd wet") == [1]
    assert found("lodz strasse orsted") == found("Łódź") == [2]
    assert found("ΛΑΥΡΙΟ елки quang ngai") == found("岩") == [3]
    assert (found("wet"), found("sud lodz"), found("%")) == ([1, 2, 3], [], [])


def test_the_runtimes_end_is_logged_and_reported_without_the_notebook(launch, shots, tmp_path):
    app = launch()
    app.ask("set_sample", site="Secret pit", sample="S")
    app.choose("files", shots("a.libs", [0]))
    os.kill(app.ask("state")["status"]["pid"], signal.SIGKILL)
    app.until(lambda _: "the runtime ended with code 137" in app.order("logcat"))
    app = launch()
    app.choose("report", tmp_path)
    report = (tmp_path / "libsadapt-report.log").read_text()
    assert "ended with code 137" in report
    assert app.ask("state")["model"]["model"] in report
    assert "Secret" not in report


def test_a_standards_late_files_are_no_field_answers(launch, shots, tmp_path):
    (tmp_path / "instrument").mkdir()
    app = launch()
    app.choose("folder", tmp_path / "instrument")
    standard = {"standard": "In-house", "certificate": {"SiO2": 50}}
    app.ask("begin_standard", purpose="check", standard=standard)
    shots("instrument/late.libs", slice(10)).touch()
    assert app.ask("submit_standards")["standards"][0]["shots"] == 10
    app.ask("begin_standard", purpose="check", standard=standard)
    shots("instrument/cancelled.libs", slice(10, 20)).touch()
    app.ask("cancel_standards")
    shots("instrument/rock.libs", [20])
    app.catch_up()
    assert sources(app) == ["rock.libs"]


@pytest.mark.parametrize("purpose", ["check", "standardize"])
def test_standards_that_are_under_way_survive_kills(launch, training, tmp_path, purpose):
    (tmp_path / "instrument").mkdir()
    app, name = launch(), str(training.sample[0])
    app.choose("folder", tmp_path / "instrument")
    app.ask("begin_standard", purpose=purpose, standard={"standard": name})
    for half, rows in enumerate(np.split(training.rows()[training.sample == name], 2)):
        app = launch()
        write_shots(tmp_path / f"instrument/{half}.libs", training.wavelength, rows)
        app.catch_up()
    app = launch()
    state = app.ask("state")
    assert state["gathering"] == {"purpose": purpose, "standard": name}
    assert [each["shots"] for each in state["status"]["under_way"]["standards"]] == [10]
    assert app.ask("submit_standards")["code"] in ("passed", "not-needed")
    assert ("gathering" in launch().ask("state"), launch().answers()) == (False, [])


def test_spectra_may_make_way_only_once_they_are_exported(launch, shots, tmp_path):
    app = launch()
    app.choose("files", shots("a.libs", slice(7)))
    status = app.ask("state")["status"]
    assert (status["kept"]["bound"], status["unpulled"]["spectra"]) == (None, 7)
    app.export(tmp_path, "spectra")
    assert app.ask("state")["status"]["unpulled"]["spectra"] == 0


def test_a_position_is_asked_for_and_given_only_when_wanted_and_true(launch, shots):
    fresh, old = shots("fresh.libs", [0]), shots("old.libs", [1])
    fresh.touch()
    app = launch()
    app.order("move", -33.865143, 151.2099)
    app.choose("files", fresh)
    app.ask("state")
    assert app.order("phone") == {"screen_on": False, "locating": False}

    app.ask("record_position", on=True)
    assert app.ask("state")["located"]
    assert app.order("phone").items() >= {"asked_to_locate": True, "locating": True}.items()
    app.choose("files", fresh, old)
    assert [answer.get("latitude") for answer in app.answers()] == [None, -33.865143, None]


def test_exported_spectra_are_as_recorded_with_their_labels(launch, shots, unseen, tmp_path):
    app = launch()
    app.ask("set_sample", site="Süd 𝛂", sample="S-1")
    app.choose("files", shots("spot.libs", slice(5), True), shots("rest.libs", slice(5, 40)))
    app.ask("label", answers=[app.spots()[0]["answers"]], label=str(unseen.label[0]))
    app.export(tmp_path, "spectra")
    spectra = libsadapt.read(tmp_path / "libs-spectra.npz")
    np.testing.assert_array_equal(spectra.wavelength, unseen.wavelength)
    np.testing.assert_array_equal(spectra.rows(), unseen.intensity[:40])
    assert spectra.label.tolist() == [unseen.label[0]] * 5 + [""] * 35
    assert spectra.shot[:5].tolist() == [0, 1, 2, 3, 4]
    assert (set(spectra.site), set(spectra.sample)) == ({"Süd 𝛂"}, {"S-1"})

    shifted = unseen.wavelength + 0.01
    app.choose("files", write_text(tmp_path / "other.txt", shifted, unseen.intensity[40]))
    app.choose("files", shots("last.libs", [41]))
    app.export(tmp_path, "spectra")
    with zipfile.ZipFile(tmp_path / "libs-spectra.zip") as archive:
        usual, other = (libsadapt.read(archive.extract(n, tmp_path)) for n in archive.namelist())
    np.testing.assert_array_equal(usual.rows(), unseen.intensity[[*range(40), 41]])
    np.testing.assert_array_equal(other.wavelength, shifted)


def test_a_spot_has_one_answer_without_its_dust(launch, apk_with, unseen, tmp_path):
    settings = {"per_spot": True, "drop_first": 2}
    per_spot = apk_with(lambda model: model["front_end"]["preparation"].update(settings))
    app = launch("--adapt", "none", apk=per_spot)
    rows = np.concatenate([unseen.intensity[100:102] * 50, np.tile(unseen.intensity[0], (98, 1))])
    spot = write_shots(tmp_path / "spot.libs", unseen.wavelength, rows, one_spot=True)
    app.choose("files", spot, write_text(tmp_path / "one.txt", unseen.wavelength, rows[-1]))
    averaged, alone = app.answers()
    assert (averaged["good_shots"], averaged["shots"], averaged["status"]) == (98, 100, "ok")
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
        "newer format": whole[:8] + b"\3" + whole[9:],
        "2 to 524,288 channels": whole[:16] + struct.pack("<I", 2**32 - 1) + whole[20:],
        "not a .libs file": b"\x89PNG\0",
        "is empty": b"",
        "not a JSON object": with_origin(whole, b"[1]"),
        "larger than 512 MiB": b"",
    }
    for cause, content in contents.items():
        (tmp_path / cause).write_bytes(content)
    os.truncate(tmp_path / "larger than 512 MiB", 2**29 + 1)
    write_text(tmp_path / "needs 240 to 850", unseen.wavelength[:500], unseen.intensity[0, :500])
    app = launch()
    app.choose(
        "files", *(tmp_path / name for name in (*contents, "needs 240 to 850", "whole.libs"))
    )
    *refused, first, second = app.answers()
    assert len(refused) == len(contents) + 1
    assert all(row["source"].split("/")[1] in row["error"] for row in refused)
    assert (first["status"], second["status"]) == ("ok", "ok")

    app.choose("files", tmp_path / "absent.txt")
    assert app.answers()[-1]["error"].startswith("it could not be read")


def test_the_history_outlasts_its_spectra(launch, shots):
    app = launch("--kept-bytes", "300000")
    app.choose("files", *(shots(f"{i}.libs", slice(20 * i, 20 * i + 20)) for i in range(10)))
    before = app.answers()
    assert len(before) == 200
    app = launch("--kept-bytes", "300000")
    assert app.answers() == before
    assert app.ask("state")["status"]["log"]["acknowledged"] == 0
    assert app.trace(before[-1])
    assert not app.trace(before[0])


def test_a_full_log_is_reported_and_can_be_exported(launch, shots, tmp_path):
    app = launch("--log-bytes", "4096")
    app.choose("files", shots("a.libs", slice(200)))
    assert app.ask("state")["problem"]
    app.export(tmp_path)
    assert len(read_table(tmp_path / "libs-answers.csv")) == len(app.answers()) > 0
    app = launch()
    app.until(lambda state: state["status"]["inbox"] == 0)
    assert len(app.answers()) == 200


def test_a_watched_file_is_answered_once(launch, shots, tmp_path):
    first = shots("instrument/a.libs", [0])
    shots("instrument/day 2/b.LIBS", [1])
    for name in ("c.libs.part", ".d.libs", "photo.jpg"):
        shots(f"instrument/{name}", [2])
    aged(tmp_path / "instrument/notes.txt", b"no spectrum")
    app = launch()
    app.choose("folder", tmp_path / "instrument")
    assert app.catch_up()["folder"]["ignored"] == 2
    assert app.order("phone")["screen_on"]
    assert app.answers()[0]["source"] == "instrument/a.libs"
    assert sources(app) == ["a.libs", "day 2/b.LIBS", "notes.txt"]

    os.utime(first, (1e9, 1e9))
    app.export(tmp_path / "instrument")
    app.export(tmp_path / "instrument", "spectra")
    app.export(tmp_path / "instrument", "shots")
    for name in ("libs-answers.csv", "libs-shots.csv"):
        os.utime(tmp_path / "instrument" / name, (1e9, 1e9))
    app = launch()
    app.catch_up()
    shots("instrument/a.libs", [3])
    app.catch_up()
    assert sources(app)[3:] == ["a.libs"]

    shutil.rmtree(tmp_path / "instrument")
    app.until(lambda state: "cannot be read" in state["folder"].get("problem", ""))
    app.ask("unwatch")
    app.ask("state")
    assert not app.order("phone")["screen_on"]
    assert "folder" not in launch().ask("state")


@pytest.mark.parametrize("suffix", [".libs", ".txt"])
def test_a_slowly_written_file_has_one_row(launch, shots, unseen, tmp_path, suffix):
    whole = shots("whole.libs", [0])
    if suffix == ".txt":
        whole = write_text(whole, unseen.wavelength, unseen.intensity[0])
    content, slow = whole.read_bytes(), tmp_path / f"instrument/slow{suffix}"
    shots("instrument/first.libs", [1])
    app = launch()
    app.choose("folder", tmp_path / "instrument")
    app.catch_up()
    # The writer stalls each time. At the last, a text has all that the model needs.
    for end, stalled in ((0, 300), (5000, 300), (len(content) - 100, 15)):
        slow.write_bytes(content[:end])
        os.utime(slow, (time.time() - stalled,) * 2)
        app.list_folder()
        folder = app.ask("state")["folder"]
        assert folder["waiting"] == 1
        assert len(folder["faults"]) == (stalled == 300 or suffix == ".libs")
    slow.write_bytes(content)
    app.catch_up()
    assert [answer["status"] for answer in app.answers()] == ["ok", "ok"]


def test_being_killed_at_work_loses_and_repeats_nothing(launch, shots, tmp_path):
    names = [shots(f"instrument/{i:02}.libs", slice(70)).name for i in range(12)]
    app, home = launch("--adapt", "none"), tmp_path / "home"
    app.choose("folder", tmp_path / "instrument")
    # Killed once it has recorded a file, and then once the runtime is at work on one.
    for sign in ("taken.txt", "inbox/.taken/*/*", "taken.txt", "inbox/.taken/*/*"):

        def seen(sign=sign):
            with suppress(FileNotFoundError):
                return [(path, path.stat().st_size) for path in home.glob(sign)]

        before, deadline = seen(), time.monotonic() + 20
        app.send("start_job")
        while seen() in (before, []) and time.monotonic() < deadline:
            time.sleep(0.002)
        app = launch("--adapt", "none")
    app.catch_up()
    found = [(answer["source"], answer["index"]) for answer in app.answers()]
    assert found == [(f"instrument/{name}", index) for name in names for index in range(70)]


def test_a_staged_file_is_answered_only_if_it_was_recorded(launch, shots, tmp_path):
    shots("home/staged/recorded", [0])
    shots("home/staged/unrecorded", [1, 2])
    (tmp_path / "home/taken.txt").write_text("\nrecorded\nunrec")
    app = launch()
    app.until(lambda state: state["status"]["inbox"] == 0)
    assert len(app.answers()) == 1


def test_a_damaged_model_or_settings_are_made_anew(launch, shots, tmp_path):
    launch().choose("files", shots("a.libs", [0]))
    app = launch()
    for name in ("model/weights.f32", "settings.json"):
        (tmp_path / "home" / name).write_bytes(b"damaged")
    app.choose("files", shots("b.libs", [1]))
    assert sources(app) == ["a.libs", "b.libs"]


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
    runtime = app.until(lambda state: state["status"]["adapting"])["status"]["pid"]
    if ending == "stopped":
        app.order("stop_job")
        app.order("await_job")
    elif ending == "runtime killed":
        os.kill(runtime, signal.SIGKILL)
    else:
        app = launch("--adapt", "dann", apk=slow)
    state = app.until(lambda state: "status" in state and not state["status"]["adapting"])
    status = state["status"]
    assert (status["generation"], status["held"], status["news"]) == (0, False, True)
    assert app.decisions() == []
    app.choose("files", shots("b.libs", [50]))
    assert sources(app)[50:] == ["b.libs"]


@pytest.mark.parametrize("ending", ["runtime killed", "app killed", "paused"])
def test_an_ordered_retraining_is_seen_through_by_a_job(launch, shots, apk_with, ending):
    slow = apk_with(lambda manifest: manifest["classifier"]["dann"].update(epochs=200))
    app = launch("--adapt", "dann", apk=slow)
    app.choose("files", shots("a.libs", slice(50)))
    runtime = app.ask("state")["status"]["pid"]
    app.ask("retrain")
    if ending == "runtime killed":
        os.kill(runtime, signal.SIGKILL)
    elif ending == "paused":
        app.ask("hold", held=True)
    else:
        app = launch("--adapt", "dann", apk=slow)
        assert app.decisions() == []
        app.order("start_job", "ordered")
    # The page asks nothing meanwhile, as when the operator has left the app.
    app.order("await_job")
    app.order("start_job", "ordered")
    app.order("await_job")
    assert len(app.decisions()) == (ending != "paused")


def test_a_pause_and_a_rollback_last(launch, shots):
    app = launch("--adapt", "dann")
    app.choose("files", shots("a.libs", slice(50)))
    app.ask("hold", held=True)
    app = launch("--adapt", "dann")
    app.run_job()
    assert (app.decisions(), app.ask("state")["status"]["held"]) == ([], True)

    app.ask("retrain")
    app.until(lambda state: state["status"]["generation"] == 1)
    app.ask("hold", held=False)
    app.choose("files", shots("b.libs", slice(50, 100)))
    app.ask("rollback", generation=0)
    app = launch("--adapt", "dann")
    app.run_job()
    assert app.ask("state")["status"]["generation"] == 0
    app.choose("files", shots("c.libs", slice(100, 107)))
    app.run_job()
    assert "7 recent spectra" in app.decisions()[-1]["reason"]


def test_an_update_to_another_model_keeps_the_labels(launch, shots, slow, unseen):
    app = launch()
    app.choose("files", shots("a.libs", slice(10)))
    given = app.ask("label", answers=[[1, 5]], label=str(unseen.label[0]))["id"]
    app = launch(apk=slow)
    app.choose("files", shots("b.libs", [10]))
    first, *_, last = app.answers()
    assert first["model"] != last["model"]
    assert first["given_label"] == unseen.label[0]
    assert app.ask("state")["status"]["takeover"]["labels"] == [given]


def test_an_inbox_file_may_name_its_origin(launch, shots, tmp_path):
    content = shots("1.libs", slice(2)).read_bytes()
    source = struct.pack("<I1020s", 40, "Süd.csv".encode())
    (tmp_path / "1.libs").write_bytes(content[:12] + b"\2" + content[13:] + source)
    origin = json.dumps({"sample": ["A", "B"], "x": 1.5}).encode()
    (tmp_path / "2.libs").write_bytes(with_origin(content, origin))
    app = launch()
    app.ask("set_sample", site="pit", sample="S")
    app.choose("files", tmp_path / "1.libs", tmp_path / "2.libs")
    answers = app.answers()
    assert [(row["source"], row["index"]) for row in answers[:2]] == [
        ("Süd.csv", i) for i in (40, 41)
    ]
    assert [(row["site"], row["sample"]) for row in answers] == [("pit", name) for name in "SSAB"]


def test_the_trace_keeps_a_line_of_one_channel(launch, tmp_path):
    wavelength, row = np.linspace(850, 240, 40_002), np.zeros(40_002)
    row[[12_345, 20_000]] = 7, np.nan
    app = launch()
    app.choose("files", write_shots(tmp_path / "a.libs", wavelength, row[None]))
    (answer,) = app.answers()
    trace = np.array(app.trace(answer))
    assert len(trace) <= 500
    assert trace[trace[:, 2] > 0].tolist() == [[wavelength[12_345], 0, 7]]
