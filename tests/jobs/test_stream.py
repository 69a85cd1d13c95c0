import json
import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import libsadapt
from libsadapt.devices.local import LocalProcess
from tests.running import read_csv


def test_each_chunk_is_answered_before_it_is_learned_from(model, unseen, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    result = libsadapt.stream(model, unseen, out=tmp_path, adapt="dann", chunk=66)
    table = read_csv(tmp_path / "predictions.csv")
    summary = json.loads((tmp_path / "summary.json").read_text())

    assert [int(row["generation"]) for row in table] == [row // 66 for row in range(200)]
    assert [decision["spectra"] for decision in summary["decisions"]] == [66, 132, 198, 200]
    assert [chunk["stop"] for chunk in summary["chunks"]] == [66, 132, 198, 200]
    assert (summary["generation"], summary["ustm"], summary["simulated"]) == (4, 100, True)
    assert summary["accuracy"] == np.mean([row["label"] for row in table] == unseen.label)
    assert min(summary["step_us"], summary["spectrum_us"], summary["peak_rss_mb"]) > 0

    frozen = libsadapt.predict(model, unseen)
    assert np.array_equal(result.frozen.confidence, frozen.confidence)
    assert not np.array_equal(result.answers.confidence, frozen.confidence)
    assert summary["frozen_accuracy"] == np.mean(frozen.label == unseen.label)
    error = frozen.content[:, 0] - unseen.composition[:, 0]
    assert summary["oxides"]["SiO2"]["frozen_rmse"] == pytest.approx(np.sqrt(np.mean(error**2)))
    files = {file.name for file in tmp_path.iterdir()}
    assert files == {"notes.txt", "predictions.csv", "summary.json", "report.html"}


def test_memory_does_not_grow_with_the_stream(model, unseen, tmp_path):
    def peak(count):
        spectra = unseen.take(np.arange(count) % len(unseen))
        tracemalloc.start()
        libsadapt.stream(model, spectra, out=tmp_path, adapt="none")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    # The first run also imports.
    peak(10)
    # One answer, as the runtime sends it, is 184 bytes.
    assert (peak(12_000) - peak(3000)) / 9000 < 80


def test_a_result_is_whole_across_batches_and_processes(model, unseen):
    spectra = unseen.take(np.arange(1300) % len(unseen))
    parts = spectra.take(slice(450)), spectra.take(slice(450, None))
    result = pickle.loads(pickle.dumps(libsadapt.stream(model, *parts, adapt="none", chunk=700)))
    expected = libsadapt.predict(model, spectra)
    assert np.array_equal(result.answers.content, expected.content)
    assert np.array_equal(result.true_label, spectra.label)
    right = expected.label == spectra.label
    assert [c.accuracy for c in result.summary.chunks] == [right[:700].mean(), right[700:].mean()]


def test_a_streams_labels_never_reach_the_device(model, unseen, monkeypatch):
    sent, write = [], LocalProcess.write
    monkeypatch.setattr(
        LocalProcess, "write", lambda s, *x: (sent.extend(map(bytes, x)), write(s, *x))
    )

    def traffic(spectra):
        sent.clear()
        return libsadapt.stream(model, spectra, chunk=100).summary, b"".join(sent)

    _, labelled = traffic(unseen)
    summary, bare = traffic(replace(unseen, label=None, sample=None, composition=None, oxides=()))
    assert bare == labelled != b""
    assert (summary.accuracy, summary.frozen_accuracy, summary.oxides) == (None, None, {})


def test_strangers_are_not_scored_and_without_adaptation_no_step_runs(model, unseen):
    known = np.arange(len(unseen)) >= 50
    spectra = replace(unseen, label=np.where(known, unseen.label, "stranger"))
    result = libsadapt.stream(model, spectra, adapt="none", chunk=50)
    summary = result.summary
    assert summary.accuracy == np.mean((result.answers.label == unseen.label)[known])
    assert (summary.chunks[0].accuracy, summary.step_us, summary.generation) == (None, None, 0)


def test_a_class_is_scored_in_any_letter_case(model, unseen):
    result = libsadapt.stream(
        model, replace(unseen, label=np.char.upper(unseen.label)), adapt="none"
    )
    assert result.summary.accuracy == np.mean(result.answers.label == unseen.label)


def test_a_stream_of_nothing_but_bad_shots_is_reported(model, unseen, tmp_path):
    spectra = replace(unseen.take(slice(3)), intensity=unseen.rows(0, 3) * np.nan)
    for adapt in ("dann", "guarded"):
        summary = libsadapt.stream(model, spectra, out=tmp_path, adapt=adapt).summary
        assert (summary.statuses, summary.generation) == ({"non-finite": 3}, 0)


def test_measured_metals_of_other_days(andor_model, shared):
    later = shared / "data/andor_metals/later.npz"
    assert libsadapt.stream(andor_model, later, adapt="none").summary.accuracy >= 32 / 35
    result = libsadapt.stream(andor_model, later, adapt="dann", chunk=20)
    assert np.unique(result.answers.generation).tolist() == [0, 1, 2, 3]
    assert result.summary.generation == 4
