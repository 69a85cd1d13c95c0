"""Fitting the composition model, and calibrating its intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np
import torch

from libsadapt.arrays import Doubles, Flags, Floats
from libsadapt.errors import InputError
from libsadapt.progress import log, progress
from libsadapt.spectra.analytes import whole_of
from libsadapt.training.by_sample import bootstrap
from libsadapt.training.composition.blend import FittedBlend, fit_blend
from libsadapt.training.composition.chosen_lines import ChosenLine
from libsadapt.training.composition.contents import Contents
from libsadapt.training.composition.curves import LEAST_SHARE, Curve
from libsadapt.training.composition.intervals import (
    fit_residual_terms,
    interval_factor,
    samples_needed,
    spreads_to_score,
)
from libsadapt.training.composition.limits import Merit, merit_of, shows_error
from libsadapt.training.composition.network_ensemble import fit_network_ensemble
from libsadapt.training.composition.shots import most_roughness, roughness, runs_of, scatter_shares
from libsadapt.training.density.fitting import THRESHOLD, FittedDensity, fit_density
from libsadapt.training.training_set import BLOCK_ROWS, TrainingSet
from libsadapt.training.views import through
from libsadapt_models.blended import WHOLE
from libsadapt_models.composition import Composer, Intervals, PaperComposer, ResidualModel

LEVEL = 0.95
REPLICAS = 100
# With fewer, some samples are out of the bag too seldom to show their spread.
FEWEST_REPLICAS, MOST_REPLICAS = 20, 2000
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
        density: of the standards. Its novelty widens the intervals.
        own_density: whether that is not the whole training set's.
        blend: the default model's lines and curves. The paper's has none.
        merits: the K analytes, in order, and what left-out standards showed of each.
        level: the share of true contents that the intervals are to hold.
        replicas: how often the samples were resampled.
        has_interval: [K] whether the standards vouch for that level.
        scatter: [K] the share of an interval's variance that more shots average away.
        most_roughness: a spectrum that is noisier than this has its intervals widened.
        learnt_from_spots: whether it was fitted to spots' means, and so is to be given them.
    """

    model: Composer | PaperComposer
    density: FittedDensity
    own_density: bool
    blend: FittedBlend | None
    merits: dict[str, Merit]
    level: float
    replicas: int
    has_interval: Flags
    scatter: Doubles
    most_roughness: float | None
    learnt_from_spots: bool

    @property
    def oxides(self) -> tuple[str, ...]:
        """The K analytes."""
        return tuple(self.merits)

    @property
    def curves(self) -> list[list[Curve]]:
        """Each analyte's best single line, and any others that have a share of its content."""
        every = self.blend.curves if self.blend else [[]] * len(self.merits)
        return [each[:1] + [c for c in each[1:] if c.share >= LEAST_SHARE] for each in every]

    def inputs(self, prepared: Floats) -> tuple[torch.Tensor, ...]:
        """What `model` takes for these prepared spectra."""
        widening = self.density.novelty(prepared)
        if self.most_roughness:
            widening = np.maximum(widening, roughness(prepared) / self.most_roughness)
        inputs = [prepared, widening.reshape(-1, 1)]
        inputs += [self.blend.readings(prepared)] if self.blend else []
        return tuple(torch.tensor(each, dtype=torch.float32) for each in inputs)

    @torch.no_grad()
    def predict(self, prepared: Floats) -> Prediction:
        """What the runtime answers for these prepared spectra."""
        blocks = []
        for start in range(0, len(prepared), BLOCK_ROWS):
            answer = self.model(*self.inputs(prepared[start : start + BLOCK_ROWS]))
            blocks.append(answer.reshape(5, -1, len(self.merits)))
        rows = torch.cat(blocks, 1).numpy()
        rows[1:3, :, ~self.has_interval] = np.nan
        return Prediction(*rows)

    def bootstrap(self, prepared: Floats) -> Floats:
        """[N, replicas, K]: each bootstrap replica's contents."""
        if self.blend:
            return self.blend.members(prepared)[:, : self.replicas]
        assert isinstance(self.model, PaperComposer)
        return through(self.model.ensemble, prepared)


def fit_composition(
    data: TrainingSet,
    density: FittedDensity,
    preset: Literal["field", "paper"] = "field",
    seed: int = 0,
    level: float = LEVEL,
    replicas: int = REPLICAS,
    lines: Mapping[str, Sequence[ChosenLine]] | None = None,
    *,
    limits: bool = True,
) -> FittedComposition:
    """Fit bootstrap replicas, a model of their residual, intervals and limits.

    Args:
        data: the training set. An unknown content leaves the rest of its row in use.
        density: fitted on the same set.
        preset: `paper` is networks on NMF scores, with normal intervals from training residuals.
            `field` blends kernel ridge and single lines, with intervals from left-out standards.
        seed: for every random draw.
        level: the share of true contents that the intervals are to hold.
        replicas: how often the samples are resampled.
        lines: the analytes that are to be read from chosen lines alone, with those lines.
        limits: whether to find limits of detection, on which no content or interval rests.
    """
    check_interval_settings(level, replicas)
    own = _standards_density(data, density, preset, seed)
    rng, shots, data = np.random.default_rng(seed), len(data), data.as_answered()
    contents = Contents.of(data, rng)
    density, blend = own or density, None
    prepared, scatter = data.prepared(contents.rows), np.zeros(len(contents.oxides))
    model: Composer | PaperComposer
    with progress(f"Calibrating {len(contents.oxides)} analytes"):
        if preset == "paper":
            model, merits, factors = _fit_paper(data, contents, density, seed, level, replicas, rng)
        else:
            blend = fit_blend(data, contents, lines or {}, replicas, rng, limits=limits)
            model, merits, factors, scatter = calibrate(blend, prepared, contents, level)
    # What spots scatter by says nothing of the shots in one.
    of_spots = len(data) < shots
    return FittedComposition(
        model.eval(),
        density,
        own is not None,
        blend,
        merits,
        level,
        replicas,
        np.isfinite(factors),
        scatter * (not of_spots),
        most_roughness(prepared),
        of_spots,
    )


