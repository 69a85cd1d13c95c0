"""The residual model, and the calibration of intervals by physical sample."""

import math

import numpy as np
from scipy.optimize import nnls
from scipy.special import stdtrit

from libsadapt.arrays import Doubles, Indices
from libsadapt.training.by_sample import sample_weights

# Each halves what is left of the starting value, which ends far under the floor.
REWEIGHTINGS = 12
VARIANCE_FOLDS = 10
FEWEST_STANDARDS = 5
# The left-out errors also shaped the variance and the models' weights, which costs about this many
# degrees of freedom.
SETTINGS = 6
# A variance that rises with the content counts as this many standards beside the fitted one.
PRIOR_STANDARDS = 3
PRIOR_FLOOR = 0.2


def samples_needed(level: float) -> int:
    """The fewest samples that can vouch for a conformal interval at this level."""
    return math.ceil(level / (1 - level) - 1e-9)


def conformal_quantile(scores: Doubles, sample: Indices, level: float) -> float:
    """The score that a shot of a new sample stays within, with probability `level`.

    Each of n samples has weight 1 / (n + 1), shared among its shots, and the last share is the new
    sample's. With too few samples the answer is infinite. Between two scores it is interpolated
    (Beran and Hall 1993): taking the higher would make 95% of 20 to 38 samples up to 97.4%.
    """
    order = np.argsort(scores)
    reached = np.cumsum(sample_weights(sample)[order]) / (len(np.unique(sample)) + 1)
    enough = reached.max(initial=0) > level - 1e-9
    return float(np.interp(level, reached, scores[order])) if enough else np.inf


def interval_factor(scores: Doubles, sample: Indices, level: float) -> float:
    """Half an interval, in the unit of left-out samples' absolute errors `scores`.

    It is conformal where there are enough samples, and else Student's, with each sample one degree
    of freedom however many shots it has.
    """
    count = len(np.unique(sample))
    if count >= samples_needed(level):
        return conformal_quantile(scores, sample, level)
    variance = np.average(np.square(scores), weights=sample_weights(sample))
    return float(stdtrit(count - 1, (1 + level) / 2) * np.sqrt(variance * (1 + SETTINGS / count)))


def spreads_to_score(
    content: Doubles, error: Doubles, explained: Doubles, sample: Indices, level: float
) -> Doubles:
    """[N] what `interval_factor`'s scores divide the errors by. Arguments as `fit_residual_terms`.

    A conformal score must be like a new sample's, so its variance is fitted without its own error.
    Student's factor allows for that fit instead.
    """
    names, place = np.unique(sample, return_inverse=True)
    conformal = len(names) >= max(samples_needed(level), 2)
    fold, variance = place % (VARIANCE_FOLDS if conformal else 1), np.array(explained, np.float64)
    for held in (fold == each for each in np.unique(fold)):
        rows = ~held if conformal else held
        terms = fit_residual_terms(content[rows], error[rows], explained[rows], sample[rows])
        variance[held] += np.polynomial.polynomial.polyval(content[held], terms)
    return np.sqrt(variance)


def fit_residual_terms(
    content: Doubles, error: Doubles, explained: Doubles, sample: Indices
) -> Doubles:
    """One oxide's `ResidualModel`: the variance that, with `explained`, makes the errors likeliest.

    Args:
        content: [N] predictions.
        error: [N] their errors.
        explained: [N] the variance that the model's own spread accounts for.
        sample: [N] each row's physical sample.
    """
    scale = max(float(content.std()), float(np.abs(error).mean()), 1e-9)
    powers = np.stack([(content / scale) ** power for power in range(3)], axis=1)
    squared, explained = np.square(error / scale), explained / scale**2
    weights = np.sqrt(sample_weights(sample))
    # Without a floor, one exact zero would be worth any number of misses.
    floor = np.array([0.01 * squared.mean() + 1e-12, 0, 0])
    terms = np.array([squared.mean(), 0, 0])
    for _ in range(REWEIGHTINGS):
        trust = weights / (explained + powers @ (terms + floor))
        wanted = (squared - explained - floor[0]) * trust
        terms = (terms + nnls(powers * trust[:, None], wanted, maxiter=100)[0]) / 2
    prior = np.array([PRIOR_FLOOR, (1 - PRIOR_FLOOR) / max(powers[:, 1].mean(), 1e-3), 0])
    trusted = PRIOR_STANDARDS / (PRIOR_STANDARDS + len(np.unique(sample)))
    terms = (1 - trusted) * (terms + floor) + trusted * prior * (squared.mean() + floor[0])
    return np.asarray(terms * scale ** np.array([2, 1, 0]), np.float64)
