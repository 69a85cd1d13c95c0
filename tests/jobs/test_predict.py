import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

import libsadapt
from libsadapt import Bundle, Preparation, Spectra
from libsadapt.bundle.part import Part
from libsadapt.bundle.writing import write_bundle
from libsadapt.errors import InputError
from libsadapt.lowering.classifier import lower_classifier
from libsadapt.lowering.front_end import lower_front_end
from libsadapt.reading import write_npz
from libsadapt.training.classifier.fitting import fit_classifier
from libsadapt.training.training_set import gather
from tests.precision import assert_within, tolerance_of
from tests.reading import files
from tests.running import read_csv


@pytest.fixture(scope="module")
def answers(model, unseen):
    return libsadapt.predict(model, unseen)


@pytest.fixture(scope="module")
def content_tolerance(twin, unseen):
    return twin.tolerances(unseen.rows())["content"]


def with_settings(model, path, classes=None, **preparation):
    bundle = Bundle.open(model)
    sections = {name: value for name, value in bundle.manifest.items() if name != "files"}
    sections["front_end"]["preparation"] |= preparation
    sections["classifier"]["classes"] = classes or bundle.classes
    contents = {name: (model / name).read_bytes() for name in bundle.manifest["files"]}
    return write_bundle(path, sections, {"copied": Part({}, contents)})


@pytest.mark.parametrize("narrow", [False, True])
def test_the_runtime_classifies_as_pytorch_does(training, unseen, tmp_path, narrow):
    data = gather(training.take(slice(200)), Preparation(max_bins=400, baseline=101))
    fitted, front_end = fit_classifier(data, "field", 0), data.front_end
    parts = {"front_end": lower_front_end(front_end)}
    parts["classifier"] = lower_classifier(fitted, torch.from_numpy(data.prepared()), narrow=narrow)
    assert ("encoder_exact.f32" in parts["classifier"].files) != narrow
    bundle = write_bundle(tmp_path, {}, parts)
    answers = libsadapt.predict(bundle, unseen)

    @torch.no_grad()
    def probabilities(prepared):
        return fitted.network.eval()(fitted.encoder(torch.from_numpy(prepared))).softmax(1).numpy()

    prepared = front_end.prepare(front_end.bin(unseen.rows()))
    expected = probabilities(prepared)
    tolerance = tolerance_of(probabilities, prepared, data.prepared() if narrow else None)
    # Rounding may tip a near tie, so the class that was named is held to its own probability too.
    named = np.arange(len(unseen)), [fitted.classes.index(label) for label in answers.label]
    assert_within(answers.confidence, expected[named], tolerance[named])
    assert_within(answers.confidence, expected.max(axis=1), tolerance.max(axis=1))
    assert answers.novelty is None
    assert answers.content is None


def test_unseen_samples_are_named(answers, unseen):
    assert np.mean(answers.label == unseen.label) > 0.8


