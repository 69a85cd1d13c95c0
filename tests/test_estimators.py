from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

import libsadapt
from libsadapt import estimators
from libsadapt.errors import InputError
from libsadapt.estimators import LibsClassifier, LibsComposition
from libsadapt.frames import headed_analytes, headed_wavelengths
from libsadapt.reading import write_npz
from tests.precision import assert_within


@pytest.fixture(scope="module")
def few(training):
    """Three shots of each sample."""
    spectra = training.take(np.arange(len(training)) % 10 < 3)
    return spectra, spectra.rows()


def spy_on(monkeypatch, name):
    seen, fit = [], getattr(estimators, name)
    monkeypatch.setattr(
        estimators, name, lambda data, *a, **k: seen.append(data) or fit(data, *a, **k)
    )
    return seen


def test_classifier_in_a_pipeline_with_routed_groups(few, monkeypatch):
    spectra, rows = few
    seen = spy_on(monkeypatch, "fit_classifier")
    numbers = 5 * np.unique(spectra.label, return_inverse=True)[1] + 2
    pipeline = make_pipeline(Normalizer(), LibsClassifier(spectra.wavelength))
    with sklearn.config_context(enable_metadata_routing=True):
        result = cross_validate(
            pipeline,
            rows,
            numbers,
            cv=GroupKFold(2),
            params={"groups": spectra.sample},
            return_estimator=True,
        )
    assert [25 < len(np.unique(data.sample)) <= 30 for data in seen] == [True, True]
    assert result["test_score"].mean() > 0.6
    fitted = result["estimator"][0]
    assert fitted.classes_.tolist() == [2, 7, 12, 17]
    assert_allclose(fitted.predict_proba(rows[:5]).sum(axis=1), 1)
    with pytest.raises(InputError, match="row 1 is flat"):
        fitted.predict([rows[0], 0 * rows[0]])


def test_composition_in_a_pipeline_with_unknown_contents(few, monkeypatch):
    spectra, rows = few
    seen = spy_on(monkeypatch, "fit_density")
    contents = spectra.composition[:, [spectra.oxides.index(name) for name in ("SiO2", "MgO")]]
    contents = np.column_stack([np.full(len(rows), np.nan), contents])
    contents[:12, 1] = np.nan
    result = cross_validate(
        make_pipeline(Normalizer(), LibsComposition(spectra.wavelength, replicas=20)),
        rows,
        contents,
        groups=spectra.sample,
        cv=GroupKFold(2),
        params={"libscomposition__groups": spectra.sample},
        return_estimator=True,
    )
    assert [25 < len(np.unique(data.sample)) <= 30 for data in seen] == [True, True]
    assert result["test_score"].min() > 0.5
    assert np.isnan(result["estimator"][0].predict(rows[:1])).tolist() == [[True, False, False]]


def test_estimators_answer_as_the_runtime_does(model, twin, training, unseen):
    answers = libsadapt.predict(model, unseen)
    axis, rows, groups = training.wavelength, training.rows(), training.sample
    classifier = LibsClassifier(axis).fit(rows, training.label, groups)
    # A device's encoder is quantised, which may tip a near tie.
    assert np.mean(classifier.predict(unseen.rows()) == answers.label) >= 0.98
    composition = LibsComposition(axis, oxides=training.oxides)
    composition.fit(rows, training.composition, groups)
    tolerances = twin.tolerances(unseen.rows())
    assert_within(answers.content, composition.predict(unseen.rows()), tolerances["content"])
    # The bundle's density also saw the labels, so the two only agree closely.
    novel = composition.novelty(unseen.rows()) > 1
    assert np.mean(novel == answers.novel) > 0.95
    # Each widens a novel spectrum's interval by its own novelty.
    usual = ~novel & ~answers.novel.astype(bool)
    for end, expected in zip(
        ("low", "high"), composition.predict_interval(unseen.rows()), strict=True
    ):
        assert_within(getattr(answers, end)[usual], expected[usual], tolerances[end][usual])


