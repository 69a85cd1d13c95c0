"""Kernel ridge on the roots of the contents, from the whole spectrum and the element's lines."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.linalg.lapack import dposv, dpotrf, dtrtri
from scipy.spatial.distance import cdist
from torch import nn

from libsadapt.arrays import Doubles, Floats, Indices
from libsadapt.training.components import principal_axes
from libsadapt.training.composition.averaging import Standards, model_weights
from libsadapt.training.views import through
from libsadapt_models.affine import affine
from libsadapt_models.blended import Closure, KernelRidge, RadialUnits

AXES = 32
CENTRES = 64
# Two spectra lie about a squared distance of 2 apart.
WIDTH = 2.0
# The prior variances of the linear, the radial and the lines' part.
KERNEL = (0.2, 0.3, 0.8)
PENALTIES = np.logspace(-3, 0, 6)
TRUST = 0.5


@dataclass(frozen=True, eq=False)
class _Fit:
    """[members, features] coefficients, the intercept first, and [N] left-out roots."""

    members: Doubles
    left_out: Doubles


def fit_scores(viewed: Floats) -> nn.Linear:
    """From [N, bins] to principal components of spectra scaled to a total variance of 1."""
    mean, spread = viewed.mean(axis=0), viewed.std(axis=0)
    # Pareto scaling, so that weak lines count.
    emphasis = (spread + 0.1 * spread.mean() + 1e-6 * mean.mean()) ** -0.5
    emphasis /= np.linalg.norm(emphasis * spread) + 1e-4 * np.linalg.norm(emphasis * mean)
    axes = principal_axes((viewed - mean) * emphasis, AXES) * emphasis
    return affine(torch.from_numpy(axes), torch.from_numpy(-axes @ mean))


def fit_ridge(
    scores: Floats,
    centres: Indices,
    areas: Doubles,
    targets: Sequence[Standards],
    closure: Closure,
    rng: np.random.Generator,
) -> tuple[KernelRidge, Doubles]:
    """The model, and [N, T] what it says of each row when that row's fold is left out.

    Args:
        scores: [N, D] principal components.
        centres: the rows that get a radial unit.
        areas: [N, T, lines] of each target's own lines, and 0 where it has fewer.
        targets: the T contents.
        closure: what holds them to 100%.
        rng: draws each replica's settings.
    """
    units = RadialUnits(torch.from_numpy(scores[centres]), WIDTH)
    # Nyström's features: their inner products are the radial kernel.
    kernel = np.exp(-cdist(scores[centres], scores[centres], "sqeuclidean") / WIDTH)
    values, vectors = np.linalg.eigh(kernel)
    axes, hidden = scores.shape[1], scores.shape[1] + len(centres)
    mixing = np.eye(hidden)
    mixing[axes:, axes:] = vectors / np.sqrt(values + 1e-4)
    shared = np.column_stack([np.ones(len(scores)), through(units, scores) @ mixing])

    lines = np.sqrt(np.maximum(areas, 0))
    spread = lines.std(axis=0)
    emphasis = (spread + 0.1 * spread.max(axis=1, keepdims=True) + 1e-12) ** -0.25 * (spread > 0)
    emphasis /= np.linalg.norm(emphasis * spread, axis=1, keepdims=True) + 1e-9
    variances = np.repeat(KERNEL, [axes, len(centres), areas.shape[2]])
    penalties = np.pad(PENALTIES[:, None] / variances, ((0, 0), (1, 0)), constant_values=1e-9)
    fits = [
        _fit(np.hstack([shared, lines[:, k] * emphasis[k]]), target, penalties, rng)
        for k, target in enumerate(targets)
    ]

    members = np.stack([fit.members for fit in fits])
    model = KernelRidge(
        units,
        torch.from_numpy(members[..., 1 : 1 + hidden] @ mixing.T),
        torch.from_numpy(members[..., 1 + hidden :] * emphasis[:, None]).permute(0, 2, 1),
        torch.from_numpy(members[..., 0]),
        closure,
    )
    roots = np.stack([fit.left_out for fit in fits], axis=1).clip(0)
    return model, through(closure, np.square(roots)[..., None])[..., 0].astype(np.float64)


def _fit(design: Doubles, target: Standards, penalties: Doubles, rng: np.random.Generator) -> _Fit:
    """Ridge regressions with each row of `penalties`, averaged by their evidence."""
    root, known = np.sqrt(target.content), design[target.rows]
    # A fit that drew none of the standards then gives their mean.
    mean = root.mean() * np.eye(design.shape[1])[0]
    rows = _by_fold(np.column_stack([known, root - mean[0]]), target)
    sums = rows.mT @ rows
    total = sums.sum(axis=0)
    fits = np.stack([_leaving_out(rows, total, each) for each in penalties]) + mean
    left_out = np.stack([np.vecdot(known, each[target.fold]) for each in fits])
    errors = np.square(left_out.clip(0)) - target.content
    weights = model_weights(errors, np.ones(len(penalties)), target, TRUST)
    averaged = np.einsum("fm,mfd->fd", weights, fits)
    drawn = rng.choice(len(penalties), len(target.draws), p=weights[-1])
    resampled = np.tensordot(target.draws.astype(np.float64), sums, 1)
    replicas = mean + list(map(_solved, resampled, penalties[drawn]))
    # The closure needs every target in every row, also where its content is unknown.
    fold = np.full(len(design), len(rows))
    fold[target.rows] = target.fold
    return _Fit(np.vstack([replicas, averaged[-1]]), np.vecdot(design, averaged[fold]))


def _by_fold(rows: Doubles, target: Standards) -> Doubles:
    """[F, most, columns] each fold's weighted rows, or fewer with the same products, and zeros."""
    folds = [rows[weight > 0] * np.sqrt(weight[weight > 0, None]) for weight in target.in_fold]
    folds = [np.linalg.qr(each, mode="r") if len(each) > rows.shape[1] else each for each in folds]
    padded = np.zeros((len(folds), max(map(len, folds)), rows.shape[1]))
    for place, each in zip(padded, folds, strict=True):
        place[: len(each)] = each
    return padded


def _system(sums: Doubles, penalty: Doubles) -> Doubles:
    """In Fortran's order. `sums` holds the products of the features and, last, the target."""
    system = sums[:-1, :-1].copy()
    system.ravel()[:: len(system) + 1] += penalty
    return system.T


def _solved(sums: Doubles, penalty: Doubles) -> Doubles:
    return np.asarray(dposv(_system(sums, penalty), sums[-1, :-1], lower=True, overwrite_a=True)[1])


def _leaving_out(rows: Doubles, sums: Doubles, penalty: Doubles) -> Doubles:
    """[F + 1, features] the fit without each fold, by Woodbury's identity, and the fit to all."""
    factor = dpotrf(_system(sums, penalty), lower=True)[0]
    whiten = dtrtri(factor, lower=True)[0]
    whole = whiten @ sums[-1, :-1]
    white = np.tensordot(rows[..., :-1], whiten, (2, 1))
    missed = rows[..., -1] - white @ whole
    unseen = np.linalg.solve(np.eye(rows.shape[1]) - white @ white.mT, missed[..., None])
    return np.asarray(np.vstack([whole - (unseen.mT @ white)[:, 0], whole]) @ whiten)
