import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import libsadapt
from libsadapt.cli import evaluate as _  # noqa: F401
from libsadapt.cli.app import app
from libsadapt.errors import InputError
from libsadapt.jobs.evaluate import evaluate
from libsadapt.reading import write_npz
from tests.browser import printed_whole
from tests.precision import assert_within

HOSTILE = "=[/b]<img src=x onerror=alert(1)>"


def test_the_command_cross_validates_by_sample(unseen, tmp_path, tab):
    write_npz(replace(unseen, oxides=(HOSTILE, *unseen.oxides[1:])), tmp_path / "rocks.npz")
    out = tmp_path / "scores"
    arguments = [str(tmp_path / "rocks.npz"), "--out", str(out), "--folds", "2", "--level", "0.9"]
    result = CliRunner().invoke(app, ["evaluate", *arguments])
    assert result.exit_code == 0, result.output
    assert "200 simulated spectra of 40 samples, in 2 folds by sample" in result.output

    rows = list(csv.DictReader((out / "predictions.csv").read_text().splitlines()))
    assert len({(row["sample"], row["fold"]) for row in rows}) == 40
    assert f"'{HOSTILE}" in rows[0]
    true, content, low, high = (
        np.array([float(row["MgO" + end]) for row in rows])
        for end in ("_true", "", "_low", "_high")
    )
    score = json.loads((out / "summary.json").read_text())["model"]["oxides"]["MgO"]
    assert score["rmse"] == pytest.approx(np.sqrt(np.square(content - true).mean()), rel=1e-3)
    summary = json.loads((out / "summary.json").read_text())
    for method, column in (("model", "label"), ("baseline", "label_lda")):
        right = np.mean([row[column] == row["label_true"] for row in rows])
        assert summary[method]["accuracy"] == pytest.approx(right)
        assert right > 0.6
    assert score["coverage"] == pytest.approx(((low <= true) & (true <= high)).mean())

    tab.goto((out / "report.html").as_uri())
    text = tab.inner_text("body")
    for words in (
        HOSTILE,
        "Confusion: PCA + LDA",
        "Predicted against true",
        "Bootstrap",
        "Its predicted contents",
    ):
        assert words in text
    assert "The worst samples for contents" in printed_whole(tab)
    assert tab.locator("th", has_text="RMSE").count() == 1


def test_whole_sites_are_left_out(unseen):
    spectra = unseen.take(np.isin(unseen.sample, np.unique(unseen.sample)[:16]))
    sample = np.unique(spectra.sample, return_inverse=True)[1]
    site = np.array([*"abcd"])[sample % 4]
    # One shot of a sample of site a was taken at b.
    site[np.flatnonzero(sample == 0)[0]] = "b"
    evaluation = evaluate(
        replace(spectra, site=site), group_by="site", folds=3, replicas=20, classes=False
    )
    folds = {name: set(evaluation.fold[0, site[evaluation.row] == name]) for name in "abcd"}
    assert sorted(map(tuple, (folds["a"] | folds["b"], folds["c"], folds["d"]))) == [
        (0,),
        (1,),
        (2,),
    ]
    assert evaluation.design.endswith("in 3 folds by site")
    with pytest.raises(InputError, match="it has 3; give --folds 3"):
        evaluate(replace(spectra, site=site), group_by="site")


def test_a_held_out_set_is_scored_as_train_and_predict_would(model, twin, training, unseen):
    evaluation = evaluate(training, test=unseen)
    answers = libsadapt.predict(model, unseen)
    tolerances = twin.tolerances(unseen.rows())
    assert_within(answers.content, evaluation.estimates["model"].content[0], tolerances["content"])
    assert_within(answers.high, evaluation.estimates["model"].high[0], tolerances["high"])
    np.testing.assert_array_equal(evaluation.truth, unseen.composition)
    named = evaluation.namings["model"]
    np.testing.assert_array_equal(named.label[0], answers.label)
    np.testing.assert_array_equal(named.warning[0], answers.warning)
    np.testing.assert_allclose(named.confidence[0], answers.confidence, atol=1e-4)


def test_a_tested_sample_is_never_trained_on(unseen, caplog):
    tested = np.isin(unseen.sample, np.unique(unseen.sample)[:10])
    overlapping = evaluate(unseen, test=unseen.take(tested), replicas=20, classes=False)
    apart = evaluate(unseen.take(~tested), test=unseen.take(tested), replicas=20, classes=False)
    np.testing.assert_allclose(
        *(each.estimates["model"].content for each in (overlapping, apart)), atol=1e-3
    )
    assert "10 samples are in the test set too" in caplog.text


def test_sets_that_cannot_be_scored_are_refused(model, unseen, tmp_path):
    labelled = replace(unseen, composition=None, oxides=())
    three = unseen.take(np.isin(unseen.sample, np.unique(unseen.sample)[:3]))
    for spectra, settings, message in (
        (labelled, {"classes": False}, "has no compositions"),
        (replace(labelled, label=None), {}, "neither labels nor compositions"),
        (replace(labelled, label=unseen.sample), {}, "too few samples of each class"),
        (labelled, {"group_by": "label"}, "no class that a model could name"),
        (unseen, {"models": [model], "folds": 3}, "--folds cannot be chosen"),
        (unseen, {"models": [model, model]}, "given twice"),
        (replace(labelled, label=unseen.sample), {"models": model}, "no spectrum has a label"),
        (three, {}, "has 3 samples"),
        (three, {"test": three}, "every sample"),
        (unseen, {"group_by": "site"}, "has a site to group by"),
        (unseen, {"group_by": "site", "test": three}, "give only one"),
        (unseen, {"folds": 1}, "2 or more folds"),
    ):
        with pytest.raises(InputError, match=message):
            evaluate(spectra, out=tmp_path / "scores", **settings)
    assert not list(tmp_path.iterdir())


def test_on_measured_rocks_the_default_beats_pls(shared):
    rocks = libsadapt.read(shared / "data/csa_planetary/csa_planetary.npz")
    evaluation = evaluate(rocks.take(np.isfinite(rocks.composition).all(axis=1)), classes=False)
    for figure, most in (("relative_rmse", 0.85), ("relative_width", 0.9)):
        assert evaluation.mean("model", figure) < most * evaluation.mean("baseline", figure)
    assert 0.93 <= evaluation.mean("model", "coverage") <= 0.99
