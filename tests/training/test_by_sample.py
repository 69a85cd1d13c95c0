from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from libsadapt.spectra import Preparation
from libsadapt.training.by_sample import bootstrap, deal_folds, specimens, thin
from libsadapt.training.training_set import gather

samples = st.lists(st.integers(0, 30), min_size=1, max_size=120).map(np.array)


@given(samples, st.integers(2, 6))
def test_folds_keep_samples_whole_and_are_even(sample, folds):
    fold = deal_folds(sample, folds, np.random.default_rng(0))
    pairs = np.unique(np.column_stack([sample, fold]), axis=0)
    assert len(pairs) == len(np.unique(sample))
    assert np.ptp(np.bincount(pairs[:, 1], minlength=folds)) <= 1


@given(samples, st.integers(1, 130))
def test_thinning_loses_a_sample_only_when_it_must(sample, most):
    rows = thin(sample, most, np.random.default_rng(0))
    assert len(np.unique(rows)) == min(most, len(sample))
    assert len(np.unique(sample[rows])) == min(most, len(np.unique(sample)))


@given(samples)
def test_the_bootstrap_draws_whole_samples(sample):
    counts = bootstrap(sample, 5, np.random.default_rng(0))
    names, first, inverse = np.unique(sample, return_index=True, return_inverse=True)
    np.testing.assert_array_equal(counts, counts[:, first][:, inverse])
    assert (counts[:, first].sum(axis=1) == len(names)).all()


def test_unnamed_rows_beside_named_ones_are_told_by_their_composition(unseen):
    names = np.where(np.arange(len(unseen)) < 30, unseen.sample, "")
    data = gather(replace(unseen, sample=names, shot=None), Preparation())
    found, true = specimens(data), unseen.sample[data.origin]
    np.testing.assert_array_equal(found[:, None] == found, true[:, None] == true)
