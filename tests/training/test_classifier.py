from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from bench.linear_race.peers import tuned_answers
from libsadapt.errors import InputError
from libsadapt.simulation import Drift, Site, Survey, even_axis, simulate
from libsadapt.spectra import Preparation, Spectra
from libsadapt.training.classifier.fitting import fit_classifier
from libsadapt.training.classifier.validation import folds, wilson_interval
from libsadapt.training.training_set import gather

PRESETS = ["field", "paper"]
pytestmark = pytest.mark.usefixtures("umap")


def probabilities(fitted, data):
    return fitted.network(fitted.encoder(torch.from_numpy(data.prepared()))).softmax(1).numpy()


def two_lines(labels, channels=40, sample=None, noise=0.3, seed=0):
    """Class a has a line at a third of the axis, and all others at two thirds."""
    place = np.where(np.array(labels) == "a", 1 / 3, 2 / 3)[:, None] * channels
    light = 5 + 100 * np.exp(-0.5 * (np.arange(channels) - place) ** 2)
    light += noise * np.random.default_rng(seed).normal(size=light.shape)
    return gather(Spectra(light, np.linspace(300, 400, channels), labels, sample), Preparation())


@pytest.fixture(scope="module")
def rocks():
    return Site(even_axis(240, 850, 1024), classes=12)


@pytest.fixture(scope="module")
def data(rocks):
    return gather(simulate(rocks, Survey(1800, shots=10)), Preparation())


@pytest.fixture(scope="module")
def fitted(data):
    return fit_classifier(data, "field", seed=0)


def test_unseen_samples_are_named_with_a_confidence_that_matches(rocks, fitted):
    unseen = gather(simulate(rocks, Survey(1200, shots=1, seed=1)), Preparation())
    chances = probabilities(fitted, unseen)
    right, confidence = chances.argmax(axis=1) == unseen.label, chances.max(axis=1)
    assert right.mean() > 0.8
    assert fitted.validation["accuracy"] == pytest.approx(right.mean(), abs=0.07)
    assert confidence.mean() == pytest.approx(right.mean(), abs=0.05)
    assert right[confidence > 0.9].mean() > 0.9


def test_a_cooler_noisier_plasma_costs_little(rocks, fitted):
    scores = []
    for drift in (Drift(), Drift(cooling=0.05, noise=1.5, blur=0.5, course="abrupt")):
        unseen = gather(simulate(rocks, Survey(800, shots=1, seed=1), drift), Preparation())
        scores.append(np.mean(probabilities(fitted, unseen).argmax(axis=1) == unseen.label))
    assert scores[1] > scores[0] - 0.06


def test_lltm_is_every_row_at_unit_scale_and_every_sample_is_scored(data, fitted):
    features = fitted.encoder(torch.from_numpy(data.prepared())).numpy()
    np.testing.assert_allclose(fitted.lltm_features, features, atol=1e-3)
    np.testing.assert_array_equal(fitted.lltm_label, data.label)
    assert 0.5 < features.std() < 1.5
    assert not fitted.lltm_held_out.any()
    assert (fitted.validation["spectra"], fitted.validation["samples"]) == (1800, 180)


def test_held_out_spectra_do_not_touch_the_papers_model_and_the_seed_decides_it(umap):
    data = two_lines(["a", "b"] * 120)
    first = fit_classifier(data, "paper", seed=3)
    assert first.lltm_held_out.sum() == 24
    spoiled = np.where(first.lltm_held_out[:, None], data.binned[:, ::-1], data.binned)
    state = torch.get_rng_state()
    again = fit_classifier(replace(data, binned=spoiled), "paper", seed=3)
    assert torch.equal(state, torch.get_rng_state())
    assert (first.validation["accuracy"], again.validation["accuracy"]) == (1, 0)
    assert torch.equal(first.encoder.weight, again.encoder.weight)
    assert torch.equal(first.network.first.weight, again.network.first.weight)
    other = fit_classifier(data, "paper", seed=4)
    assert not torch.equal(first.network.first.weight, other.network.first.weight)


def test_a_fold_does_not_see_its_own_labels_and_the_seed_decides_the_model():
    # With far more bins than shots, any leak would name these identical classes rightly.
    data = two_lines(["b", "c"] * 150, channels=2000)
    state = torch.get_rng_state()
    first, again = (fit_classifier(data, "field", seed=3) for _ in range(2))
    assert first.validation["accuracy"] == pytest.approx(0.5, abs=0.12)
    assert first.validation["confidence"] < 0.7
    assert torch.equal(state, torch.get_rng_state())
    assert torch.equal(first.network.first.weight, again.network.first.weight)


def test_close_groups_of_few_samples_are_named_as_well_as_by_tuned_linear_models():
    site = Site(even_axis(240, 850, 1024), classes=84)
    data, unseen = (
        gather(each.take(np.char.startswith(each.label, "shale")), Preparation())
        for each in (simulate(site, Survey(3024, 3)), simulate(site, Survey(12_000, 1, seed=1)))
    )
    ours = probabilities(fit_classifier(data, "field", seed=0), unseen).argmax(axis=1)
    peers = tuned_answers(data.prepared(), data.label, data.sample, unseen.prepared())
    usual = np.median([np.mean(said == unseen.label) for said in peers.values()])
    assert np.mean(ours == unseen.label) > usual - 0.02


