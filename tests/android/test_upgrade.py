"""What the apps of earlier releases stored opens whole. `write_v*_home.py` made the fixtures."""

import json
import shutil
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest

import libsadapt
from tests.android.workstation import read_table
from tests.upgrade.tables import allowance

HERE = Path(__file__).parent


@pytest.fixture
def launch_on(launch, tmp_path):
    """Lays out old storage, and gives what starts today's app on it, around an old model."""

    def laid_out(home, model="v1/model"):
        shutil.unpack_archive(HERE / home, tmp_path)
        with zipfile.ZipFile(tmp_path / "assets.zip", "w") as assets:
            for file in (HERE.parent / "upgrade" / model).iterdir():
                assets.write(file, f"assets/model/{file.name}")
        return lambda: launch(apk=tmp_path / "assets.zip")

    return laid_out


@pytest.fixture
def launch_updated(launch_on):
    return launch_on("v1_home.zip")


def kept_rows(home):
    files = sorted(home.glob("spectra/*.libs"), key=lambda path: int(path.stem))
    rows = [np.frombuffer(file.read_bytes(), "<f4", offset=24 + 8 * 256) for file in files]
    return np.concatenate(rows).reshape(-1, 256)


def assert_whole(app, folder, rows):
    app.export(folder, "shots")
    old, new = read_table(folder / "export.csv"), read_table(folder / "libs-shots.csv")
    for was, now in zip(old, new, strict=True):
        label = was.pop("true_label")
        assert now["note"] == (label and f"Labelled {label} before the update")
        for column, cell in was.items():
            assert cell == now[column] or float(cell) == pytest.approx(float(now[column]), 1e-5)
    said = json.loads((folder / "said.json").read_text())
    for was, now in zip(said["decisions"], app.decisions(), strict=True):
        assert now.items() >= was.items()
    app.export(folder, "spectra")
    np.testing.assert_array_equal(libsadapt.read(folder / "libs-spectra.npz").rows(), rows)
    assert not list(folder.glob("home/history.*"))


def test_the_history_labels_and_spectra_open_whole(launch_updated, tmp_path):
    rows = kept_rows(tmp_path / "home")
    app = launch_updated()
    assert_whole(app, tmp_path, rows)
    assert not (tmp_path / "home/spectra").exists()
    spots = app.spots()
    assert [spot.get("shots", 1) for spot in spots] == [10] * 13 + [1] * 5
    assert not spots[0]["has_spectra"]
    assert app.trace(spots[12])
    assert app.ask("state")["status"]["held"]

    app = launch_updated()
    app.choose("folder", tmp_path / "instrument")
    app.catch_up()
    app.choose("files", tmp_path / "next.libs")
    said = json.loads((tmp_path / "said.json").read_text())["next"]
    for was, now in zip(said, app.spots()[len(spots) :], strict=True):
        assert (now["label"], now["generation"]) == (was["label"], was["generation"])
        assert now["novelty"] == pytest.approx(was["novelty"], abs=allowance("novelty", {}))

    (label,) = app.ask("labels")["labels"]
    assert spots[12]["notes"] == [f"Labelled {label['label']} before the update"]
    assert label["shots"] == 10
    app.ask("unlabel", ids=[label["id"]])
    assert app.ask("label", answers=[spots[11]["answers"]], label=spots[11]["label"])["used"] == 10
    assert len(app.ask("labels")["labels"]) == 1


def test_the_move_may_be_killed(launch_updated, tmp_path):
    home = tmp_path / "home"
    rows, files = kept_rows(home), len(list(home.glob("spectra/*")))
    moments = (
        lambda: not (home / "history.log").exists(),
        lambda: (home / "taken.txt").exists(),
        lambda: len(list(home.glob("spectra/*"))) < files,
        lambda: len(list(home.glob("spectra/*"))) < files // 2,
    )
    interrupted = 0
    for has_come in moments:
        app, deadline = launch_updated(), time.monotonic() + 60
        app.send("page", 1, '{"op": "state"}')
        while not has_come():
            assert time.monotonic() < deadline
            time.sleep(0.001)
        app.kill()
        interrupted += (home / "history.moving").exists()
    assert interrupted > 0
    assert_whole(launch_updated(), tmp_path, rows)


def test_damage_costs_only_the_damaged_part(launch_updated, tmp_path):
    history = tmp_path / "home/history.log"
    lines = history.read_bytes().splitlines(keepends=True)
    answers = [i for i, line in enumerate(lines) if line[9:].startswith(b"answer")]
    lines[answers[124]] = lines[answers[124]].replace(b"libs", b"li\xffs")
    # An answer that no commit follows was left by a crash, and its file was answered again.
    history.write_bytes(b"".join([*lines, lines[answers[0]], lines[answers[1]][:50]]))
    max(tmp_path.glob("home/spectra/*.libs"), key=lambda path: int(path.stem)).write_text("damaged")
    app = launch_updated()
    old = [(row["source"], int(row["index"])) for row in read_table(tmp_path / "export.csv")]
    assert [(row["source"], row["index"]) for row in app.answers()] == old[:124] + old[125:]


def test_the_second_releases_history_labels_and_notes_open_whole(launch_on, tmp_path):
    app = launch_on("v2_home.zip")()
    said = json.loads((tmp_path / "said.json").read_text())
    for was, now in zip(said["spots"], app.spots(), strict=True):
        # That only told the old log which lines belong together.
        was.pop("continued", None)
        assert {name: now.get(name) for name in was} == was
    assert app.decisions() == said["decisions"]
    assert app.ask("labels")["labels"] == said["labels"]
    state = app.ask("state")
    assert (state["site"], state["status"]["held"]) == ("Steinbruch Süd", True)

    app.export(tmp_path, "shots")
    old, new = read_table(tmp_path / "export.csv"), read_table(tmp_path / "libs-shots.csv")
    for was, now in zip(old, new, strict=True):
        assert now.items() >= was.items()
    app.export(tmp_path, "spectra")
    was, now = (libsadapt.read(tmp_path / name) for name in ("export.npz", "libs-spectra.npz"))
    np.testing.assert_array_equal(now.rows(), was.rows())
    np.testing.assert_array_equal(now.label, was.label)

    app.choose("folder", tmp_path / "instrument")
    app.catch_up()
    app.choose("files", tmp_path / "next.libs")
    for was, now in zip(said["next"], app.spots()[len(said["spots"]) :], strict=True):
        assert all(now[name] == was[name] for name in ("sequence", "label", "generation", "site"))
        assert now["novelty"] == pytest.approx(was["novelty"], abs=allowance("novelty", {}))


@pytest.mark.parametrize("home", ["v1_home.zip", "v2_home.zip"])
def test_an_update_may_bring_another_model(launch_on, tmp_path, home):
    app = launch_on(home, "v2/model")()
    old = [(row["source"], int(row["index"])) for row in read_table(tmp_path / "export.csv")]
    assert [(row["source"], row["index"]) for row in app.answers()] == old
    assert app.ask("state")["status"]["held"]