FORMS = {
    "float64": lambda x, axis: (x.astype(np.float64), axis),
    "big-endian": lambda x, axis: (x.astype(">f4"), axis),
    "integer counts": lambda x, axis: ((x.astype(np.float64) * 1e4).astype(np.int64), axis),
    "column-major": lambda x, axis: (np.asfortranarray(x), axis),
    "strided": lambda x, axis: (np.repeat(x, 2, axis=1)[:, ::2], axis),
    "falling axis": lambda x, axis: (x[:, ::-1], axis[::-1]),
    "other units": lambda x, axis: (x * 1e12, axis),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_the_array_does_not_change_the_answers(
    model, unseen, answers, content_tolerance, form
):
    other = libsadapt.predict(model, Spectra(*FORMS[form](unseen.rows(), unseen.wavelength)))
    assert other.label.tolist() == answers.label.tolist()
    assert_within(other.content, answers.content, content_tolerance)


@pytest.mark.parametrize("rows", [[7], list(range(65)), [199, 3, 3, 100]])
def test_an_answer_does_not_depend_on_its_neighbours(model, unseen, answers, rows):
    some = libsadapt.predict(model, unseen.take(np.array(rows)))
    assert np.array_equal(some.confidence, answers.confidence[rows])
    assert np.array_equal(some.content, answers.content[rows])


def test_the_table_has_a_row_for_every_spectrum_and_says_what_is_wrong(model, unseen, tmp_path):
    rows = unseen.rows(0, 5).copy()
    rows[1, 9], rows[2], rows[3] = np.inf, 0, np.random.default_rng(0).normal(size=rows.shape[1])
    np.savez(tmp_path / "a.npz", intensity=rows, wavelength=unseen.wavelength)
    np.savez(tmp_path / "b.npz", intensity=rows[:1, 1:], wavelength=unseen.wavelength[1:])
    libsadapt.predict(model, tmp_path / "a.npz", tmp_path / "b.npz", out=tmp_path / "out.csv")
    table = read_csv(tmp_path / "out.csv")

    fixed = ["source", "index", "status", "label", "confidence", "novelty", "novel", "generation"]
    assert list(table[0])[:13] == [*fixed, "warning", "SiO2", "SiO2_low", "SiO2_high", "SiO2_mark"]
    assert [row["source"][-5:] + row["index"] for row in table[4:]] == ["a.npz4", "b.npz0"]
    assert [row["status"] for row in table] == ["ok", "non-finite", "flat", "weak", "ok", "ok"]
    for row in table:
        filled = {name for name, cell in row.items() if cell}
        if row["status"] in ("non-finite", "flat"):
            assert filled == {"source", "index", "status", "generation", "warning", "model"}
        else:
            assert filled >= {name for name in row if not name.endswith(("warning", "_mark"))}
        assert row["status"] == "ok" or row["status"] in row["warning"].split()
    assert table[3]["novel"] == "1"


def test_labels_stay_text_in_a_spreadsheet(model, unseen, tmp_path):
    bundle = with_settings(model, tmp_path / "model", ["=1+1", "-3", 'a,"b"\nç', "@x"])
    libsadapt.predict(bundle, replace(unseen, source=["+cmd"] * 200), out=tmp_path / "out.csv")
    table = read_csv(tmp_path / "out.csv")
    assert {row["label"] for row in table} == {"'=1+1", "-3", 'a,"b"\nç', "'@x"}
    assert table[0]["source"] == "'+cmd"


def test_a_spot_is_answered_from_its_good_shots(model, twin, unseen, tmp_path):
    bundle = with_settings(model, tmp_path / "model", drop_first=2, per_spot=True)
    rows = unseen.rows(0, 76).copy()
    rows[5, 0] = rows[75] = np.nan
    shot = np.r_[np.arange(70), 0, 1, 2, -1, 0, 0]
    spectra = Spectra(rows, unseen.wavelength, shot=shot)

    spots = libsadapt.predict(bundle, spectra)
    means = [np.delete(rows[:70], [0, 1, 5], axis=0).mean(axis=0), rows[72], rows[73], rows[74]]
    expected = libsadapt.predict(model, Spectra(np.stack(means), unseen.wavelength))
    assert spots.index.tolist() == [0, 70, 73, 74, 75]
    assert spots.status.tolist() == ["ok", "ok", "ok", "dust", "non-finite"]
    assert_within(spots.novelty[:4], expected.novelty, twin.tolerances(np.stack(means))["novelty"])

    shots = libsadapt.predict(bundle, spectra, per_spot=False)
    assert np.flatnonzero(shots.status == "dust").tolist() == [0, 1, 70, 71, 74]
    good = np.delete(shots.content[:70], [0, 1, 5], axis=0)
    np.testing.assert_allclose(spots.content[0], good.mean(axis=0), 1e-5)
    np.testing.assert_array_equal(spots.content[1:4], shots.content[72:75])


def test_a_spot_is_saturated_if_its_file_says_so_of_any_shot(model, unseen):
    spectra = Spectra(unseen.rows(0, 4), unseen.wavelength, shot=[0, 1] * 2, saturated=[0, 1, 0, 0])
    by_spot = libsadapt.predict(model, spectra, per_spot=True)
    averaged = libsadapt.predict(model, spectra, reading=libsadapt.ReadOptions(average="spot"))
    assert by_spot.status.tolist() == averaged.status.tolist() == ["saturated", "ok"]


def test_the_output_replaces_answers_but_never_data(model, unseen, tmp_path):
    write_npz(unseen.take(slice(2)), tmp_path / "shots/a.npz")
    copy = shutil.copytree(model, tmp_path / "model")
    (old := tmp_path / "old.csv").write_text("stale")
    for out in (old, old, tmp_path / "shots/answers.csv", tmp_path / "shots/answers.csv"):
        libsadapt.predict(copy, tmp_path / "shots", out=out)
        assert len(read_csv(out)) == 2
    precious = {
        tmp_path / "shots/a.npz": "end the name in .csv",
        copy / "manifest.json": "is one of the inputs",
        files.sciaps(tmp_path / "elsewhere.csv"): "may hold spectra",
        files.sciaps(tmp_path / "shots/b.csv"): "is one of the inputs",
    }
    for out, cause in precious.items():
        before = out.read_bytes()
        with pytest.raises(InputError, match=cause):
            libsadapt.predict(copy, tmp_path / "shots", out=out)
        assert out.read_bytes() == before
