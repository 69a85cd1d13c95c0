"""Fitting the spectral density, and the novelty threshold that goes with it."""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Literal

import numpy as np
import torch
from torch import nn

from libsadapt.arrays import Doubles, Flags, Floats, Indices
from libsadapt.errors import InputError
from libsadapt.preparation.front_end import FrontEnd
from libsadapt.progress import progress
from libsadapt.training.by_sample import deal_folds, sample_weights, specimens, thin
from libsadapt.training.density.flow import fit_flows
from libsadapt.training.density.nmf import fit_nmf
from libsadapt.training.density.subspaces import AugmentedView
from libsadapt.training.perturbation import Perturbation, line_width
from libsadapt.training.training_set import TrainingSet
from libsadapt.training.views import through, view_of
from libsadapt_models.affine import affine
from libsadapt_models.flow import RealNvp
from libsadapt_models.nmf import NmfProjection
from libsadapt_models.novelty import NegativeLogDensity, Novelty, Residual
from libsadapt_models.view import View

FALSE_ALARM = 0.05
THRESHOLD = 1.0
MOST_ROWS = 1600
FOLDS = 4
# Folds are run until this many samples have been held out.
ENOUGH_HELD_OUT = 80
# Fewer would show the spread of shots, and not that of a material.
SAMPLES_FOR_A_CENTRE = 4
# The density's and the residual's. Below these, a limit would lie in rounding error.
LEAST_LIMITS = (1.0, 1e-4)

# Another day, gas or laser. The residual looks for lines that are new, so it can allow all this.
ANOTHER_DAY = Perturbation(
    lines=0.8, glow=0.45, continuum=0.2, shift=0.07, blur=(-0.5, 0.5), response=0.18, noise=1.0
)
# The density judges proportions, so it allows for the instrument, and for the plasma only as far
# as few samples fail to show its variety: this much, divided by their number. The distance
# that it allows grows by the same share.
SAME_PLASMA = Perturbation(shift=0.015, blur=(-0.3, 0.3), response=0.06, noise=2.0)
UNSEEN_VARIETY = 4.0
QUARTILE = NormalDist().inv_cdf(0.75)


@dataclass(frozen=True, eq=False)
class FittedDensity:
    """The density of the training spectra. A spectrum is novel if its novelty is above 1.

    Args:
        front_end: what prepares spectra for it.
        model: from prepared spectra [N, bins] to novelty [N, 1].
        view: from prepared spectra to those that the NMF basis explains.
        nmf: from viewed spectra to scores.
        flow: the density of the scores.
        false_alarm: the share of held-out samples that it flags, under day-to-day change.
        validation: held-out figures, for the manifest.
    """

    front_end: FrontEnd
    model: Novelty
    view: View
    nmf: NmfProjection
    flow: RealNvp
    false_alarm: float
    validation: dict[str, float | int]

    def novelty(self, prepared: Floats) -> Floats:
        """[N], in PyTorch."""
        return through(self.model, prepared)[:, 0]