def test_the_names_in_pandas_tables_are_kept(few):
    spectra, rows = few
    axis, magnesia = spectra.wavelength, spectra.contents(["MgO"])[:, 0]
    frame, series = pd.DataFrame(rows, columns=axis), pd.Series(magnesia, name="MgO")
    fitted = LibsComposition(replicas=20).fit(frame, series, spectra.sample)
    assert fitted.oxides_ == ("MgO",)
    np.testing.assert_array_equal(fitted.wavelength_, axis)
    assert fitted.model_.curves[0][0].line.name.startswith("Mg")

    expected = fitted.predict(rows)
    shuffled = frame.sample(frac=1, axis=1, random_state=0).rename(columns=str)
    assert_allclose(fitted.predict(shuffled), expected)
    finer = np.linspace(axis[0], axis[-1], 2 * len(axis) - 1)
    elsewhere = pd.DataFrame([np.interp(finer, axis, row) for row in rows], columns=finer)
    assert np.corrcoef(fitted.predict(elsewhere), expected)[0, 1] > 0.99
    with pytest.raises(InputError, match="covers"):
        fitted.predict(frame.set_axis(axis + 100, axis=1))

    others = pd.DataFrame({"SiO2": 1 - magnesia, "MgO ppm": 1e4 * magnesia})
    assert fitted.score(frame, others) == pytest.approx(fitted.score(rows, magnesia))
    with pytest.raises(InputError, match="no content of MgO"):
        fitted.score(frame, others["SiO2"])


@pytest.mark.parametrize("heading", ["{}", "{} nm", "X{}", "wl_{}", "{:e}"])
def test_wavelengths_are_read_from_headings(heading):
    axis = np.arange(300, 320, 0.25)
    frame = pd.DataFrame(columns=[heading.format(nm) for nm in axis])
    assert_allclose(headed_wavelengths(frame), axis)
    assert_allclose(headed_wavelengths(frame.rename(columns=lambda h: h.replace(".", ","))), axis)
    with pytest.raises(InputError, match="'depth' is no wavelength"):
        headed_wavelengths(frame.assign(depth=1.0))


def test_other_headings_are_never_taken_for_nanometres():
    for counted in (range(80), [f"x{n}" for n in range(80)], list("abc")):
        assert headed_wavelengths(pd.DataFrame(columns=counted)) is None
    for some in (range(100, 2048), range(0, 512, 2), [f"px{k}" for k in range(300, 800)]):
        assert headed_wavelengths(pd.DataFrame(columns=some)) is None
    assert headed_wavelengths(pd.DataFrame(columns=range(200, 900)))[0] == 200
    tenths = np.arange(3000, 3200, 2.5)
    assert_allclose(
        headed_wavelengths(pd.DataFrame(columns=[f"{a} Å" for a in tenths])), tenths / 10
    )
    with pytest.raises(InputError, match="does not look like nanometres"):
        headed_wavelengths(pd.DataFrame(columns=tenths))
    table = pd.DataFrame(columns=["Copper (mg/kg)", "Zn", "hardness"])
    assert headed_analytes(table) == ["Cu_ppm", "Zn", "hardness"]
    assert headed_analytes(pd.Series([1.0])) is headed_analytes(pd.DataFrame([[1.0]])) is None


@pytest.mark.parametrize("kind", [LibsClassifier, LibsComposition])
def test_a_clone_keeps_its_settings_and_is_not_fitted(kind):
    settings = {"preparation": libsadapt.Preparation(mask=((300, 310),)), "seed": 3}
    copy = clone(kind().set_params(**settings))
    assert settings.items() <= copy.get_params().items()
    with pytest.raises(NotFittedError):
        copy.predict(np.ones((1, 100)))


def test_the_example_in_the_docs(few, tmp_path, monkeypatch):
    page = Path(__file__).resolve().parents[1] / "docs/python.md"
    write_npz(few[0], tmp_path / "standards.npz")
    monkeypatch.chdir(tmp_path)
    exec(page.read_text().split("```python")[-1].split("```")[0], names := {})
    assert names["scores"].mean() > 0.6
