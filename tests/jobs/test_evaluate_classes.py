"""`evaluate` on labels alone, and on finished models."""

import csv
import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import libsadapt
from libsadapt.cli import evaluate as _  # noqa: F401
from libsadapt.cli.app import app
from libsadapt.evaluation.folds import cross_folds
from libsadapt.reading import read, write_npz
from libsadapt.spectra.correction import DriftCorrection
from libsadapt.training.training_set import gather
from tests.browser import printed_whole

HOSTILE = "=[/b]<img src=x onerror=alert(1)>"


def run(*arguments):
    result = CliRunner().invoke(app, ["evaluate", *map(str, arguments)])
    assert result.exit_code == 0, result.output
    out = arguments[-1]
    rows = list(csv.DictReader((out / "predictions.csv").read_text().splitlines()))
    return result.output, json.loads((out / "summary.json").read_text()), rows


def labels_alone(spectra, **changes):
    return replace(spectra, composition=None, oxides=(), **changes)


@pytest.fixture(scope="module")
def narrow_model(made_once, training):
    """It knows two of the four rocks, spelled in capitals, and no contents."""
    spectra = training.take(np.isin(training.label, np.unique(training.label)[:2]))
    spectra = labels_alone(spectra, label=np.char.upper(spectra.label))
    return made_once("two_rocks", lambda path: libsadapt.train(spectra, out=path))


def test_spots_with_labels_alone_and_a_slip_in_one(training, tmp_path, tab):
    spectra = training.take(np.argsort(training.sample, kind="stable"))
    label, counts = spectra.label.astype(object), spectra.rows()
    slip = spectra.sample[0]
    label[:10], label[10:20] = next(x for x in label if x != label[0]), HOSTILE
    counts[25] = 0
    spots = labels_alone(spectra, intensity=counts, label=label, shot=np.arange(600) % 5)
    write_npz(spots, tmp_path / "rocks.npz")
    said, summary, rows = run(tmp_path / "rocks.npz", "--per-spot", "--folds", 2, "--out", tmp_path)
    assert "120 simulated spots of 60 samples, in 2 folds by sample" in said

    model, known = summary["model"], [row for row in rows if HOSTILE not in row["label_true"]]
    right = np.array([row["label"] == row["label_true"] for row in known])
    unwarned = np.array([row["warning"] == "" for row in known])
    assert model["accuracy_low"] < model["accuracy"] == right.mean() < model["accuracy_high"]
    assert model["accuracy"] > 0.85 < summary["baseline"]["accuracy"]
    assert model["unwarned_share"] == unwarned.mean()
    assert model["unwarned_wrong"] == np.sum(unwarned & ~right)
    assert (model["answers"], model["untrained"]) == (118, 2)
    for name, recall in model["recall"].items():
        named = Counter(row["label"] for row in known if row["label_true"] == name)
        assert (model["confusion"][name], recall) == (named, named[name] / named.total())
    worst = {one["sample"]: one for one in model["worst_samples"]}[slip]
    assert (worst["label"], worst["answers"], worst["wrong"]) == (label[0], 2, 2)

    tab.goto((tmp_path / "report.html").as_uri())
    text = printed_whole(tab)
    assert all(words in text for words in (slip, "Confusion: Model", "Recall, the weakest first"))
    assert "Contents" not in text
    assert HOSTILE in tab.text_content(".matrix")


def test_no_shot_of_a_held_out_sample_or_site_is_trained_on(unseen):
    """Neither a bad shot, nor one without a label, such as a device's own."""
    counts, unlabelled = unseen.rows().copy(), np.arange(len(unseen)) % 3 == 0
    counts[::7] = 0
    site = np.unique(unseen.sample, return_inverse=True)[1] % 4
    spectra = labels_alone(unseen, intensity=counts, site=site)
    spectra = replace(spectra, label=np.where(unlabelled, "", spectra.label))
    data = gather(spectra, libsadapt.Preparation())
    for by in ("sample", "site"):
        plan = cross_folds(spectra, data, True, 2, 1, by, 0)
        assert not unlabelled[data.origin[plan.compared]].any()
        held = getattr(spectra, by)[data.origin[plan.fold[0] == 0]]
        trained = getattr(plan.training_spectra(0, 0), by)
        assert len(trained) == np.sum(~np.isin(getattr(spectra, by), held))
        assert not np.isin(trained, held).any()