def fit_density(
    data: TrainingSet,
    preset: Literal["field", "paper"] = "field",
    seed: int = 0,
    false_alarm: float = FALSE_ALARM,
) -> FittedDensity:
    """Fit NMF, the flow and the residual's basis, and set the threshold on held-out samples.

    Args:
        data: the training set. A large one is thinned, sample by sample.
        preset: `paper` factorises spectra of unit area, and `field` their square roots.
        seed: for every random draw.
        false_alarm: the share of familiar samples that may be flagged, under day-to-day change.
    """
    if not 0 < false_alarm < 1:
        raise InputError(f"the false-alarm rate must lie between 0 and 1, not {false_alarm:g}")
    rng = np.random.default_rng(seed)
    unseen = UNSEEN_VARIETY / _variety(data)
    unit = _units(data)
    rows = thin(unit, MOST_ROWS, rng)
    data, unit = data.take(rows), unit[rows]
    group = _groups(data)
    with progress("Fitting the spectral density"):
        usual, lines = _in_both_views(data, int(preset == "field"), unseen, rng)
        nmf = fit_nmf(usual.recorded, unit, rng)
        scores = through(nmf, usual.recorded)

        splits = _splits(unit, data.label, rng)
        *flows, last = fit_flows([(scores[t], scores[held]) for t, held in splits], scores, seed)
        augmented, recorded, held_units = [], [], []
        for (trained, held), own in zip(splits, flows, strict=True):
            density = NegativeLogDensity(
                usual.distance(trained, group), nmf, own.flow, own.usual_gain
            )
            pairs = (density, usual), (Residual(lines.projection(trained)), lines)
            drawn = held[usual.source]
            augmented.append(
                np.hstack([through(measure, of.augmented[drawn]) for measure, of in pairs])
            )
            recorded.append(
                np.hstack([through(measure, of.recorded[held]) for measure, of in pairs])
            )
            held_units.append(unit[usual.source[drawn]])

        everything = np.ones(len(data), bool)
        flow, steps, usual_gain = last.flow, last.steps, last.usual_gain
        limits = _limits(
            np.vstack(augmented), sample_weights(np.concatenate(held_units)), false_alarm
        )
        scale = affine(torch.from_numpy(np.diag(1 / (limits * [(1 + unseen) ** 2, 1]))))
        distance = usual.distance(everything, group)
        # An untrained flow adds nothing, so a device is spared it and the NMF.
        measure = NegativeLogDensity(distance, nmf, flow, usual_gain) if steps else distance
        model = Novelty(
            nn.Sequential(usual.view, measure),
            nn.Sequential(lines.view, Residual(lines.projection(everything))),
            scale,
        )
    # As `Novelty` has it, the first measure is a squared distance.
    held_out = np.power(through(scale, np.vstack(recorded)).clip(1e-12), [0.5, 1]).max(axis=1)
    flagged, logarithm = held_out > THRESHOLD, np.log(held_out)
    validation = {
        "nmf_rank": len(nmf.basis),
        "flow_gain_nats": usual_gain,
        "held_out_samples": len(np.unique(data.sample[np.isin(unit, np.concatenate(held_units))])),
        "held_out_novel": float(flagged.mean()),
        "held_out_log_median": float(np.median(logarithm)),
        "held_out_log_spread": float(
            np.median(np.abs(logarithm - np.median(logarithm))) / QUARTILE
        ),
    }
    return FittedDensity(
        data.front_end, model.eval(), usual.view, nmf, flow, false_alarm, validation
    )


def _in_both_views(
    data: TrainingSet, roots: int, unseen: float, rng: np.random.Generator
) -> tuple[AugmentedView, AugmentedView]:
    """The spectra as the density sees them, and as the residual does, each with what it allows."""
    usual = view_of(data.front_end, roots=roots, continuum=True)
    lines = view_of(data.front_end, roots=1, continuum=False)
    width = line_width(data)
    same_plasma = replace(SAME_PLASMA, width=width, lines=unseen, continuum=0.7 * unseen)
    return (
        AugmentedView.draw(data, usual, same_plasma, rng),
        AugmentedView.draw(data, lines, replace(ANOTHER_DAY, width=width), rng),
    )


def _variety(data: TrainingSet) -> int:
    """How many different things the set is known to hold."""
    counted = np.isfinite(data.composition).any(axis=1) | data.samples_known
    return max(len(np.unique(specimens(data)[counted])), len(data.classes), 4)


def _groups(data: TrainingSet) -> Indices:
    """What has a centre of its own: each class with enough samples, and all the rest together."""
    label = data.label + 1
    samples = np.bincount(np.unique([label, specimens(data)], axis=1)[0])
    return np.where((samples[label] >= SAMPLES_FOR_A_CENTRE) & data.samples_known, label, 0)


def _units(data: TrainingSet) -> Indices:
    """What is held out together: a sample, but a shot where a class or the set has just one."""
    unit = specimens(data).copy()
    for label in np.unique(data.label):
        rows = np.flatnonzero(data.label == label)
        if len(np.unique(unit[rows])) == 1:
            unit[rows] = unit.max() + 1 + np.arange(len(rows))
    return unit


def _splits(unit: Indices, label: Indices, rng: np.random.Generator) -> list[tuple[Flags, Flags]]:
    """Rows to train on and to hold out. A class's only spectrum would be held out as a stranger."""
    fold = deal_folds(unit, FOLDS, rng, label)
    fold[np.bincount(label + 1)[label + 1] == 1] = -1
    held = [fold == each for each in np.unique(fold[fold >= 0])]
    counts = np.array([len(np.unique(unit[rows])) for rows in held])
    held = held[: np.count_nonzero(counts.cumsum() - counts < ENOUGH_HELD_OUT)]
    everything = np.ones(len(unit), bool)
    return [(~rows, rows) for rows in held if not rows.all()] or [(everything, everything)]


def _limits(measures: Floats, weights: Doubles, false_alarm: float) -> Doubles:
    """A limit for each measure, so that `false_alarm` of the rows pass one, either as often."""

    def limit(values: Floats, share: float) -> float:
        return float(np.quantile(values, 1 - share, weights=weights, method="inverted_cdf"))

    limits = np.maximum([limit(each, false_alarm / 2) for each in measures.T], LEAST_LIMITS)
    together = limit((measures / limits).max(axis=1), false_alarm)
    return np.asarray(np.maximum(limits * together, LEAST_LIMITS), np.float64)
