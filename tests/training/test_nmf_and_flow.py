import numpy as np
import pytest
import torch
from sklearn.decomposition import non_negative_factorization

from libsadapt.training.density.flow import fit_flows
from libsadapt.training.density.nmf import choose_rank, fit_nmf
from libsadapt.training.views import through


def mixtures(rank, count=120):
    rng = np.random.default_rng(rank)
    minerals = rng.random((rank, 256)) ** 6
    spectra = rng.dirichlet(np.full(rank, 0.3), count) @ minerals
    return np.abs(spectra + rng.normal(0, 0.01, spectra.shape)).astype(np.float32)


@pytest.mark.parametrize("rank", [3, 8])
def test_cross_validation_finds_the_number_of_minerals(rank):
    assert choose_rank(mixtures(rank), np.arange(120), np.random.default_rng(0)) == rank


def test_the_fixed_steps_give_scikit_learns_scores():
    spectra = mixtures(8, 160)
    nmf = fit_nmf(spectra[:120], np.arange(120), np.random.default_rng(0))
    # These lie partly outside the cone, where the constraint matters.
    unseen = np.maximum(spectra[120:] - 0.5 * spectra[:40], 0)
    theirs = non_negative_factorization(
        unseen, H=nmf.basis.numpy(), update_H=False, tol=1e-7, max_iter=5000
    )[0]
    assert nmf.basis.min() >= 0
    assert (theirs == 0).mean() > 0.1
    np.testing.assert_allclose(through(nmf, unseen), theirs, atol=0.005 * theirs.max())


def gain_on_new_rows(draw, count, seed):
    rng = np.random.default_rng(seed)
    trained, stopping, new = (draw(rng, n).astype(np.float32) for n in (count, count // 3, 2000))
    stopped, _ = fit_flows([(trained, stopping)], trained, seed)
    return stopped.flow.gain(torch.from_numpy(new)).mean()


def test_a_flow_learns_nothing_from_those_that_are_trained_beside_it():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(3, 300, 4)).astype(np.float32)
    scores[..., 2] = scores[..., 0] ** 2 + 0.3 * scores[..., 2]
    own, other = (scores[0], scores[1, :90]), (3 * scores[2, :200], 3 * scores[2, 200:])
    alone, beside = fit_flows([own], scores[0], 0)[0], fit_flows([other, own], scores[1], 0)[1]
    assert alone.steps == beside.steps > 0
    gains = [each.flow.gain(torch.from_numpy(own[1])) for each in (alone, beside)]
    torch.testing.assert_close(*gains, atol=0.05, rtol=0.05)
    assert abs(np.median(gains[1]) - beside.usual_gain) < 1e-3


def test_the_flow_beats_a_gaussian_on_curved_scores():
    def curved(rng, count):
        scores = rng.normal(size=(count, 4))
        scores[:, 2] = scores[:, 0] ** 2 + 0.3 * scores[:, 2]
        return scores

    assert gain_on_new_rows(curved, 600, seed=0) > 0.7


def test_the_flow_is_no_worse_on_a_small_gaussian_set():
    gains = [
        gain_on_new_rows(lambda rng, n: rng.normal(size=(n, 8)), 45, seed) for seed in range(5)
    ]
    assert np.mean(gains) > -0.1
