"""A device's own answers teach the classifier, below the user's labels, and nothing else."""

from dataclasses import replace

import numpy as np
import pytest

import libsadapt
from libsadapt.errors import InputError
from libsadapt.spectra import Preparation
from libsadapt.spectra.merging import stacked
from libsadapt.training.training_set import gather


@pytest.fixture
def day(unseen):
    """As `pull` gives them: answered rightly, with no labels and no contents."""
    blank = np.full(len(unseen), "")
    fields = {"answer": unseen.label, "warning": blank, "composition": None, "oxides": ()}
    return replace(unseen, label=blank, **fields)


def gathered(*sets):
    return gather(stacked(sets, "both"), Preparation())


def used(data, training):
    return data.model_labelled.origin - len(training)


def test_they_are_no_rows_of_the_set_and_warned_ones_are_left_out(training, day):
    warned = np.arange(len(day)) % 2 == 0
    data = gathered(training, replace(day, warning=np.where(warned, "novel", "")))
    alone = gathered(training)
    for field in ("binned", "sample", "label", "composition"):
        np.testing.assert_array_equal(getattr(data, field), getattr(alone, field))
    np.testing.assert_array_equal(data.channels.mean, alone.channels.mean)
    assert used(data, training).tolist() == np.flatnonzero(~warned).tolist()
    assert np.array(data.classes)[data.model_labelled.label].tolist() == [*day.answer[~warned]]
    assert not np.isin(data.model_labelled.sample, data.sample).any()


def test_they_add_at_most_half_to_a_class_and_make_none(training, day):
    few = training.take(slice(None, None, 10))
    data = gathered(few, replace(day, answer=np.where(day.answer == "shale", "ore", day.answer)))
    assert "ore" not in data.classes
    wanted = (np.bincount(data.label) + 1) // 2 * (np.array(data.classes) != "shale")
    assert np.bincount(data.model_labelled.label, minlength=4).tolist() == wanted.tolist()


def test_a_label_overrules_the_answers_of_its_sample_and_of_like_shots(training, day):
    shales = np.flatnonzero(day.answer == "shale")
    wrong = replace(day, answer=np.where(day.answer == "shale", "granite", day.answer))
    label = np.where(np.isin(np.arange(len(day)), shales[::5]), "shale", "")
    for corrected in (
        replace(wrong, label=label),
        replace(wrong, label=label, sample=None, shot=None),
    ):
        rows = used(gathered(training, corrected), training)
        assert np.isin(shales, rows).mean() < 0.15
        assert len(rows) > 0.7 * (len(day) - len(shales))


def test_a_fold_is_taught_nothing_of_the_samples_that_it_leaves_out(training, day):
    label = np.where(np.arange(len(day)) == 0, day.answer, "")
    data = gathered(training, replace(day, label=label))
    taught, rows = data.with_model_labelled(np.arange(len(data)))
    assert np.count_nonzero(taught.sample[rows] == data.sample[-1]) == 5
    taught, rows = data.with_model_labelled(np.arange(len(data) - 1))
    assert len(rows) > len(data)
    assert data.sample[-1] not in taught.sample[rows]


def test_a_named_field_sample_does_not_regroup_a_set_that_names_none(training, day):
    nameless = replace(training, sample=None, shot=None)
    data = gathered(nameless, replace(day, label=day.answer).take(slice(5)))
    assert not data.samples_known
    assert len(np.unique(data.sample)) > len(training)


def test_answers_alone_are_refused(day, tmp_path):
    with pytest.raises(InputError, match="only a device's own answers"):
        libsadapt.train(day, out=tmp_path / "model")
