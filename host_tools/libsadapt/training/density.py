"""Fitting the spectral density, and the novelty threshold that goes with it."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from scipy.ndimage import minimum_filter1d
from torch import nn

from libsadapt.arrays import Doubles, Flags, Floats, Indices
from libsadapt.errors import InputError
from libsadapt.progress import progress
from libsadapt.training.by_sample import deal_folds, sample_weights, specimens, thin
from libsadapt.training.flow import fit_flow
from libsadapt.training.front_end import FrontEnd
from libsadapt.training.nmf import fit_nmf
from libsadapt.training.ordinary_change import Change, changed, line_width
from libsadapt.training.training_set import TrainingSet
from libsadapt.training.views import principal_axes, through, view_of
from libsadapt_models.affine import affine
from libsadapt_models.flow import RealNvp
from libsadapt_models.nmf import NmfProjection
from libsadapt_models.novelty import Novelty, Residual, Surprise
from libsadapt_models.view import View

FALSE_ALARM = 0.05
THRESHOLD = 1.0
MOST_ROWS = 1600
FOLDS = 4
# Folds are run until this many samples have been held out.
ENOUGH_HELD_OUT = 150
DRAWS = 300
DENSITY_AXES = 40
LINE_AXES, CHANGE_AXES = 32, 8

# Another day, gas or laser. The residual looks for lines that are new, so it can allow all this.
ANOTHER_DAY = Change(lines=0.7, response=0.3, shift=0.1, blur=0.5, glow=0.3, noise=1.0)
# The density judges proportions. Few samples show little of their variety, so what it allows is
# this for one sample, and shrinks with the square root of their number.
UNSEEN_VARIETY = Change(lines=1.6, response=1.0, shift=0.05, blur=0.3, glow=0.0, noise=1.0)


@dataclass(frozen=True, eq=False)
class FittedDensity:
    """The density of the training spectra. A spectrum is novel if its novelty is above 1.

    Args:
        front_end: what prepares spectra for it.
        model: from prepared spectra [N, bins] to novelty [N, 1].
        view: from prepared spectra to those that the NMF basis explains.
        nmf: from viewed spectra to scores.
        flow: the density of the scores.
        false_alarm: the share of held-out samples that it flags, under ordinary change.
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


