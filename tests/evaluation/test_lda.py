import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline

from libsadapt.evaluation.lda import COMPONENTS, lda, tuned_lda


def overlapping_classes(rows, seed):
    """Classes that differ in the 6th to 8th of 60 components, each fainter than the last."""
    rng = np.random.default_rng(seed)
    label = rng.choice([2, 5, 7], rows, p=[0.5, 0.3, 0.2])
    points = rng.normal(size=(rows, 60))
    points[:, 5:8] += 2.5 * (label[:, None] == [2, 5, 7])
    return points * 0.7 ** np.arange(60).clip(max=15), label


@pytest.mark.parametrize("place", [0, 4, 8])
def test_each_count_of_components_is_scikit_learns(place):
    (known, label), (asked, _) = overlapping_classes(200, 0), overlapping_classes(500, 1)
    peer = make_pipeline(PCA(COMPONENTS[place]), LinearDiscriminantAnalysis()).fit(known, label)
    assert np.mean(lda(known, label, asked)[:, place] == peer.predict(asked)) > 0.99


def test_tuning_finds_about_the_best_count():
    (known, label), (asked, truth) = overlapping_classes(90, 0), overlapping_classes(2000, 1)
    each = (lda(known, label, asked) == truth[:, None]).mean(axis=0)
    tuned = np.mean(tuned_lda(known, label, np.arange(90), asked, 0) == truth)
    assert tuned > each.max() - 0.04 > max(each[0], each[-1])


def test_a_library_of_one_spectrum_a_class_is_matched():
    known = np.random.default_rng(0).normal(size=(4, 4))
    assert tuned_lda(known, np.arange(4), np.arange(4), known + 1e-3, 0).tolist() == [0, 1, 2, 3]
