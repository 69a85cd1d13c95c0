"""Values with the right hash and the wrong shape cost only themselves."""

import sqlite3
import struct
from contextlib import closing

import pytest
import xxhash

from libsadapt.client.session import Refusal, Session
from libsadapt.devices.build import build_runtime
from libsadapt.devices.local import LocalProcess


@pytest.fixture
def restart(model, tmp_path):
    """Each call ends the last runtime, and starts one on the same state folder."""
    processes = []

    def started():
        if processes:
            processes.pop().finish()
        processes.append(LocalProcess([build_runtime(), model, "--state", tmp_path]))
        return Session(processes[0])

    yield started
    processes[0].finish()


@pytest.mark.parametrize("field", [{"oxides": [{}]}, {"source": 3}, {"novel": "no"}])
def test_an_import_that_would_block_every_pull_is_refused(restart, field):
    session = restart()
    with pytest.raises(Refusal, match=f'an entry\'s "{next(iter(field))}" must be'):
        session.request("import", entries=[{"kind": "answer", "status": "ok"} | field])
    session.request("import", entries=[{"kind": "answer", "status": "ok", "label": None}])
    assert session.request("table", after=0)[1].count(b"\n") == 1


@pytest.mark.parametrize("text", ["[]", "{"])
def test_an_entry_that_is_no_object_costs_only_itself(restart, tmp_path, text):
    session = restart()
    for kind in ("answer", "decision", "answer"):
        session.request("import", entries=[{"kind": kind, "status": "ok"}])
    with closing(sqlite3.connect(tmp_path / "store.db")) as store, store:
        store.execute(
            "UPDATE entries SET entry = ?, checksum = ? WHERE id < 3",
            [text, xxhash.xxh64_hexdigest(text.encode())],
        )
    session = restart()
    assert session.status()["decisions"] == []
    assert session.request("table", after=0)[1].count(b"\n") == 1
    for asked in ({}, {"kinds": ["answer"]}, {"kinds": ["answer"], "as_stored": True}):
        assert session.request("log", after=0, limit=9, **asked)[1].count(b"\n") == 1


def test_a_checkpoint_with_a_class_that_the_model_lacks_is_not_restored(restart, tmp_path):
    restart()
    # The last of the four classes' tracks is given a fifth's label.
    file = tmp_path / "ustm-0"
    before, track, after = file.read_bytes().partition(struct.pack("<fiiq", 0, 3, 0, 0))
    assert track
    file.write_bytes(before + struct.pack("<fiiq", 0, 4, 0, 0) + after)
    with closing(sqlite3.connect(tmp_path / "store.db")) as store, store:
        store.execute(
            "UPDATE device SET value = json_set(value, '$.hash', ?) WHERE key = 'ustm'",
            [xxhash.xxh64_hexdigest(file.read_bytes())],
        )
    assert restart().status()["warnings"] == [
        "USTM starts empty: its checkpoint does not fit the model"
    ]
