"""Training fold by fold as `train` would, and answering as `predict` would.

Labels and warnings come from the runtime, which alone decides them. Contents are the same in
PyTorch, which spares each fold the lowering of its composition model.
"""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from libsadapt.arrays import Doubles, Flags, Floats, Indices
from libsadapt.bundle.writing import write_bundle
from libsadapt.client.answers import Answers
from libsadapt.evaluation.answering import answer
from libsadapt.evaluation.class_scores import Naming
from libsadapt.evaluation.coordinates import baseline_coordinates
from libsadapt.evaluation.folds import Folds
from libsadapt.evaluation.lda import tuned_lda
from libsadapt.evaluation.pls import pls_with_intervals
from libsadapt.evaluation.result import (
    BASELINE,
    MODEL,
    Calibration,
    Estimates,
    Evaluation,
    Example,
)
from libsadapt.evaluation.samples import (
    UNNAMED,
    drift_notes,
    sample_names,
    spot_numbers,
    under_correction,
)
from libsadapt.lowering.model import lower_model
from libsadapt.progress import log
from libsadapt.spectra import Spectra
from libsadapt.spectra.axis import Resampler
from libsadapt.training.by_sample import specimens
from libsadapt.training.composition.chosen_lines import ChosenLine
from libsadapt.training.composition.contents import FEWEST_SAMPLES
from libsadapt.training.composition.fitting import FittedComposition, fit_composition
from libsadapt.training.density.fitting import FittedDensity, fit_density
from libsadapt.training.model import FittedModel, fit_model
from libsadapt.training.threads import one_thread
from libsadapt.training.training_set import TrainingSet, gather
from libsadapt_models.draws import SpectrumDraws


@dataclass(frozen=True)
class Recipe:
    """What `train` would be told."""

    preset: Literal["field", "paper"]
    seed: int
    level: float
    replicas: int
    lines: dict[str, list[ChosenLine]]

    def model(self, data: TrainingSet, *, limits: bool = True) -> FittedModel:
        """Every part, with or without `limits` of detection."""
        if not _composes(data):
            data = replace(data, composition=data.composition[:, :0], oxides=())
        return fit_model(
            data,
            self.preset,
            self.seed,
            level=self.level,
            replicas=self.replicas,
            lines=self.lines,
            limits=limits,
        )

    def composition(
        self, data: TrainingSet, density: FittedDensity | None = None, *, limits: bool = True
    ) -> FittedComposition | None:
        """The composition model alone, if there are standards enough."""
        if not _composes(data):
            return None
        density = density or fit_density(data, self.preset, self.seed)
        settings = self.preset, self.seed, self.level, self.replicas, self.lines
        return fit_composition(data, density, *settings, limits=limits)


def _composes(data: TrainingSet) -> bool:
    sample, known = specimens(data), np.isfinite(data.composition)
    return any(len(np.unique(sample[rows])) >= FEWEST_SAMPLES for rows in known.T)


@one_thread()
def validate(folds: Folds, recipe: Recipe) -> Evaluation:
    """Answer each fold's spectra with a model and baselines that were fitted to the others."""
    tally = _Tally(folds, recipe)
    repeats, count = len(folds.fold), folds.fold.max() + 1
    for repeat, number in np.ndindex(repeats, count):
        log.info("Fold %d of %d", repeat * count + number + 1, repeats * count)
        if (held := tally.fold[repeat] == number).any():
            with _quietly():
                tally.add(repeat, held, folds.training_spectra(repeat, number))
    return tally.evaluation()


@contextmanager
def _quietly() -> Iterator[None]:
    """Each fold would repeat the notices of the whole set."""

    def never(_: logging.LogRecord) -> bool:
        return False

    log.addFilter(never)
    try:
        yield
    finally:
        log.removeFilter(never)