class _Spectra:
    """The rows that the density is fitted on, in each form that it needs."""

    def __init__(self, data: TrainingSet, view: View, rng: np.random.Generator) -> None:
        self.front_end, self.binned, self.rng = data.front_end, data.binned, rng
        self.view, self.lines_view = view, view_of(data.front_end, roots=1, continuum=False)
        prepared = data.prepared()
        self.viewed, self.lines = through(view, prepared), through(self.lines_view, prepared)
        self.width = line_width(np.square(self.lines[:: 1 + len(data) // 100]))

    def draw(self, rows: Indices, change: Change, view: View) -> Floats:
        binned = self.binned[rows]
        continuum = minimum_filter1d(binned, 2 * self.lines_view.scaling.reach + 1, axis=1)
        if not self.lines_view.scaling.reach:
            continuum = np.zeros_like(binned)
        light = changed(binned, continuum, self.width, change, self.rng)
        return through(view, self.front_end.prepare(light))

    def whitening(self, rows: Indices) -> nn.Linear:
        mean = self.viewed[rows].mean(axis=0)
        centred = self.viewed[rows] - mean
        axes = principal_axes(centred, min(DENSITY_AXES, 1 + len(rows) // 3))
        variance = np.square(centred @ axes.T).mean(axis=0) + 1e-6 * np.square(mean).sum()
        weight = torch.from_numpy(axes / np.sqrt(variance)[:, None])
        return affine(weight, -weight @ torch.from_numpy(mean))

    def residual(self, rows: Indices) -> Residual:
        axes = principal_axes(self.lines[rows], min(LINE_AXES, self.front_end.bins // 4))
        moved = self.draw(self.rng.choice(rows, DRAWS), ANOTHER_DAY, self.lines_view)
        more = principal_axes(moved - moved @ axes.T @ axes, min(CHANGE_AXES, len(axes)))
        return Residual(affine(torch.linalg.qr(torch.from_numpy(np.vstack([axes, more]).T))[0].T))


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
        false_alarm: the share of familiar samples that may be flagged, under ordinary change.
    """
    if not 0 < false_alarm < 1:
        raise InputError(f"the false-alarm rate must lie between 0 and 1, not {false_alarm:g}")
    rng = np.random.default_rng(seed)
    variety = _variety(data)
    unit = _units(data)
    rows = thin(unit, MOST_ROWS, rng)
    data, unit = data.take(rows), unit[rows]
    with progress("Fitting the spectral density"):
        view = view_of(data.front_end, roots=int(preset == "field"), continuum=True)
        spectra = _Spectra(data, view, rng)
        nmf = fit_nmf(spectra.viewed, unit, rng)
        scores = through(nmf, spectra.viewed)
        shrunk = {key: getattr(UNSEEN_VARIETY, key) / variety**0.5 for key in ("lines", "response")}
        allowed = replace(UNSEEN_VARIETY, **shrunk)

        flows, drawn, plain, held_units = [], [], [], []
        for trained, held in _splits(unit, data.label, rng):
            flows.append(fit_flow(scores[trained], seed, held_out=scores[held]))
            surprise = Surprise(spectra.whitening(trained), nmf, flows[-1].flow)
            residual = spectra.residual(trained)
            weights = sample_weights(unit[held])
            chosen = rng.choice(held, DRAWS, p=weights / weights.sum())
            viewed = spectra.draw(chosen, allowed, view)
            lines = spectra.draw(chosen, ANOTHER_DAY, spectra.lines_view)
            drawn.append(np.hstack([through(surprise, viewed), through(residual, lines)]))
            viewed, lines = spectra.viewed[chosen], spectra.lines[chosen]
            plain.append(np.hstack([through(surprise, viewed), through(residual, lines)]))
            held_units.extend(np.unique(unit[held]))
            if len(held_units) >= ENOUGH_HELD_OUT:
                break

        everything = np.arange(len(data))
        flow = fit_flow(scores, seed, steps=int(np.median([each.steps for each in flows]))).flow
        gain = float(np.mean([each.gain for each in flows]))
        scale = _scale(np.vstack(drawn).astype(np.float64), 2 * gain, false_alarm)
        model = Novelty(
            nn.Sequential(view, Surprise(spectra.whitening(everything), nmf, flow)),
            nn.Sequential(spectra.lines_view, spectra.residual(everything)),
            scale,
        )
    validation = {
        "nmf_rank": len(nmf.basis),
        "flow_gain_nats": gain,
        "held_out_samples": len(held_units),
        "held_out_novel": float((through(scale, np.vstack(plain)).max(axis=1) > THRESHOLD).mean()),
    }
    return FittedDensity(data.front_end, model.eval(), view, nmf, flow, false_alarm, validation)


def _variety(data: TrainingSet) -> int:
    """How many different things the set is known to hold."""
    counted: Flags = np.isfinite(data.composition).any(axis=1) | data.samples_known
    return max(len(np.unique(specimens(data)[counted])), len(data.classes), 4)


def _units(data: TrainingSet) -> Indices:
    """What is held out together: a sample, but a shot where a class or the set has just one."""
    unit = specimens(data).copy()
    for label in np.unique(data.label):
        rows = np.flatnonzero(data.label == label)
        if len(np.unique(unit[rows])) == 1:
            unit[rows] = unit.max() + 1 + np.arange(len(rows))
    return unit


def _splits(
    unit: Indices, label: Indices, rng: np.random.Generator
) -> list[tuple[Indices, Indices]]:
    """Rows to train on and to hold out. A class's only spectrum would be held out as a stranger."""
    fold = deal_folds(unit, FOLDS, rng, label)
    fold[np.bincount(label + 1)[label + 1] == 1] = -1
    rows = np.arange(len(unit))
    splits = [(rows[fold != each], rows[fold == each]) for each in np.unique(fold[fold >= 0])]
    return [split for split in splits if len(split[0])] or [(rows, rows)]


def _scale(measures: Doubles, offset: float, false_alarm: float) -> nn.Linear:
    """The layer that leaves `false_alarm` of these rows above 1, with each measure as to blame."""
    offsets = np.array([offset, 0.0])
    limits = np.maximum(np.quantile(measures + offsets, 1 - false_alarm / 2, axis=0), [1, 1e-4])
    together = np.quantile(((measures + offsets) / limits).max(axis=1), 1 - false_alarm)
    limits *= max(together, 0.5)
    return affine(torch.from_numpy(np.diag(1 / limits)), torch.from_numpy(offsets / limits))
