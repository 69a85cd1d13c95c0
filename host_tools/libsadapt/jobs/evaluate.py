"""`evaluate`: how well a model does on new samples."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

from libsadapt.bundle import Bundle
from libsadapt.errors import InputError
from libsadapt.evaluation.files import write_predictions, write_summary
from libsadapt.evaluation.finished import score_finished
from libsadapt.evaluation.folds import cross_folds, held_out_fold
from libsadapt.evaluation.result import Evaluation, Grouping
from libsadapt.jobs.predict import read_for
from libsadapt.jobs.train import Preset, preparation_for
from libsadapt.process import keep_freed_memory
from libsadapt.reading import Input, ReadOptions, read
from libsadapt.reports.evaluation.report import write_evaluation_report
from libsadapt.spectra import Preparation
from libsadapt.staging import staged_folder
from libsadapt.training.composition.chosen_lines import Lines, chosen_lines
from libsadapt.training.training_set import gather

FOLDS, LEVEL, REPLICAS = 5, 0.95, 100
MOST_REPEATS = 100
Model = str | os.PathLike[str]


def evaluate(
    *inputs: Input,
    out: str | os.PathLike[str] | None = None,
    models: Model | Sequence[Model] = (),
    test: Input | Sequence[Input] = (),
    folds: int = FOLDS,
    repeats: int = 1,
    preset: Preset = "field",
    seed: int = 0,
    preparation: Preparation | None = None,
    reading: ReadOptions | None = None,
    level: float = LEVEL,
    replicas: int = REPLICAS,
    lines: Lines | None = None,
    group_by: Grouping = "sample",
    classes: bool = True,
) -> Evaluation:
    """Score the model that `train` would fit, or finished ones, on samples that they never saw.

    Without `models`, its labels stand beside those of PCA and LDA, and its contents beside PLS's.

    Args:
        inputs: files, folders or `Spectra`, with labels or compositions.
        out: a folder for `predictions.csv`, `summary.json` and `report.html`.
        models: finished models to score as they are. Each later one is compared with the first.
        test: spectra to hold out, in place of cross-validation.
        folds: how many parts the samples are dealt into.
        repeats: how many random assignments to folds are averaged.
        preset: `field` is what measures best, and `paper` is each paper's recipe.
        seed: decides the folds, and every draw of the fits.
        preparation: ranges, masks and field practice. With `per_spot`, spots are scored.
        reading: how to read the files, their labels and their compositions.
        level: how often an interval should hold its true content.
        replicas: bootstrap replicas.
        lines: analytes to read from chosen lines alone, as in `train`.
        group_by: what a fold leaves out whole: each `sample`, `site` or `label`.
        classes: False scores the contents alone, which is quicker.
    """
    if folds < 2 or not 1 <= repeats <= MOST_REPEATS:
        raise InputError(f"an evaluation needs 2 or more folds, and 1 to {MOST_REPEATS} repeats")
    if out is not None and Path(out).is_file():
        raise InputError(f"{out}: is a file, but the output is a folder")
    preparation, reading = preparation_for(preset, preparation), reading or ReadOptions()
    tested = list(test) if isinstance(test, Sequence) and not isinstance(test, str) else [test]
    if group_by not in get_args(Grouping):
        raise InputError(f"group_by is {group_by!r}, but must be sample, site or label")
    if tested and group_by != "sample":
        raise InputError("--group-by makes the folds, and --test takes their place; give only one")

    if models := [models] if isinstance(models, str | os.PathLike) else models:
        for_training = {
            "--test": bool(tested),
            "--folds": folds != FOLDS,
            "--repeats": repeats != 1,
            "--group-by": group_by != "sample",
            "--preset": preset != "field",
            "--level": level != LEVEL,
            "--replicas": replicas != REPLICAS,
            "--line": bool(lines),
            "--no-classes": not classes,
            "the spectra's preparation": replace(preparation, per_spot=False) != Preparation(),
        }
        if option := next((name for name, given in for_training.items() if given), None):
            raise InputError(f"--model scores a model as it is, so {option} cannot be chosen")
        bundles = _open(models)
        # A model that learnt from spots would be misjudged on shots.
        per_spot = preparation.per_spot or any(b.preparation.per_spot for b in bundles.values())
        sets = read_for(next(iter(bundles.values())), inputs, reading, per_spot)
        return _written(score_finished(bundles, sets, per_spot), out)

    spectra = read(*inputs, options=reading, preparation=preparation)
    first_tested = len(spectra)
    if tested:
        held_out = read(*tested, options=reading, preparation=preparation)
        spectra = replace(read(spectra, held_out, preparation=preparation), name=spectra.name)
    certified = spectra.composition is not None and np.isfinite(spectra.composition).any()
    if not certified and not classes:
        raise InputError(f"{spectra.name}: has no compositions; give a table with --labels")
    if not certified and (spectra.label is None or (spectra.label == "").all()):
        raise InputError(
            f"{spectra.name}: has neither labels nor compositions to score; "
            "give a table with --labels, or name the classes' folders with --folders"
        )
    keep_freed_memory()
    data = gather(spectra, preparation)
    chosen = chosen_lines(lines, data, preset)
    if tested:
        plan = held_out_fold(spectra, data, classes, first_tested, seed)
    else:
        plan = cross_folds(spectra, data, classes, folds, repeats, group_by, seed)

    # Torch takes seconds to import, which bad input should not have to wait for.
    from libsadapt.evaluation.validation import Recipe, validate
    from libsadapt.training.composition.fitting import check_interval_settings

    check_interval_settings(level, replicas)
    return _written(validate(plan, Recipe(preset, seed, level, replicas, chosen)), out)


def _open(models: Sequence[Model]) -> dict[str, Bundle]:
    """By their folders' names, or by their whole paths where those are alike."""
    paths = [Path(model) for model in models]
    names = [path.resolve().name for path in paths]
    if len(set(names)) < len(names):
        names = list(map(str, paths))
    if len(set(names)) < len(names):
        raise InputError(f"{max(names, key=names.count)}: is given twice as --model")
    return dict(zip(names, map(Bundle.open, models), strict=True))


def _written(evaluation: Evaluation, out: str | os.PathLike[str] | None) -> Evaluation:
    if out is not None:
        with staged_folder(Path(out), merge=True) as folder:
            write_predictions(evaluation, folder / "predictions.csv")
            write_summary(evaluation, folder / "summary.json")
            write_evaluation_report(evaluation, folder / "report.html")
    return evaluation
