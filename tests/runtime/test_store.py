"""The store and the pipeline, through the protocol: replays, failed writes and large undos."""

import json
import random
import resource
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from libsadapt.client import protocol
from libsadapt.client.session import Refusal, Session
from libsadapt.devices.build import build_runtime
from libsadapt.devices.local import LocalProcess
from libsadapt.simulation import Drift, Survey, simulate
from tests.deployment.conftest import eventually

DIRTY = Drift(shift=0.8, stretch=0.3, fouling=1.2, course="abrupt")
BY_THE_CLOCK = ("time", "device", "milliseconds", "spectra")


@pytest.fixture
def start(model, site, tmp_path):
    """`start(name)` kills the last runtime, and starts one on the state folder of that name."""
    processes = []

    def started(name="state", *options):
        if processes:
            processes.pop().kill()
        state = ["--state", tmp_path / name, "--idle", "never"]
        processes.append(LocalProcess([build_runtime(), model, *state, *options]))
        session = Session(processes[0])
        session.set_axis(site.wavelength)
        return session

    yield started
    processes[0].kill()


def answer(session, rows, shots=None, **fields):
    session.send_rows("answer", rows, shots, **fields)
    return session.receive()[0]["answers"]


def logged(session, *kinds):
    entries = []
    while lines := session.request(
        "log", kinds=kinds, after=entries[-1]["id"] if entries else 0, limit=1000
    )[1]:
        entries += map(json.loads, lines.splitlines())
    return entries


def timeless(entries):
    return [{key: each[key] for key in each.keys() - BY_THE_CLOCK} for each in entries]


def spots(session):
    lines = session.request("log", spots=True, after=0, limit=1000)[1]
    return [json.loads(line) for line in lines.splitlines()]


@pytest.mark.parametrize("adapt", ["guarded", "none"])
def test_a_kill_in_mid_spot_changes_no_entry(start, site, adapt):
    rows, draw = simulate(site, Survey(600, 5, seed=2), DIRTY).rows(), random.Random(0)
    killed = set(draw.sample(range(0, 600, 5), 25))
    logs = []
    for name, kills in (("calm", ()), ("killed", killed)):
        # So small a bound brings a checkpoint every few spots, and so within them too.
        options = name, "--adapt", adapt, "--kept-bytes", "1300000"
        session = start(*options)
        for first in range(0, 600, 5):
            answer(session, rows[first : first + 2], np.arange(2), more=True)
            answer(session, rows[first + 2 : first + 5], np.arange(2, 5), more=True)
            if first in kills:
                session = start(*options)
        assert session.status()["warnings"] == []
        logs.append(timeless(logged(session, "answer", "spot", "decision", "revision")))
    assert logs[0] == logs[1]
    assert sum(entry["kind"] == "spot" for entry in logs[0]) == 119
    assert any(entry["kind"] == "revision" for entry in logs[0]) == (adapt == "guarded")


def test_a_change_that_cannot_be_stored_leaves_nothing_behind(start, unseen, training):
    def misled(name):
        session = start(name)
        session.request("hold", held=True)
        answer(session, rows[:20])
        label = session.request("label", label=wrong, answers=[[1, 5]])[0]["id"]
        session.adapt()
        answer(session, rows[:5])
        return session, label

    rows, wrong = unseen.rows(0, 40), str(min(set(training.label) - {unseen.label[0]}))
    # An answer depends on the shots before it, so a twin that met no fault gives the right ones.
    undisturbed = answer(misled("twin")[0], rows[:5])
    session, label = misled("state")
    before = session.status()

    # No file can be written beyond its first byte.
    limits = resource.prlimit(before["pid"], resource.RLIMIT_FSIZE)
    resource.prlimit(before["pid"], resource.RLIMIT_FSIZE, (1, limits[1]))
    for op, fields in [
        ("unlabel", {"ids": [label]}),
        ("rollback", {"generation": 0}),
        ("hold", {"held": False}),
        ("amend", {"answers": [[1, 1]], "site": "pit"}),
    ]:
        with pytest.raises(Refusal, match="too large"):
            session.request(op, **fields)
    with pytest.raises(Refusal, match="too large"):
        answer(session, rows[20:])
    assert "could not be kept" in session.adapt()["reason"]
    assert session.request("table", after=0)[1].count(b"\n") == 25
    resource.prlimit(before["pid"], resource.RLIMIT_FSIZE, limits)

    after = session.status()
    for key in ("generation", "generations", "labels", "held", "log", "kept", "unpulled"):
        assert after[key] == before[key]
    assert [each["confidence"] for each in answer(session, rows[:5])] == [
        each["confidence"] for each in undisturbed
    ]


def test_a_large_undo_goes_on_in_the_background_and_after_a_kill(start, unseen, training):
    session, rows = start(), unseen.rows(0, 100)
    session.request("hold", held=True)
    untaught = answer(session, rows)
    wrong = str(min(set(training.label) - {unseen.label[0]}))
    label = session.request("label", label=wrong, answers=[[1, 5]])[0]["id"]
    session.adapt()
    for _ in range(30):
        answer(session, rows)

    reply = session.request("unlabel", ids=[label])[0]
    assert (reply["answered_again"], reply["marked"]) == (2048, 952)
    session = start()
    eventually(lambda: session.status()["answering_again"] == 0)
    again = logged(session, "revision")
    assert sorted(each["replaces"] for each in again) == list(range(101, 3101))
    for each in again:
        assert each["confidence"] == untaught[(each["replaces"] - 1) % 100]["confidence"]