def _standards_density(
    data: TrainingSet, density: FittedDensity, preset: Literal["field", "paper"], seed: int
) -> FittedDensity | None:
    """One of the standards alone, if the set also holds samples that are novel to them."""
    certified = np.isfinite(data.composition).any(axis=1)
    if certified.all():
        return None
    own = fit_density(data.take(np.flatnonzero(certified)), preset, seed, density.false_alarm)
    others = np.flatnonzero(~certified)
    novel = np.concatenate([own.novelty(block) for block in data.blocks(others)]) > THRESHOLD
    return own if (np.bincount(data.sample[others], novel - 0.5) > 0).any() else None


def calibrate(
    blend: FittedBlend, prepared: Floats, contents: Contents, level: float
) -> tuple[Composer, dict[str, Merit], list[float], Doubles]:
    """With intervals from the errors and the model variances of standards that were left out."""
    members = blend.members(prepared)[:, :-1]
    replicas = members.shape[1]
    variance = _mean(np.square(members - blend.left_out[:, None]), blend.out_of_bag)
    terms, factors, merits, spread = [], [], {}, np.ones_like(variance)
    for k, rows, truth, sample in contents.by_oxide():
        name, content, model = contents.oxides[k], blend.left_out[rows, k], variance[rows, k]
        terms.append(fit_residual_terms(content, truth - content, model, sample))
        spread[rows, k] = spreads_to_score(content, truth - content, model, sample, level)
        factor = interval_factor(np.abs(truth - content) / spread[rows, k], sample, level)
        factors.append(factor if shows_error(truth, sample) else np.inf)
        merits[name] = merit_of(truth, content, sample, blend.bases[k])
    # A bare name may hide another unit, if its contents pass 100.
    wholes = np.array([whole_of(name) for name in merits])
    bounded = contents.parts | (wholes > WHOLE) | (np.nanmax(contents.values, axis=0) <= WHOLE)
    # A replica knows two thirds of the samples, so the fit to all of them is more accurate.
    answering = np.append(np.zeros(replicas), 1)
    intervals = _intervals(
        answering, replicas, terms, factors, np.where(bounded, wholes, UNBOUNDED)
    )
    error, run = contents.values - blend.left_out, runs_of(contents.sample, contents.spot)
    scatter = scatter_shares(error, spread, np.array(factors), contents.sample, run, level)
    return Composer(blend.model, intervals), merits, factors, scatter


def _fit_paper(
    data: TrainingSet,
    contents: Contents,
    density: FittedDensity,
    seed: int,
    level: float,
    replicas: int,
    rng: np.random.Generator,
) -> tuple[PaperComposer, dict[str, Merit], list[float]]:
    prepared, counts = data.prepared(contents.rows), bootstrap(contents.sample, replicas, rng)
    ensemble = fit_network_ensemble(density, prepared, contents, counts, seed)
    members = through(ensemble, prepared)
    fitted, left_out = members.mean(axis=1, dtype=float), _mean(members, (counts == 0).T)
    terms, factors, merits = [], [], {}
    for k, rows, truth, sample in contents.by_oxide():
        name, content = contents.oxides[k], fitted[rows, k]
        terms.append(fit_residual_terms(content, truth - content, 0 * content, sample))
        merits[name] = merit_of(truth, left_out[rows, k], sample)
        enough = shows_error(truth, sample) and merits[name].samples >= samples_needed(level)
        factors.append(NormalDist().inv_cdf((1 + level) / 2) if enough else np.inf)
        if shows_error(truth, sample) and not enough:
            needs = f"the paper's {100 * level:g}% level needs {samples_needed(level)} standards"
            log.warning("%s: no interval for %s: %s", data.name, name, needs)
    answering, ceiling = np.full(replicas, 1 / replicas), np.full(len(merits), UNBOUNDED)
    intervals = _intervals(answering, replicas, terms, factors, ceiling)
    return PaperComposer(ensemble, intervals), merits, factors


def check_interval_settings(level: float, replicas: int) -> None:
    """Refuse settings that no data could serve."""
    if not 0 < level < 1:
        raise InputError(f"the level must lie between 0 and 1, such as 0.95, not {level:g}")
    if replicas < FEWEST_REPLICAS:
        raise InputError(f"the bootstrap needs {FEWEST_REPLICAS} replicas or more, not {replicas}")
    if replicas > MOST_REPLICAS:
        raise InputError(f"the bootstrap takes at most {MOST_REPLICAS:,} replicas")


def _mean(members: Floats, chosen: Flags) -> Doubles:
    """Of [N, replicas, K] over each row's chosen replicas, or over all where it has none."""
    chosen = chosen | ~chosen.any(axis=1, keepdims=True)
    return np.asarray(members.mean(axis=1, where=chosen[:, :, None], dtype=np.float64))


def _intervals(
    answering: Doubles, replicas: int, terms: list[Doubles], factors: list[float], ceiling: Doubles
) -> Intervals:
    return Intervals(
        torch.from_numpy(answering),
        torch.arange(len(answering)) < replicas,
        ResidualModel(torch.from_numpy(np.stack(terms, axis=1))),
        torch.from_numpy(np.where(np.isfinite(factors), factors, 0)),
        torch.from_numpy(ceiling),
    )
