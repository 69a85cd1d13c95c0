import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression

from libsadapt.evaluation import pls
from libsadapt.evaluation.coordinates import baseline_coordinates, baseline_features


@pytest.fixture(scope="module")
def coordinates(unseen):
    return baseline_coordinates(unseen, unseen.wavelength, np.arange(len(unseen)))


@pytest.mark.parametrize("components", [1, 7])
def test_each_count_of_components_is_pls_on_all_channels(unseen, coordinates, components):
    target, features = (
        unseen.composition[:120, 0].astype(float),
        baseline_features(unseen.rows()),
    )
    theirs = PLSRegression(components, scale=False).fit(features[:120], target).predict(features)
    beside = np.column_stack([np.ones(120), target, unseen.composition[:120, 1]])
    ours = pls.pls(coordinates[:120], beside, coordinates)[:, 1, components - 1]
    np.testing.assert_allclose(ours, theirs.clip(0), atol=0.05)


def test_held_out_contents_never_reach_the_baseline(unseen, coordinates):
    sample = np.unique(unseen.sample, return_inverse=True)[1]
    truth, trained = unseen.composition[:, :2].astype(float), sample < 30
    answers = pls.pls_with_intervals(coordinates, truth, sample, trained, 0.9, seed=0)
    spoiled = np.where(trained[:, None], truth, 77.0)
    np.testing.assert_allclose(
        pls.pls_with_intervals(coordinates, spoiled, sample, trained, 0.9, 0), answers, atol=1e-6
    )
    assert ((answers[1] <= truth) & (truth <= answers[2]))[~trained].mean() > 0.7
