"""The recent spectra stay on the device, within a bound, and come home."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import libsadapt
from libsadapt.client.session import Session
from libsadapt.deployment import Deployment, deploy
from libsadapt.errors import DeviceError, InputError
from libsadapt.simulation import Drift, Survey, simulate
from libsadapt.spectra import Spectra
from tests.deployment.conftest import GUARDED, rows_of


def started(local, model, **settings):
    deploy(model, local, settings=replace(GUARDED, **settings))
    deployment = Deployment(local)
    deployment.start()
    return deployment


def test_they_come_home_as_recorded_with_labels_and_origins(local, model, unseen, tmp_path):
    deployment, day = started(local, model), tmp_path / "day.npz"
    spectra = replace(unseen.take(slice(30)), site=["quarry"] * 30, saturated=np.arange(30) == 7)
    spectra = replace(spectra, shot=np.arange(30) % 5)
    deployment.submit(spectra)
    deployment.label(unseen.label[5], answers="6-10")
    deployment.label(unseen.label[99], unseen.take([99]))
    assert deployment.pull(tmp_path / "a.csv", spectra=day).spectra == {day: 31}
    home = libsadapt.read(day)
    np.testing.assert_array_equal(home.rows(), np.vstack([unseen.rows(99, 100), spectra.rows()]))
    np.testing.assert_array_equal(home.wavelength, unseen.wavelength)
    assert np.flatnonzero(home.label != "").tolist() == [0, 6, 7, 8, 9, 10]
    for field in ("sample", "site", "shot", "saturated"):
        assert getattr(home, field)[1:].tolist() == getattr(spectra, field).tolist()


def test_the_store_is_bounded_and_says_what_it_dropped(local, model, unseen, tmp_path):
    deployment, day = started(local, model, kept_megabytes=0.3), tmp_path / "day.npz"
    deployment.submit(unseen.take(slice(40)))
    deployment.label(unseen.label[0], answers=[1])
    deployment.pull(tmp_path / "a.csv", spectra=day)
    deployment.submit(unseen.take(slice(40, None)))
    status = deployment.wait()
    files = Path(deployment.folder).glob("state/spectra/*.shots")
    assert 200_000 < sum(file.stat().st_size for file in files) < 320_000
    assert 0 < status.dropped_spectra == 160 - status.kept_spectra
    with pytest.raises(DeviceError, match="spectra of answer 2 are not kept"):
        deployment.label(unseen.label[0], answers=[2])

    # The file keeps what the device has dropped, and gets nothing twice.
    assert deployment.pull(tmp_path / "a.csv", spectra=day).spectra[day] == 40 + status.kept_spectra
    assert deployment.status().dropped_spectra == 0
    assert (libsadapt.read(day).label != "").sum() == 1


def test_a_label_that_was_taken_back_leaves_the_file(local, model, unseen, tmp_path):
    deployment, day = started(local, model), tmp_path / "day.npz"
    deployment.label(unseen.label[0], unseen.take(slice(4)))
    deployment.submit(unseen.take(slice(2)))
    deployment.wait()
    deployment.pull(tmp_path / "a.csv", spectra=day)
    assert libsadapt.read(day).label.tolist() == [unseen.label[0]] * 4
    deployment.unlabel(deployment.labels()[0].id)
    deployment.pull(tmp_path / "a.csv", spectra=day)
    assert libsadapt.read(day).label.tolist() == [""] * 4


def test_a_pull_brings_only_what_is_new_and_what_was_said_since(
    local, model, unseen, tmp_path, monkeypatch
):
    deployment, day, table = started(local, model), tmp_path / "day.npz", tmp_path / "a.csv"
    spectra = replace(unseen.take(slice(15)), shot=np.arange(15) % 5)
    deployment.submit(spectra.take(slice(10)))
    deployment.label(unseen.label[10], spectra.take([10]))
    deployment.pull(table, spectra=day)
    written, sent, receive = day.stat(), [], Session.receive

    def counted(session):
        reply, data = receive(session)
        sent.extend(reply.get("shots", ()) if data else ())
        return reply, data

    monkeypatch.setattr(Session, "receive", counted)
    assert deployment.pull(table, spectra=day).spectra == {day: 11}
    assert (day.stat().st_mtime_ns, sent) == (written.st_mtime_ns, [])

    deployment.submit(spectra.take(slice(10, None)))
    deployment.label(unseen.label[0], answers=[1])
    deployment.amend([6], site="a far longer name", sample="S-2")
    deployment.pull(table, spectra=day)
    assert [shot["number"] for shot in sent] == [11, 12, 13, 14, 15]
    home = libsadapt.read(day)
    np.testing.assert_array_equal(home.rows(), spectra.rows())
    assert (home.shot.tolist(), np.flatnonzero(home.label).tolist()) == ([*range(5)] * 3, [0, 10])
    assert home.site.tolist() == [""] * 5 + ["a far longer name"] * 5 + [""] * 5
    assert home.sample.tolist() == [*spectra.sample[:5], *["S-2"] * 5, *spectra.sample[10:]]


def test_a_file_that_its_owner_saved_again_loses_nothing(local, model, unseen, tmp_path):
    deployment, day, table = started(local, model), tmp_path / "day.npz", tmp_path / "a.csv"
    deployment.submit(unseen.take(slice(3)))
    deployment.wait()
    deployment.pull(table, spectra=day)
    libsadapt.write_npz(replace(libsadapt.read(day), label=["mine", "", "too"]), day)
    deployment.submit(unseen.take([3]))
    deployment.wait()
    deployment.pull(table, spectra=day)
    assert libsadapt.read(day).label.tolist() == ["mine", "", "too", ""]

    np.savez(day, intensity=unseen.rows(), wavelength=unseen.wavelength, depth=np.arange(200))
    with pytest.raises(InputError, match=r"would not keep \(depth\)"):
        deployment.pull(table, spectra=day)


def test_a_second_axis_gets_a_file_of_its_own(local, model, unseen, tmp_path):
    deployment = started(local, model)
    moved = Spectra(unseen.rows(3, 5), unseen.wavelength + 0.1)
    deployment.submit(unseen.take(slice(3)), moved, unseen.take(slice(5, 6)))
    deployment.wait()
    for _ in range(2):
        written = deployment.pull(tmp_path / "a.csv", spectra=tmp_path / "day.npz").spectra
        assert {path.name: count for path, count in written.items()} == {
            "day.npz": 4,
            "day-2.npz": 2,
        }
    with pytest.raises(InputError, match=r"end the name in \.npz"):
        deployment.pull(tmp_path / "a.csv", spectra=tmp_path / "a.csv")


def test_a_damaged_spectrum_costs_only_itself(local, model, unseen, tmp_path, caplog):
    deployment = started(local, model)
    deployment.submit(unseen.take(slice(10)))
    deployment.wait()
    deployment.stop()
    [file] = Path(deployment.folder).glob("state/spectra/*.shots")
    content = bytearray(file.read_bytes())
    content[content.find(unseen.rows(4, 5).tobytes()) + 9] ^= 1
    file.write_bytes(content + b"torn")
    deployment.start()
    deployment.submit(unseen.take(slice(10, 12)))
    deployment.wait()
    deployment.pull(tmp_path / "a.csv", spectra=tmp_path / "day.npz")
    assert "1 spectra are damaged" in caplog.text
    expected = np.delete(unseen.rows(0, 12), 4, axis=0)
    np.testing.assert_array_equal(libsadapt.read(tmp_path / "day.npz").rows(), expected)


def test_the_shots_before_a_drift_correction_are_answered_again(local, model, site, tmp_path):
    dirty = Drift(shift=1.5, fouling=1.2, course="abrupt")
    spectra = simulate(site, Survey(spectra=600, shots=5, seed=2), dirty)
    deployment = started(local, model)
    deployment.submit(spectra)
    deployment.wait()
    table = tmp_path / "a.csv"
    assert deployment.pull(table) == 600
    assert deployment.pull(table, revised=True) > 16
    assert deployment.pull(table, revised=True) == 0
    rows = rows_of(table)
    newest = {int(row["replaces"]) - 1: row for row in rows[600:]}
    assert min(newest) == pytest.approx(120, abs=1)
    assert all(row["hash"] == rows[n]["hash"] and not row["sequence"] for n, row in newest.items())
    right = [
        np.mean([answers[n]["label"] == spectra.label[n] for n in newest])
        for answers in (rows, newest)
    ]
    assert right[1] > max(0.75, right[0])
    deployment.roll_back(0)
    deployment.pull(tmp_path / "undone.csv", revised=True)
    assert {row["generation"] for row in rows_of(tmp_path / "undone.csv")} == {"0"}