def _as_recorded(data: TrainingSet, spectra: Spectra) -> TrainingSet:
    """Training undoes the drift that a device had found in a shot, and `predict` does not."""
    places, binned = under_correction(spectra, data.origin), data.binned.copy()
    resample = Resampler.between(spectra.wavelength, data.front_end.wavelength)
    for start, block in spectra.take(data.origin[places]).blocks():
        binned[places[start : start + len(block)]] = data.front_end.bin(resample(block))
    return replace(data, binned=binned)


class _Tally:
    """The answers so far, for the rows of `folds.compared`, or for their spots."""

    def __init__(self, folds: Folds, recipe: Recipe) -> None:
        self._folds, self._recipe = folds, recipe
        shots = _as_recorded(folds.data.take(folds.compared), folds.spectra)
        self._data = data = shots.as_answered()
        numbers = shots.answer_numbers
        self.fold = folds.fold[:, folds.compared[np.unique(numbers, return_index=True)[1]]]
        self._sample = specimens(data)
        self._names = sample_names(folds.spectra, data.origin, self._sample)
        self._coordinates = baseline_coordinates(
            folds.spectra.take(shots.origin), data.front_end.wavelength, numbers
        )
        self._classes = np.array([*data.classes, ""])
        self._label, self._warning, self._linear = np.full((3, *self.fold.shape), "", object)
        self._confidence = np.full(self.fold.shape, np.nan, np.float32)
        self._trained = np.zeros(self.fold.shape, bool)
        self._oxides = data.oxides if folds.contents else ()
        known = data.composition[:, : len(self._oxides)].astype(np.float64)
        self._truth = np.where(np.isfinite(known), known, np.nan)
        self._model, self._pls = np.full((2, 3, len(self.fold), *known.shape), np.nan)
        self._last: tuple[FittedComposition, Indices, Spectra, TrainingSet] | None = None

    def add(self, repeat: int, held: Flags, training: Spectra) -> None:
        data = gather(training, self._data.front_end.preparation)
        # Of several folds, the limits that are reported are those of the whole set's model.
        limits = bool(self.fold.max() == 0)
        if self._folds.classes:
            fitted = self._recipe.model(data, limits=limits)
            self._name(repeat, held, fitted)
            composition = fitted.composition
        else:
            composition = self._recipe.composition(data, limits=limits)
        rows = np.flatnonzero(held & np.isfinite(self._truth).any(axis=1))
        if composition and len(rows):
            self._measure(repeat, held, rows, composition)
            self._last = composition, rows, training, data

    def _name(self, repeat: int, held: Flags, fitted: FittedModel) -> None:
        data = self._data
        answers, place = _through_runtime(fitted, self._folds.spectra, data.origin[held])
        assert answers.label is not None
        assert answers.confidence is not None
        assert answers.warning is not None
        self._label[repeat, held] = answers.label[place]
        self._confidence[repeat, held] = answers.confidence[place]
        self._warning[repeat, held] = answers.warning[place]
        self._trained[repeat, held] = np.isin(self._classes[data.label[held]], fitted.data.classes)
        known = ~held & (data.label >= 0)
        taught = self._coordinates[known], data.label[known], self._sample[known]
        linear = tuned_lda(*taught, self._coordinates[held], self._recipe.seed)
        self._linear[repeat, held] = self._classes[linear]

    def _measure(self, repeat: int, held: Flags, rows: Indices, fitted: FittedComposition) -> None:
        found, recipe = fitted.predict(self._data.prepared(rows)), self._recipe
        cells = np.ix_(rows, np.array([self._oxides.index(oxide) for oxide in fitted.oxides]))
        ends = found.content, found.low, found.high
        for kept, values in zip(self._model[:, repeat], ends, strict=True):
            kept[cells] = values
        self._pls[:, repeat, rows] = pls_with_intervals(
            self._coordinates, self._truth, self._sample, ~held, recipe.level, recipe.seed
        )[:, rows]

    def evaluation(self) -> Evaluation:
        folds, data, scored = self._folds, self._data, self.fold[0] >= 0
        namings, estimates = {}, {}
        if folds.classes:
            label, warning, linear = (
                each[:, scored].astype(np.str_)
                for each in (self._label, self._warning, self._linear)
            )
            namings[MODEL] = Naming(label, self._confidence[:, scored], warning)
            namings[BASELINE] = Naming(linear)
        if folds.contents:
            estimates[MODEL] = Estimates(*self._model[:, :, scored])
            estimates[BASELINE] = Estimates(*self._pls[:, :, scored])
        drifted = drift_notes(folds.spectra, data.origin[scored])
        told_apart = data.samples_known or np.isfinite(data.composition).any()
        return Evaluation(
            name=data.name,
            simulated=folds.spectra.simulated,
            samples_known=data.samples_known,
            per_spot=data.front_end.preparation.per_spot,
            row=data.origin[scored],
            sample=self._names[scored],
            fold=self.fold[:, scored],
            label=self._classes[data.label[scored]],
            trained=self._trained[:, scored],
            namings=namings,
            oxides=self._oxides,
            truth=self._truth[scored],
            estimates=estimates,
            level=self._recipe.level,
            preset=self._recipe.preset,
            calibration=self._calibration(),
            group_by=folds.group_by,
            notes=(*folds.notes, *drifted, *(() if told_apart else (UNNAMED,))),
        )

    def _calibration(self) -> Calibration | None:
        """The limits of the whole set's model, and examples from the last fold's."""
        if self._last is None:
            return None
        (last, rows, spectra, data), recipe = self._last, self._recipe
        whole = last
        if self.fold.max() > 0:
            # The default's limits and curves do not rest on its density, the slowest part to fit.
            spare = last.density if recipe.preset == "field" else None
            spectra, data = self._folds.spectra, self._folds.data
            whole = recipe.composition(data, spare) or last
        names = sample_names(spectra, data.origin, sample := specimens(data))
        row, density = int(np.random.default_rng(recipe.seed).choice(rows)), last.density
        truth = self._truth[row, [self._oxides.index(oxide) for oxide in last.oxides]]
        draws = SpectrumDraws(density.flow, density.nmf.basis, density.view.scaling.roots)
        drawn = draws.light(draws.scores(1, recipe.seed)).numpy()
        return Calibration(
            merits=whole.merits,
            curves=dict(zip(whole.oxides, whole.curves, strict=True)),
            samples=dict(zip(sample.tolist(), names.tolist(), strict=True)),
            held_out=_example(str(self._names[row]), self._data.binned[[row]], truth, last),
            generated=_example("Generated", drawn, np.full(len(truth), np.nan), last),
        )


