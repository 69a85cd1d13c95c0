import numpy as np
from sklearn.cross_decomposition import PLSRegression

from libsadapt.evaluation.pls import baseline_features, baseline_gram, pls, pls_with_intervals


def test_the_kernel_form_is_scikit_learns_pls(unseen):
    target, trained = unseen.composition[:, 0].astype(float), np.arange(len(unseen)) < 120
    features = baseline_features(unseen.rows()).astype(float)
    theirs = PLSRegression(10, scale=False).fit(features[trained], target[trained])
    ours = pls(baseline_gram(unseen, unseen.wavelength), target, trained[:, None])[:, 0]
    np.testing.assert_allclose(ours, theirs.predict(features), atol=0.02)


def test_held_out_contents_never_reach_the_baseline(unseen):
    gram, sample = (
        baseline_gram(unseen, unseen.wavelength),
        np.unique(unseen.sample, return_inverse=True)[1],
    )
    truth, trained = unseen.composition[:, :2].astype(float), sample < 30
    answers = pls_with_intervals(gram, truth, sample, trained, 0.9, seed=0)
    spoiled = np.where(trained[:, None], truth, 77.0)
    np.testing.assert_allclose(
        pls_with_intervals(gram, spoiled, sample, trained, 0.9, 0), answers, atol=1e-6
    )
    assert ((answers[1] <= truth) & (truth <= answers[2]))[~trained].mean() > 0.7