def test_an_old_answer_is_given_again_under_the_correction_of_its_time(start, site, training):
    session = start()
    spectra = simulate(site, Survey(600, 5, seed=2), DIRTY)
    rows = spectra.rows()
    session.send_rows("label", rows[:5], label=str(min(set(training.label) - {spectra.label[0]})))
    label = session.receive()[0]["id"]
    session.adapt()
    first = answer(session, rows[:100])
    answer(session, rows[100:])
    assert session.status()["drift"]

    session.request("unlabel", ids=[label])
    again = [each["revision"] for each in spots(session)[:100]]
    assert {each["corrected_as"] for each in again} == {0}
    assert [each["oxides"] for each in again] == [each["oxides"] for each in first]
    assert session.request("explain", id=again[0]["id"])[0]["label"] == again[0]["label"]


def test_a_suspicion_of_drift_returns_when_its_correction_is_undone(start, site):
    session = start()
    # Too slight for one shot to show.
    rows = simulate(site, Survey(600, 5, seed=2), Drift(shift=0.1, course="abrupt")).rows()
    for first in range(0, 600, 100):
        answer(session, rows[first : first + 100])
    suspected = [
        each["id"]
        for each in spots(session)
        if "drifting" in each["warning"] and "drifting" not in each.get("revision", each)["warning"]
    ]
    assert suspected
    session.request("rollback", generation=0)
    again = {each["id"]: each.get("revision") for each in spots(session)}
    assert all("drifting" in again[each]["warning"] for each in suspected)


def test_the_shots_of_a_spot_that_cannot_be_finished_are_pulled_as_spots(start, unseen, tmp_path):
    answer(start(), unseen.rows(0, 3), np.arange(3), more=True)
    start("another")
    for file in tmp_path.glob("state/spectra/*.shots"):
        file.unlink()
    session = start()
    answer(session, unseen.rows(3, 4))
    page, text = session.request("table", after=0, per_spot=True)
    assert text.count(b"\n") == page["through"] == 4


def test_a_client_at_work_is_not_forgotten_for_those_that_come_and_go(start, unseen, tmp_path):
    start()
    attach = [build_runtime(), "--attach", tmp_path / "state"]
    session = Session(process := LocalProcess(attach))
    session.set_axis(unseen.wavelength)
    for sequence in range(1, 11):
        Session(other := LocalProcess(attach))
        other.finish()
        assert answer(session, unseen.rows(0, 1))[0]["sequence"] == sequence
    process.finish()


def test_the_log_takes_little_more_room_than_counts_against_its_bound(start, tmp_path):
    session = start()
    # As long as an answer with eight analytes.
    answers = [{"kind": "answer", "status": "ok", "tag": "x" * 1000}] * 500
    session.request("import", entries=answers)
    counted = session.status()["log"]["bytes"]
    with closing(sqlite3.connect(tmp_path / "state/store.db")) as store:
        [(room,)] = store.execute(
            "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        )
    assert 500_000 < counted < room < 1.6 * counted


def test_a_flipped_bit_costs_one_answer(start, unseen, tmp_path):
    answer(start(), unseen.rows(0, 3))
    with closing(sqlite3.connect(tmp_path / "state/store.db")) as store, store:
        store.execute("UPDATE entries SET entry = replace(entry, '0.', '1.') WHERE id = 2")
    rows = start().request("table", after=0)[1].splitlines()
    assert [row.split(b",")[0] for row in rows] == [b"1", b"3"]


def test_the_spectra_outlast_a_lost_database(start, unseen, tmp_path):
    answer(start(), unseen.rows(0, 3))
    start("another")
    for file in tmp_path.glob("state/store.db*"):
        file.unlink()
    session = start()
    answer(session, unseen.rows(3, 4))
    shots = session.request("spectra", after=0, limit=9)[0]["shots"]
    assert [shot["number"] for shot in shots] == [1, 2, 3, 4]


def test_a_newer_store_is_refused(start, model, tmp_path):
    start()
    start("another")
    with closing(sqlite3.connect(tmp_path / "state/store.db")) as store:
        store.execute("PRAGMA user_version = 99")
    process = LocalProcess([build_runtime(), model, "--state", tmp_path / "state"])
    assert "made by a newer libsadapt" in process.finish()[1]


@pytest.mark.parametrize("first", [{"op": "hello", "protocol": 1}, {"op": "answer"}])
def test_a_client_of_protocol_1_is_told_how_to_upgrade(model, first):
    process = LocalProcess([build_runtime(), model])
    protocol.write_frame(process, first, b"")
    assert "`hello` for protocol 2" in protocol.read_frame(process)[0]["error"]
    process.finish()


@pytest.mark.parametrize("whole", [False, True])
def test_a_row_its_entry_and_the_table_agree_by_name(start, unseen, whole):
    session = start()
    hello = session.request("hello", protocol=2, columns=whole)[0]
    session.send_rows("answer", unseen.rows(0, 5), spot=True)
    reply, data = session.receive()
    row = dict(zip(hello["row"], np.frombuffer(data, "<f4"), strict=True))
    page, text = session.request("table", after=0, per_spot=True)
    cells = dict(zip(page["columns"], text.decode().strip().split(","), strict=True))
    [entry] = reply["answers"]
    assert ("agreement" in row) == whole
    for name in {"confidence", "novelty", "confidence3", "shots", "agreement"} & row.keys():
        assert row[name] == pytest.approx(entry[name], rel=1e-5)
        assert float(cells[name]) == entry[name]
    assert hello["classes"][int(row["label2"])] == entry["label2"] == cells["label2"]
    for each in entry["oxides"]:
        assert row[f"high:{each['name']}"] == pytest.approx(each["high"], rel=1e-5)
        assert float(cells[f"{each['name']}_high"]) == each["high"]