def test_pulled_spectra_are_scored_as_recorded_and_never_on_a_devices_answers(model, unseen):
    spectra = unseen.take(np.argsort(unseen.sample, kind="stable"))
    axis, known = tuple(spectra.wavelength), np.arange(100) < 50
    shifted = DriftCorrection(axis, (0.5,) * len(axis), (), (), (), (), 0.0, ())
    plain = spectra.take(slice(100, 150))
    day = spectra.take(slice(100, None))
    day = replace(
        day,
        label=np.where(known, day.label, ""),
        composition=np.where(known[:, None], day.composition, np.nan),
        answer=day.label,
        warning=[""] * 100,
        correction=["a"] * 100,
        corrections={"a": shifted},
    )
    finished = libsadapt.evaluate(day, models=model)
    assert finished.row.tolist() == list(range(50))
    assert "50 of the spectra were shot while a device was correcting drift" in finished.notes[-1]
    pulled, recorded = (
        libsadapt.evaluate(spectra.take(slice(100)), test=test, classes=False, replicas=20)
        for test in (day, plain)
    )
    np.testing.assert_allclose(
        pulled.estimates["model"].content, recorded.estimates["model"].content, atol=1e-3
    )


def test_two_models_are_scored_as_predict_answers(model, narrow_model, unseen, tmp_path, tab):
    counts = unseen.rows().copy()
    counts[:3] = 0
    write_npz(replace(unseen, intensity=counts), tmp_path / "new.npz")
    models = "--model", narrow_model, "--model", model
    said, summary, rows = run(tmp_path / "new.npz", *models, "--out", tmp_path)
    old, new = summary["models"]
    answers, truth = libsadapt.predict(model, unseen.take(slice(3, None))), unseen.label[3:]
    assert [row["warning"] for row in rows if row["model"] == "model"] == answers.warning.tolist()
    assert new["accuracy"] == np.mean(answers.label == truth)
    errors = answers.content[:, 0] - unseen.composition[3:, 0]
    assert new["oxides"]["SiO2"]["rmse"] == pytest.approx(np.square(errors).mean() ** 0.5)
    assert sorted(recall > 0.8 for recall in old["recall"].values()) == [False] * 2 + [True] * 2
    assert "oxides" not in old
    (difference,) = summary["differences"]
    assert difference["change"] == pytest.approx(new["accuracy"] - old["accuracy"])
    assert "Classes: model is better." in said
    assert "3 bad shots are left out" in said
    tab.goto((tmp_path / "report.html").as_uri())
    assert "Confusion: two_rocks" in printed_whole(tab)


def test_a_copy_is_no_better(model, unseen, tmp_path):
    (tmp_path / "b").mkdir()
    for file in libsadapt.Bundle.open(model).files:
        (tmp_path / "b" / file.name).write_bytes(file.read_bytes())
    found = libsadapt.evaluate(unseen, models=[model, tmp_path / "b"]).differences
    assert [(one.change, one.verdict) for one in found] == [(0, "unclear")] * (1 + 8)


@pytest.mark.parametrize("per_spot", [False, True])
def test_training_spectra_are_known_without_their_names(model, training, unseen, per_spot):
    def nameless(spectra):
        spectra = spectra.take(np.argsort(spectra.sample, kind="stable")[:50])
        return labels_alone(spectra, sample=None, shot=np.arange(50) % 5)

    settings = {"models": model, "preparation": libsadapt.Preparation(per_spot=per_spot)}
    mixed = libsadapt.evaluate(read(nameless(training), nameless(unseen)), **settings)
    assert mixed.row.tolist() == list(range(50, 100, 5 if per_spot else 1))
    assert "10 samples are left out" in mixed.notes[0]
    assert "These are training spectra" in libsadapt.evaluate(training, **settings).notes[0]
