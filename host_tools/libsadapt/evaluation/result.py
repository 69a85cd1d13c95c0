"""What an evaluation found."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from libsadapt.arrays import Doubles, Flags, Floats, Indices, Names
from libsadapt.evaluation.class_scores import ClassScore, Naming, score_naming
from libsadapt.evaluation.difference import Difference, accuracy_difference, rmse_difference
from libsadapt.training.composition.curves import Curve
from libsadapt.training.composition.limits import Merit

Grouping = Literal["sample", "site", "label"]
MODEL, BASELINE = "model", "baseline"


@dataclass(frozen=True)
class Score:
    """One method on one oxide, averaged over the repeats. What cannot be measured is None.

    Args:
        rmse: in the content's unit.
        relative_rmse: over the standard deviation of the true contents.
        r2: the share of their variance that is explained.
        coverage: the share of true contents inside their intervals.
        width: the intervals' mean width.
        relative_width: over that same standard deviation.
    """

    rmse: float | None
    relative_rmse: float | None
    r2: float | None
    coverage: float | None
    width: float | None
    relative_width: float | None


@dataclass(frozen=True, eq=False)
class Estimates:
    """One method's answers, each [repeats, N, K], and NaN where it gave none."""

    content: Doubles
    low: Doubles
    high: Doubles

    def score(self, truth: Doubles, column: int) -> Score:
        """Against [N, K] true contents."""
        true = np.ma.masked_invalid(truth[:, column])
        content, low, high = (
            np.ma.masked_invalid(each[:, :, column]) for each in (self.content, self.low, self.high)
        )
        # Masked arithmetic also masks what is divided by a spread of zero.
        spread = np.ma.masked_equal(np.ma.atleast_1d(true.std()), 0)
        rmse = np.ma.sqrt(((content - true) ** 2).mean(axis=1))
        width = (high - low + 0 * true).mean(axis=1)
        covered = ((low <= true) & (true <= high)).mean(axis=1)
        figures = rmse, rmse / spread, 1 - (rmse / spread) ** 2, covered, width, width / spread
        return Score(*(float(each.mean()) if each.count() else None for each in figures))


@dataclass(frozen=True, eq=False)
class Example:
    """A spectrum, and what the model makes of it.

    Args:
        name: its sample or its source.
        wavelength: [bins] in nm.
        light: [bins] of unit area.
        oxides: the K analytes.
        replicas: [replicas, K] each bootstrap replica's contents.
        answer: [3, K] the contents, lows and highs.
        truth: [K], NaN where unknown.
    """

    name: str
    wavelength: Doubles
    light: Floats
    oxides: tuple[str, ...]
    replicas: Floats
    answer: Floats
    truth: Doubles


@dataclass(frozen=True, eq=False)
class Calibration:
    """What a page shows of the composition model itself.

    Args:
        merits: each analyte's limits, in the model that `train` fits to all the training spectra.
        curves: that model's single lines.
        samples: the names of their standards, by number.
        held_out: one of the scored spectra, chosen at random.
        generated: a spectrum drawn from the flow.
    """

    merits: dict[str, Merit]
    curves: dict[str, list[Curve]]
    samples: dict[int, str]
    held_out: Example
    generated: Example


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Several methods' answers for N spectra.

    The methods are `model` and `baseline`, which were fitted without each spectrum's sample, or
    else finished models, by the names that they were given under.

    Args:
        name: the set's.
        simulated: whether the spectra were not measured.
        samples_known: whether the user named the samples.
        per_spot: whether the N spectra are spots, each at the `row` of one of its first shots.
        row: [N] each spectrum's place among those that were read.
        sample: [N] its physical sample.
        fold: [repeats, N] the fold that held it out.
        label: [N] its true material, or "".
        trained: [repeats, N] whether a model that answered it knew that material.
        namings: each method's labels. Empty if classes were not scored.
        oxides: the K analytes. Empty if contents were not scored.
        truth: [N, K], NaN where unknown.
        estimates: each method's contents.
        level: the intervals' of the contents. None if finished models differ in it.
        preset: the recipe of `model`. None for finished models.
        calibration: None for those, too, and without contents.
        models: each finished model's id.
        group_by: what each fold left out whole.
        notes: what else a reader of the scores must know.
    """

    name: str
    simulated: bool
    samples_known: bool
    per_spot: bool
    row: Indices
    sample: Names
    fold: Indices
    label: Names
    trained: Flags
    namings: dict[str, Naming]
    oxides: tuple[str, ...]
    truth: Doubles
    estimates: dict[str, Estimates]
    level: float | None
    preset: str | None = None
    calibration: Calibration | None = None
    models: dict[str, str] = field(default_factory=dict)
    group_by: Grouping = "sample"
    notes: tuple[str, ...] = ()

    @property
    def methods(self) -> list[str]:
        """Their names, in order."""
        return list(self.models) or [MODEL, BASELINE]

    @cached_property
    def class_scores(self) -> dict[str, ClassScore]:
        """For each method, how well it named the materials."""
        return {
            method: score_naming(naming, self.label, self.sample, self.trained)
            for method, naming in self.namings.items()
        }

    @cached_property
    def scores(self) -> dict[str, dict[str, Score]]:
        """For each method, each analyte's score."""
        return {
            method: {oxide: each.score(self.truth, k) for k, oxide in enumerate(self.oxides)}
            for method, each in self.estimates.items()
        }

    def mean(self, method: str, figure: str) -> float | None:
        """A field of `Score`, averaged over the analytes that have it."""
        values = [getattr(score, figure) for score in self.scores.get(method, {}).values()]
        values = [value for value in values if value is not None]
        return float(np.mean(values)) if values else None

    @cached_property
    def differences(self) -> list[Difference]:
        """The model against the baseline, or each later finished model against the first."""
        first, *later = self.methods if self.models else (BASELINE, MODEL)
        sample, found = np.broadcast_to(self.sample, self.fold.shape), []
        for names in ((method, first) for method in later):
            if self.namings.keys() >= set(names):
                ours, theirs = ((self.namings[n].label == self.label)[self.trained] for n in names)
                found.append(accuracy_difference(names, ours, theirs, sample[self.trained]))
            if self.estimates.keys() >= set(names):
                errors = np.stack([self.estimates[n].content - self.truth for n in names])
                both = np.isfinite(errors[0] + errors[1])
                shared = np.flatnonzero(both.any(axis=(0, 1))).tolist()
                for k in shared:
                    error, against = errors[..., k][:, both[..., k]]
                    samples = sample[both[..., k]]
                    found.append(
                        rmse_difference(names, self.oxides[k], error, against, samples, len(shared))
                    )
        return found

    @property
    def design(self) -> str:
        """How the spectra were held out, in words."""
        kind = "simulated " * self.simulated + ("spots" if self.per_spot else "spectra")
        size = f"{len(self.row):,} {kind} of {len(np.unique(self.sample)):,} samples"
        if not self.samples_known:
            size += " (told apart by their compositions)" if self.oxides else " (not named)"
        if self.models:
            return size
        if not self.fold.any():
            return f"{size}, held out"
        repeats = f", averaged over {len(self.fold)} assignments" if len(self.fold) > 1 else ""
        return f"{size}, in {self.fold.max() + 1} folds by {self.group_by}{repeats}"
