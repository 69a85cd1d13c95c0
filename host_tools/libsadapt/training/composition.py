"""Fitting the composition model, and calibrating its intervals."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np
import torch

from libsadapt.arrays import Doubles, Flags, Floats
from libsadapt.errors import InputError
from libsadapt.progress import log, progress
from libsadapt.training.by_sample import bootstrap, sample_weights
from libsadapt.training.contents import Contents
from libsadapt.training.density import FittedDensity
from libsadapt.training.intervals import conformal_quantile, fit_residual_terms, samples_needed
from libsadapt.training.network_ensemble import fit_network_ensemble
from libsadapt.training.radial_ensemble import fit_radial_ensemble
from libsadapt.training.training_set import BLOCK_ROWS, TrainingSet
from libsadapt.training.views import through
from libsadapt_models.composition import Composer, ResidualModel
from libsadapt_models.radial import WHOLE

LEVEL = 0.95
REPLICAS = 100
# With fewer, some samples are out of the bag too seldom to show their spread.
FEWEST_REPLICAS = 20
UNBOUNDED = 1e30


@dataclass(frozen=True, eq=False)
class Prediction:
    """Each field is [N, K], in the contents' unit. Without an interval, its ends are NaN."""

    content: Floats
    low: Floats
    high: Floats
    model_spread: Floats
    data_spread: Floats


@dataclass(frozen=True, eq=False)
class FittedComposition:
    """A composition model in PyTorch.

    Args:
        model: what is lowered.
        density: gives the novelty that widens the intervals.
        oxides: the K analytes.
        level: the share of true contents that the intervals are to hold.
        has_interval: [K] whether enough samples vouch for that level.
        validation: for each oxide, its number of samples and its out-of-bag RMSE and R².
    """

    model: Composer
    density: FittedDensity
    oxides: tuple[str, ...]
    level: float
    has_interval: Flags
    validation: dict[str, dict[str, float | int | None]]

    @torch.no_grad()
    def predict(self, prepared: Floats) -> Prediction:
        """What the runtime answers for these prepared spectra."""
        blocks = [
            self.model(block, self.density.model(block)).reshape(5, len(block), len(self.oxides))
            for block in torch.from_numpy(np.ascontiguousarray(prepared, np.float32)).split(
                BLOCK_ROWS
            )
        ]
        rows = torch.cat(blocks, 1).numpy()
        rows[1:3, :, ~self.has_interval] = np.nan
        return Prediction(*rows)

    def replicas(self, prepared: Floats) -> Floats:
        """[N, replicas, K]: each bootstrap replica's contents."""
        return through(self.model.ensemble, prepared)


def fit_composition(
    data: TrainingSet,
    density: FittedDensity,
    preset: Literal["field", "paper"] = "field",
    seed: int = 0,
    level: float = LEVEL,
    replicas: int = REPLICAS,
) -> FittedComposition:
    """Fit bootstrap replicas, a model of their residual, and intervals.

    Args:
        data: the training set. An unknown content leaves the rest of its row in use.
        density: fitted on the same set.
        preset: `paper` is networks on NMF scores, with normal intervals from training residuals.
            `field` is kernel ridge, with conformal intervals from out-of-bag residuals.
        seed: for every random draw.
        level: the share of true contents that the intervals are to hold.
        replicas: how often the samples are resampled.
    """
    check_interval_settings(level, replicas)
    rng = np.random.default_rng(seed)
    contents = Contents.of(data, rng)
    prepared, counts = data.prepared(contents.rows), bootstrap(contents.sample, replicas, rng)
    with progress(f"Fitting {replicas} replicas for {len(contents.oxides)} oxides"):
        if preset == "paper":
            ensemble = fit_network_ensemble(density, prepared, contents, counts, seed)
        else:
            ensemble = fit_radial_ensemble(data.front_end, prepared, contents, counts, rng)
    answers = through(ensemble, prepared).astype(np.float64)

    terms, factors, validation = [], [], {}
    out_of_bag = (counts == 0).T
    for column, oxide in enumerate(contents.oxides):
        rows = np.isfinite(contents.values[:, column]) & out_of_bag.any(axis=1)
        truth, sample = contents.values[rows, column], contents.sample[rows]
        each = answers[rows, :, column]
        content = each.mean(axis=1, where=out_of_bag[rows])
        variance = each.var(axis=1, where=out_of_bag[rows])
        validation[oxide] = _scores(truth, content, sample_weights(sample))
        if preset == "paper":
            fitted = each.mean(axis=1)
            terms.append(fit_residual_terms(fitted, truth - fitted, 0 * fitted, sample))
            enough = len(np.unique(sample)) >= samples_needed(level)
            factors.append(NormalDist().inv_cdf((1 + level) / 2) if enough else np.inf)
        else:
            terms.append(fit_residual_terms(content, truth - content, variance, sample))
            spread = np.sqrt(variance + np.polynomial.polynomial.polyval(content, terms[-1]))
            factors.append(conformal_quantile(np.abs(truth - content) / spread, sample, level))

    has_interval = np.isfinite(factors)
    if not has_interval.all():
        log.warning(
            "%s: no interval for %s: the %g%% level needs %d samples with a known content",
            data.name,
            ", ".join(np.array(contents.oxides)[~has_interval]),
            100 * level,
            samples_needed(level),
        )
    model = Composer(
        ensemble,
        replicas,
        ResidualModel(torch.from_numpy(np.stack(terms, axis=1))),
        torch.from_numpy(np.where(has_interval, factors, 0)),
        torch.from_numpy(np.where(contents.parts & (preset == "field"), WHOLE, UNBOUNDED)),
        widens=preset == "field",
    )
    return FittedComposition(
        model.eval(), density, contents.oxides, level, has_interval, validation
    )


def check_interval_settings(level: float, replicas: int) -> None:
    """Refuse settings that no data could serve."""
    if not 0 < level < 1:
        raise InputError(f"the level must lie between 0 and 1, such as 0.95, not {level:g}")
    if replicas < FEWEST_REPLICAS:
        raise InputError(f"the bootstrap needs {FEWEST_REPLICAS} replicas or more, not {replicas}")


def _scores(truth: Doubles, content: Doubles, weights: Doubles) -> dict[str, float | int | None]:
    squared = float(np.average(np.square(truth - content), weights=weights))
    variance = float(np.cov(truth, aweights=weights, ddof=0))
    r2 = 1 - squared / variance if variance > 1e-12 else None
    return {"samples": round(weights.sum()), "rmse": squared**0.5, "r2": r2}
