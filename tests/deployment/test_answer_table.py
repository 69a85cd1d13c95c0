import json
import logging
from dataclasses import replace

import pytest
import xxhash
from hypothesis import given
from hypothesis import strategies as st

import libsadapt
from libsadapt.client.table import as_text
from libsadapt.deployment import Deployment, deploy, pulled_table
from libsadapt.errors import DeviceError, InputError
from tests.deployment.conftest import ON_ORDER, damage, rows_of


def row(sequence, **more):
    fixed = {
        "time": f"2027-01-01T00:00:{sequence:02}Z",
        "model": "m",
        "index": "0",
        "status": "ok",
        "generation": "0",
    }
    return {"sequence": str(sequence), "source": "a"} | fixed | {"device": "d"} | more


def add(table, *rows):
    return (
        pulled_table.ShotTable(table).add(list(rows[0]), [[*row.values()] for row in rows]).total()
    )


@pytest.fixture
def answered(deployment, unseen):
    deployment.start()
    deployment.submit(unseen.take(slice(10)))
    deployment.wait()
    return deployment


def test_any_names_come_home_as_predict_writes_them(deployment, model, unseen, tmp_path):
    names = ["=1+1", " @x", "-3.5", "-3.", "+", "\tq", 'a,"b"', "line\r\nbreak", "岩", "'"]
    spectra = replace(unseen.take(slice(len(names))), source=names, sample=names[::-1])
    deployment.submit(spectra)
    deployment.start()
    deployment.wait()
    deployment.pull(tmp_path / "pulled.csv")
    libsadapt.predict(model, spectra, out=tmp_path / "predicted.csv")
    pulled, predicted = rows_of(tmp_path / "pulled.csv"), rows_of(tmp_path / "predicted.csv")
    assert [each["source"] for each in pulled] == list(map(as_text, names))
    assert [{name: each[name] for name in predicted[0]} for each in pulled] == predicted
    assert deployment.pull(tmp_path / "pulled.csv", again=True) == 0


def test_a_row_can_be_audited_and_two_devices_share_a_table(local, model, unseen, tmp_path):
    table, devices = tmp_path / "answers.csv", []
    origin = {"spectrum_name": ["s1"], "fired": ["2026-05-01T09:30:00"], "x": [1234.5678]}
    shot = replace(unseen.take(slice(1)), **origin)
    for _ in range(2):
        model_id = deploy(model, local, settings=ON_ORDER).model
        deployment = Deployment(local)
        deployment.submit(shot)
        deployment.start()
        devices.append(deployment.wait().device)
        before = table.stat().st_ino if table.exists() else None
        assert deployment.pull(table) == 1
        deployment.remove(force=True)
    assert table.stat().st_ino == before
    rows = rows_of(table)
    assert [each["device"] for each in rows] == devices != devices[::-1]
    audit = ("sequence", "model", "generation", "name", "sample", "fired", "x", "hash")
    digest = xxhash.xxh64_hexdigest(shot.rows().tobytes())
    assert [rows[1][name] for name in audit] == [
        *("1", model_id, "0", "s1", shot.sample[0], "2026-05-01T09:30:00", "1234.5678", digest)
    ]


def test_earlier_rows_and_the_users_columns_stay_when_the_model_changes(tmp_path):
    table = tmp_path / "answers.csv"
    add(table, row(1, label="basalt"))
    heading, first = table.read_text().splitlines()
    table.write_text(f"{heading},mine\r\n{first},wet é", encoding="utf-8-sig")
    add(table, row(2, label="shale"))
    add(table, row(1, time="2028-01-01T00:00:00Z", SiO2="50.5"))
    picked = [[each[name] for name in ("label", "mine", "SiO2")] for each in rows_of(table)]
    assert picked == [["basalt", "wet é", ""], ["shale", "", ""], ["", "", "50.5"]]


def test_a_device_id_that_a_spreadsheet_took_for_a_number_adds_no_row_twice(tmp_path):
    table, device = tmp_path / "answers.csv", "1234567890123456"
    add(table, row(1, device=device))
    table.write_text(table.read_text().replace(device, "1.23457E+15"))
    assert add(table, row(1, device=device), row(2, device=device)) == 1