def _through_runtime(
    fitted: FittedModel, spectra: Spectra, rows: Indices
) -> tuple[Answers, Indices]:
    """The answers for the whole spots that these rows are of, and each row's place among them."""
    # The composition model warns only of spectra that are unlike those that had contents.
    if np.isfinite(fitted.data.composition).any(axis=1).all():
        fitted = replace(fitted, composition=None)
    spot = spot_numbers(spectra)
    sent = np.flatnonzero(np.isin(spot, spot[rows]))
    with tempfile.TemporaryDirectory() as scratch:
        bundle = write_bundle(Path(scratch, "model"), {}, lower_model(fitted))
        answers, firsts = answer(bundle, [spectra.take(sent)], None)
    return answers, np.searchsorted(sent[firsts], rows, side="right") - 1


def _example(name: str, binned: Floats, truth: Doubles, fitted: FittedComposition) -> Example:
    front_end = fitted.density.front_end
    prepared = front_end.prepare(binned)
    answer = fitted.predict(prepared)
    light = np.square(prepared[0]) if fitted.density.view.rooted else prepared[0]
    return Example(
        name=name,
        wavelength=front_end.bin_wavelength,
        light=light / light.sum(),
        oxides=fitted.oxides,
        replicas=fitted.bootstrap(prepared)[0],
        answer=np.vstack([answer.content, answer.low, answer.high]),
        truth=truth,
    )
