"""A deployment answers as `stream` does, however the spectra reach it and however often it dies."""

import os
import random
import signal
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import libsadapt
from libsadapt.deployment import Deployment, deploy
from libsadapt.simulation import Drift, Survey, simulate
from tests.deployment.conftest import GUARDED, clear, rows_of

DIRTY = Drift(shift=0.8, stretch=0.3, fouling=1.2, course="abrupt")
PACES = ("backlog", "one file", "small files", "stops", "kills")


@pytest.fixture(scope="module")
def drifting(site):
    spectra = simulate(site, Survey(spectra=600, shots=5, seed=2), DIRTY)
    return replace(spectra, intensity=spectra.rows(), shot=np.arange(600) % 5)


def feed(deployment, chunk, pace, draw):
    """Get one chunk answered, in pieces that end where spots do."""
    starts = np.arange(len(chunk)) if chunk.shot is None else np.flatnonzero(chunk.shot <= 0)
    pieces = 1 if pace == "one file" else min(len(starts), 24 if pace == "small files" else 4)
    borders = [0, *sorted(draw.sample(starts[1:].tolist(), pieces - 1)), len(chunk)]
    if pace == "backlog":
        deployment.stop()
    for start, stop in pairwise(borders):
        deployment.submit(chunk.take(slice(start, stop)))
        if pace == "kills":
            os.kill(deployment.status().pid, signal.SIGKILL)
        if pace in ("stops", "kills"):
            deployment.stop()
            deployment.start()
    deployment.start()


def compare(shell, model, spectra, chunk, paces, folder, seed=0, shots_in_answer=1):
    """Returns the rows, once they have been found equal."""
    spectra = replace(spectra, source=None, index=np.arange(len(spectra)))
    libsadapt.stream(model, spectra, chunk=chunk, out=folder / "stream", device=shell.name)
    expected = rows_of(folder / "stream/predictions.csv")
    deploy(model, shell, settings=GUARDED)
    deployment, draw, size = Deployment(shell), random.Random(seed), chunk * shots_in_answer
    deployment.start()
    for start in range(0, len(spectra), size):
        feed(deployment, spectra.take(slice(start, start + size)), draw.choice(paces), draw)
        deployment.retrain()
    deployment.pull(folder / "pulled.csv")
    pulled = rows_of(folder / "pulled.csv")
    assert len(pulled) == len(expected)
    for row, wanted in zip(pulled, expected, strict=True):
        assert {name: row[name] for name in wanted} == wanted
    return pulled


@pytest.mark.parametrize("pace", PACES)
def test_at_any_pace(local, model, drifting, pace, tmp_path):
    rows = compare(local, model, drifting, 250, [pace], tmp_path)
    # It corrected the drift within a chunk, and did not wait for the order.
    assert len({row["generation"] for row in rows[:250]}) > 1


@pytest.mark.parametrize("seed", range(2))
def test_with_paces_and_chunks_drawn_at_random(local, model, drifting, seed, tmp_path):
    chunk = 5 * random.Random(seed).randint(12, 50)
    compare(local, model, drifting, chunk, PACES, tmp_path, seed)


def test_one_shot_a_file(local, model, drifting, tmp_path):
    lone = replace(drifting, shot=None).take(slice(280, 424))
    compare(local, model, lone, 24, ["small files"], tmp_path)


def test_a_per_spot_model_adapts_on_its_shots(local, per_spot_model, drifting, tmp_path):
    rows = compare(local, per_spot_model, drifting, 200, ["kills"], tmp_path, shots_in_answer=5)
    assert rows[-1]["generation"] != "0"
    assert {row["shots"] for row in rows} == {"5"}


def test_measured_metals(local, andor_model, shared, tmp_path):
    spectra = libsadapt.read(shared / "data/andor_metals/later.npz")
    compare(local, andor_model, replace(spectra, shot=None), 20, PACES, tmp_path)


def test_measured_alloys_that_drift(local, chemicam_model, shared, tmp_path):
    spectra = libsadapt.read(shared / "data/chemicam/alloys_later.npz").take(slice(1600))
    compare(local, chemicam_model, replace(spectra, shot=None), 200, PACES, tmp_path)


@pytest.mark.xdist_group("emulator")
def test_on_the_emulator(phone, model, drifting, tmp_path):
    try:
        compare(phone, model, drifting.take(slice(290, 400)), 110, ["backlog"], tmp_path)
    finally:
        clear(phone)


def test_a_rollback_clears_the_evidence_and_stays_in_force(local, model, drifting):
    deploy(model, local, settings=GUARDED)
    deployment = Deployment(local)
    deployment.submit(drifting.take(slice(300, 500)))
    deployment.start()
    assert deployment.wait().generation > 0
    deployment.roll_back(0)
    deployment.stop()
    deployment.submit(drifting.take(slice(500, 505)))
    deployment.start()
    assert not deployment.retrain().accepted
    assert deployment.status().generation == 0