@pytest.mark.parametrize("spelt", ['"1,800"', "1.800", "1\u00a0800", "1800.0", " 1800"])
def test_a_sequence_is_known_however_a_spreadsheet_shows_it(tmp_path, spelt):
    table, given = tmp_path / "answers.csv", row(1) | {"sequence": "1800"}
    add(table, given)
    table.write_bytes(table.read_bytes().replace(b"1800", spelt.encode()))
    assert add(table, given) == 0


@given(st.integers(1, 25))
def test_a_pull_that_was_cut_short_is_mended_by_the_next(tmp_path_factory, lost):
    table = tmp_path_factory.mktemp("pull") / "answers.csv"
    rows = [row(sequence, source="a,b", end="") for sequence in (9, 10, 11)]
    add(table, *rows)
    whole = table.read_bytes()
    table.write_bytes(whole[:-lost])
    add(table, *rows)
    assert table.read_bytes() == whole


@pytest.mark.parametrize("content", [b"sample,SiO2\n1,2\n", b'PK\3\4\0\xff"\r"x'])
def test_another_file_is_not_overwritten_and_nothing_is_acknowledged(answered, tmp_path, content):
    (table := tmp_path / "mine.csv").write_bytes(content)
    with pytest.raises(InputError, match="not a table that `pull` wrote"):
        answered.pull(table)
    assert table.read_bytes() == content
    assert answered.status().unpulled == 10


def test_answers_are_acknowledged_only_once_they_are_on_storage(answered, tmp_path, monkeypatch):
    table, sync = tmp_path / "answers.csv", pulled_table.sync

    def failing_for_the_folder(path):
        if path.is_dir():
            raise OSError("the host's disk failed")
        sync(path)

    with monkeypatch.context() as patch:
        patch.setattr(pulled_table, "sync", failing_for_the_folder)
        with pytest.raises(OSError, match="disk failed"):
            answered.pull(table)
    assert answered.status().unpulled == 10
    assert answered.pull(table) == 0
    assert (len(rows_of(table)), answered.status().unpulled) == (10, 0)
    assert answered.pull(tmp_path / "other.csv") == 0
    assert answered.pull(tmp_path / "other.csv", again=True) == 10


@pytest.mark.parametrize("per_spot", [False, True])
@pytest.mark.parametrize("sequence", [11, 12])
def test_a_damaged_answer_is_counted_and_the_rest_are_pulled(
    answered, unseen, tmp_path, caplog, sequence, per_spot
):
    answered.pull(table := tmp_path / "answers.csv", per_spot=per_spot)
    answered.submit(replace(unseen.take(slice(2)), shot=None))
    answered.wait()
    answered.stop()
    where = f"id = (SELECT id FROM answers WHERE sequence = {sequence})"
    damage(answered, "entries", "entry", where, lambda text: text.replace(b'x":', b'y":'))
    with caplog.at_level(logging.WARNING, "libsadapt"):
        assert answered.pull(table, per_spot=per_spot) == 1
    assert "1 answers are damaged" in caplog.text
    assert answered.status().answers == 12


def test_the_log_is_bounded_and_drops_only_what_was_pulled(local, model, unseen, tmp_path):
    deploy(model, local, settings=replace(ON_ORDER, log_megabytes=0.04))
    deployment, table, pulls = Deployment(local), tmp_path / "answers.csv", 0
    deployment.submit(unseen)
    deployment.start()
    with pytest.raises(DeviceError, match="log is full"):
        deployment.wait()
    while deployment.status().inbox:
        deployment.pull(table)
        pulls += 1
        deployment.stop()
        # It may pass its bound by the 64 answers that are written together.
        stored = sum(len(json.dumps(entry)) for entry in deployment.entries(["answer"]))
        assert stored < 40_000 + 64 * 2000
        deployment.start()
    deployment.pull(table)
    assert pulls > 1
    assert [int(row["index"]) for row in rows_of(table)] == list(range(len(unseen)))
