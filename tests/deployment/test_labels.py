"""Labels are entries in the log: they can be listed, replaced and taken back."""

import logging
from dataclasses import replace

import pytest

from libsadapt.deployment import Deployment, deploy
from libsadapt.deployment.labels import sequence_ranges
from libsadapt.errors import DeviceError, InputError
from libsadapt.simulation import Drift, Survey, simulate
from tests.deployment.conftest import GUARDED, rows_of

DIRTY = Drift(shift=0.8, stretch=0.3, fouling=1.2, course="abrupt")


@pytest.fixture
def guarded(local, model):
    deploy(model, local, settings=GUARDED)
    deployment = Deployment(local)
    deployment.start()
    return deployment


@pytest.fixture(scope="module")
def rock(site):
    """40 shots at one rock, as lone spectra."""
    spectra = simulate(site, Survey(spectra=40, shots=40, bursts=True, seed=7))
    return replace(spectra, intensity=spectra.rows(), shot=None)


@pytest.fixture(scope="module")
def wrong(rock, training):
    return str(min(set(training.label) - set(rock.label)))


def answered(deployment, spectra, folder):
    deployment.submit(spectra)
    deployment.wait()
    deployment.pull(folder / "answers.csv")
    return rows_of(folder / "answers.csv")[-len(spectra) :]


def said(rows):
    return [(row["label"], row["confidence"]) for row in rows]


def test_a_wrong_label_is_told_of_taken_and_can_be_taken_back(
    guarded, rock, wrong, tmp_path, caplog
):
    guarded.hold()
    before = answered(guarded, rock, tmp_path)
    with caplog.at_level(logging.WARNING, "libsadapt"):
        assert guarded.label(wrong, answers="1-30") == 30
    [label] = guarded.labels()
    assert (label.label, label.shots, label.answers, label.learnt) == (wrong, 30, "1-30", False)
    assert f"libsadapt unlabel {label.id}" in caplog.text
    misled = guarded.retrain()
    assert misled.accepted
    assert said(answered(guarded, rock, tmp_path)) != said(before)

    guarded.stop()
    assert guarded.unlabel(label.id) > misled.generation
    guarded.start()
    assert said(answered(guarded, rock, tmp_path)) == said(before)

    # The generation that learnt it does not bring it back.
    assert guarded.roll_back(misled.generation).generation > misled.generation + 1
    assert said(answered(guarded, rock, tmp_path)) == said(before)
    assert [entry["kind"] for entry in guarded.entries(["label", "retraction", "rollback"])] == [
        *("label", "retraction", "rollback")
    ]


def test_a_newer_label_takes_over_the_same_shots_whatever_they_are_called(
    guarded, rock, wrong, tmp_path
):
    answered(guarded, rock, tmp_path)
    guarded.label(wrong, answers=range(1, 21))
    guarded.label(rock.label[0], replace(rock.take(slice(15, 25)), source=None, name="renamed"))
    assert [(each.label, each.shots) for each in guarded.labels()] == [
        (wrong, 15),
        (rock.label[0], 10),
    ]
    guarded.label(rock.label[0], rock.take(slice(15)))
    assert [each.shots for each in guarded.labels()] == [10, 15]
    guarded.pull(tmp_path / "all.csv", again=True)
    given = [row["given_label"] for row in rows_of(tmp_path / "all.csv")]
    assert given == [rock.label[0]] * 25 + [""] * 15


def test_a_rollback_takes_back_the_labels_that_came_after(guarded, rock, wrong):
    guarded.label(wrong, rock.take(slice(10)))
    assert [label.shots for label in guarded.roll_back(0).labels] == [10]
    guarded.label(wrong, rock.take(slice(20)))
    generation = guarded.retrain().generation
    guarded.label(wrong, rock.take(slice(20, 25)))
    assert [label.shots for label in guarded.roll_back(generation).labels] == [5]
    assert [(label.shots, label.learnt) for label in guarded.labels()] == [(20, True)]


def test_unlabel_keeps_the_other_labels_and_the_drift_correction(guarded, site, rock, wrong):
    dirty = simulate(site, Survey(spectra=400, shots=5, seed=2), DIRTY).take(slice(200, None))
    guarded.submit(dirty)
    guarded.label(wrong, dirty.take(dirty.label != wrong).take(slice(10)))
    guarded.label(wrong, dirty.take(dirty.label == wrong).take(slice(10)))
    drift = guarded.retrain().drift
    first, second = guarded.labels()
    guarded.unlabel(first.id)
    assert guarded.labels() == (second,)
    assert guarded.status().drift == drift != ""


def test_without_guarded_the_other_labels_wait_to_be_learnt_again(
    guarded, local, model, rock, wrong
):
    guarded.label(wrong, rock.take(slice(20)))
    guarded.label(wrong, rock.take(slice(20, 30)))
    generation = guarded.retrain().generation
    deploy(model, local, settings=replace(GUARDED, adapt="none"))
    assert guarded.unlabel(guarded.labels()[0].id) == generation + 1
    assert [label.learnt for label in guarded.labels()] == [False]


def test_a_label_is_read_by_the_transfer_of_its_time(guarded, site):
    """Under the wrong transfer, the model would contradict these true labels."""
    far = replace(DIRTY, shift=3.0)
    spectra = simulate(site, Survey(spectra=600, shots=5, seed=2), far)
    guarded.submit(spectra)
    assert guarded.wait().drift
    for name in set(spectra.label):
        for start in (0, 290, 540):
            rows = [start + n + 1 for n in range(60) if spectra.label[start + n] == name]
            if rows:
                guarded.label(name, answers=rows)
    entries = list(guarded.entries(["label"]))
    contradicted = sum(entry.get("contradicted", {}).get("shots", 0) for entry in entries)
    assert contradicted < 0.1 * sum(entry["shots"] for entry in entries)


def test_what_cannot_be_labelled_is_named(guarded, rock, tmp_path):
    answered(guarded, rock.take(slice(3)), tmp_path)
    with pytest.raises(DeviceError, match="no answer 9; the newest is 3"):
        guarded.label(rock.label[0], answers="2-9")
    with pytest.raises(DeviceError, match="no label in force has the id 2"):
        guarded.unlabel(2)
    with pytest.raises(InputError, match="either by their files or"):
        guarded.label(rock.label[0])
    assert guarded.labels() == ()


@pytest.mark.parametrize("text", ["", "0", "5-3", "1-", "a", "1;2", "-4"])
def test_a_range_that_is_none_is_refused(text):
    with pytest.raises(InputError, match="120-127"):
        sequence_ranges(text)


def test_ranges_are_read_as_people_type_them():
    assert sequence_ranges(" 3 – 5, 9") == sequence_ranges([9, 4, 3, 5, 4]) == [[3, 5], [9, 9]]
