"""Fitting the NMF basis, and choosing its rank on held-out samples."""

import numpy as np
import torch
from scipy.optimize import nnls

from libsadapt.arrays import Doubles, Floats, Indices
from libsadapt.training.by_sample import deal_folds, thin
from libsadapt.training.components import principal_axes
from libsadapt.training.views import through
from libsadapt_models.nmf import NmfProjection

RANKS = (2, 3, 4, 6, 8, 10, 12, 15, 20, 24)
FOLDS = 5
RANK_ROWS, RANK_BINS = 200, 512
BASIS_ROWS = 500
# Spectra are factorised as these principal axes hold them. The rest is mostly noise.
AXES = 40
# The span settles long before the components do, and later steps need only the span.
ITERATIONS, RANK_ITERATIONS = 40, 20
# A larger rank has to explain this much more of the held-out variance.
RANK_TOLERANCE = 0.01
STEPS = (8, 12, 16, 24)
SCORE_TOLERANCE = 0.01
STIFFNESSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)


def fit_nmf(spectra: Floats, sample: Indices, rng: np.random.Generator) -> NmfProjection:
    """The projection onto a basis of non-negative spectra. The rank is cross-validated."""
    rank = choose_rank(spectra, sample, rng)
    spectra = spectra[thin(sample, BASIS_ROWS, rng)]
    basis = _bases(spectra[None], principal_axes(spectra, AXES)[None], rank, ITERATIONS)[0]
    tried = spectra[:: 1 + len(spectra) // 100]
    exact = _scores(basis, tried)

    def error(projection: NmfProjection) -> float:
        return float(np.linalg.norm(through(projection, tried) - exact) / np.linalg.norm(exact))

    # Each step takes time to export, so a well-conditioned basis gets few.
    for steps in STEPS:
        choices = (NmfProjection(torch.from_numpy(basis), each, steps) for each in STIFFNESSES)
        if error(best := min(choices, key=error)) < SCORE_TOLERANCE:
            break
    return best


def choose_rank(spectra: Floats, sample: Indices, rng: np.random.Generator) -> int:
    """The smallest rank that predicts held-out samples about as well as any.

    More components always reconstruct better, so a held-out spectrum's scores come from half of
    its bins and are judged on the other half (Owen and Perry's bi-cross-validation).
    """
    rows = thin(sample, RANK_ROWS, rng)
    spectra, fold = spectra[rows], deal_folds(sample[rows], FOLDS, rng)
    # The bins that vary most, since a random few would miss narrow lines.
    bins = np.sort(np.argsort(spectra.var(axis=0))[-RANK_BINS:])
    spectra = spectra[:, bins]
    # Neighbours share noise, so they go to the same half.
    judged = np.arange(len(bins)) // 4 % 2 == 1
    fewest = len(fold) - np.bincount(fold).max()
    ranks = [rank for rank in RANKS if rank <= min(fewest, judged.sum() // 2)]
    if len(ranks) < 2:
        return RANKS[0]
    errors = np.zeros(len(ranks))
    held_out = fold == np.unique(fold)[:, None]
    # A row of zeros adds nothing to a basis, so the folds are factorised side by side.
    trained = spectra * ~held_out[:, :, None]
    axes = np.array([principal_axes(each, AXES) for each in trained])
    for position, rank in enumerate(ranks):
        bases = _bases(trained, axes, rank, RANK_ITERATIONS)
        for held, basis in zip(held_out, bases, strict=True):
            scores = _scores(basis[:, ~judged], spectra[held][:, ~judged])
            errors[position] += np.square((scores @ basis - spectra[held])[:, judged]).sum()
    allowed = errors.min() + RANK_TOLERANCE * len(spectra) * spectra[:, judged].var(axis=0).sum()
    return ranks[int(np.argmax(errors <= allowed))]


def _bases(spectra: Floats, axes: Floats, rank: int, iterations: int) -> Floats:
    """[sets, rank, bins] of unit length, for sets of spectra [sets, N, bins] and their axes.

    This is hierarchical alternating least squares (Cichocki and Phan, 2009). Each component starts
    as the larger of a principal axis's positive and negative parts.
    """
    along = axes @ spectra.mT / max(spectra.max(), 1e-30)
    first = axes[:, np.arange(rank) % axes.shape[1]]
    larger = np.copysign(1, (first * np.abs(first)).sum(axis=2, keepdims=True))
    basis = np.maximum(larger * first, 0)
    scores = np.zeros((len(spectra), rank, spectra.shape[1]), np.float32)
    sides = (scores, basis, axes.mT.copy(), along), (basis, scores, along.mT.copy(), axes)
    for _ in range(iterations):
        for factor, other, inward, outward in sides:
            gram = other @ other.mT
            own = gram.diagonal(axis1=1, axis2=2)[..., None] + 1e-12
            wanted = (other @ inward / own) @ outward
            pull = np.eye(rank, dtype=np.float32) - gram / own
            for k in range(rank):
                row = pull[:, k : k + 1] @ factor
                row += wanted[:, k : k + 1]
                np.maximum(row, 0, out=factor[:, k : k + 1])
    lengths = np.linalg.norm(basis, axis=2, keepdims=True)
    return np.asarray(basis / np.maximum(lengths, 1e-20), np.float32)


def _scores(basis: Floats, spectra: Floats) -> Doubles:
    span, triangle = np.linalg.qr(basis.T.astype(np.float64))
    return np.array([nnls(triangle, row, maxiter=1000)[0] for row in spectra @ span])