def test_a_class_on_both_sides_of_another_is_learnt_though_no_linear_model_can():
    def graded(seed):
        rng = np.random.default_rng(seed)
        grade = np.arange(120) % 3
        light = 5 + rng.normal(0, 0.3, (120, 40))
        light[:, 10] += 100
        light[:, 30] += (20 + 10 * grade + rng.normal(0, 1, 120)) ** 2 / 10
        label = np.where(grade == 1, "middle", "ends")
        return gather(Spectra(light, np.linspace(300, 400, 40), label), Preparation())

    fitted, unseen = fit_classifier(graded(0), "field", seed=0), graded(1)
    assert np.mean(probabilities(fitted, unseen).argmax(axis=1) == unseen.label) > 0.9


def test_model_labelled_shots_teach_and_are_neither_scored_nor_kept():
    whole = two_lines(["a", "b"] * 40)
    # In the field both classes show a new line, and a's own has gone.
    field = whole.take(np.arange(40, 80))
    field.binned[:, 3:7] += 60
    field.binned[::2, 8:20] = 5
    field.binned[::2, 22:32] += field.binned[1, 22:32] / 4
    data = replace(whole.take(np.arange(40)), model_labelled=field)
    fitted = fit_classifier(data, "field", seed=0)
    np.testing.assert_array_equal(probabilities(fitted, field).argmax(axis=1), field.label)
    assert fitted.validation["spectra"] == len(fitted.lltm_label) == 40


def test_too_few_samples_give_counts_and_no_share():
    scores = fit_classifier(two_lines(["a", "b"] * 6), "field", seed=0).validation
    assert (scores["samples"], scores["confusion"]) == (12, [[6, 0], [0, 6]])
    assert {scores["accuracy"], scores["low"], *scores["recall"]} == {None}


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(
    "tiny",
    [
        {"labels": ["a", "b"]},
        {"labels": ["a", "b"] * 4, "noise": 0},
        {"labels": ["a", "b"] * 4, "sample": ["p", "q"] * 4, "channels": 16},
        {"labels": ["a", "b", "", "", "b"], "channels": 300},
        {"labels": ["a"] + ["b"] * 30, "sample": ["p"] * 31},
    ],
    ids=["one each", "duplicates", "one sample each", "unlabelled rows", "one mixed sample"],
)
def test_tiny_sets(preset, tiny):
    fitted = fit_classifier(two_lines(**tiny), preset, seed=0)
    fresh = two_lines(["a", "b"] * 3, tiny.get("channels", 40), seed=1)
    np.testing.assert_array_equal(probabilities(fitted, fresh).argmax(axis=1), fresh.label)
    assert fitted.lltm_features.shape == (sum(map(bool, tiny["labels"])), 100)
    assert set(fitted.lltm_label[~fitted.lltm_held_out]) == {0, 1}
    assert (fitted.validation["accuracy"] is None) == (fitted.validation["samples"] < 20)


def test_a_small_set_is_cross_validated_by_sample_and_then_trained_on_whole():
    # Classes b and c are the same thing, and d has one sample.
    labels = ["a"] * 16 + ["b"] * 16 + ["c"] * 16 + ["d"] * 2
    fitted = fit_classifier(two_lines(labels, sample=np.arange(50) // 2), "field", seed=0)
    scores = fitted.validation
    assert not fitted.lltm_held_out.any()
    assert (scores["folds"], scores["samples"], scores["spectra"]) == (4, 24, 48)
    assert scores["class_samples"] == [8, 8, 8, 1]
    assert np.sum(scores["confusion"], axis=1).tolist() == [16, 16, 16, 0]
    a, b, c, d = scores["recall"]
    assert (a, d) == (1, None)
    assert b + c < 1.7
    assert (scores["low"], scores["high"]) == wilson_interval(scores["accuracy"], 24)
    assert scores["confidence"] < 0.9


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9)), min_size=1, max_size=30))
def test_folds_keep_samples_whole_and_every_class_in_training(rows):
    label, sample = np.array(rows).T
    left_out = folds(label, sample, np.random.default_rng(0))
    assert np.all(np.sum(left_out, axis=0) <= 1)
    for fold in left_out:
        assert not set(sample[fold]) & set(sample[~fold])
        assert set(label[~fold]) == set(label)


@pytest.mark.parametrize(("right", "count"), [(1, 1), (0, 4), (17, 20)])
def test_the_interval_is_wilsons(right, count):
    expected = binomtest(right, count).proportion_ci(method="wilson")
    assert wilson_interval(right / count, count) == pytest.approx(expected, abs=1e-4)


def test_a_library_of_one_spectrum_a_class_survives_another_response_and_is_modest(rocks):
    library = simulate(rocks, Survey(12, shots=1))
    fitted = fit_classifier(gather(library, Preparation()), "field", seed=0)
    unseen = simulate(rocks, Survey(360, shots=1, seed=1))
    tilted = replace(unseen, intensity=unseen.rows() * np.geomspace(0.4, 1.6, 1024, dtype="f4"))
    plain, changed = (gather(spectra, Preparation()) for spectra in (unseen, tilted))
    right = probabilities(fitted, plain).argmax(axis=1) == plain.label
    chances = probabilities(fitted, changed)
    still_right = chances.argmax(axis=1) == changed.label
    assert still_right.mean() > max(0.3, right.mean() - 0.08)
    assert np.mean(~still_right & (chances.max(axis=1) > 0.9)) < 0.06


@pytest.mark.parametrize(
    ("labels", "fraction", "message"),
    [
        (["a", "a", ""], 1, "spectra: has only one class, 'a'"),
        (["", ""], 1, "spectra: has no labelled spectrum"),
        (["a", "b"], 0, "LLTM fraction"),
    ],
)
def test_refusals(labels, fraction, message):
    with pytest.raises(InputError, match=message):
        fit_classifier(two_lines(labels), "field", 0, fraction)
