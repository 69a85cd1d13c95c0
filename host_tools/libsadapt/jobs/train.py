"""`train`: from labelled spectra to a bundle."""

import os
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import numpy as np

from libsadapt.bundle import Bundle
from libsadapt.bundle.part import Part
from libsadapt.bundle.writing import check_destination, write_bundle
from libsadapt.client.table import ANALYTE_ENDS, FIRST_COLUMNS, LAST_COLUMNS
from libsadapt.errors import InputError
from libsadapt.process import keep_freed_memory
from libsadapt.progress import log
from libsadapt.reading import Input, ReadOptions, read
from libsadapt.spectra import Preparation, Spectra
from libsadapt.spectra.fingerprints import FINGERPRINTS
from libsadapt.spectra.preparation import MINMAX
from libsadapt.training.by_sample import specimens
from libsadapt.training.composition.chosen_lines import Lines, chosen_lines
from libsadapt.training.model_labels import from_device
from libsadapt.training.training_set import TrainingSet, gather

Preset = Literal["field", "paper"]


def preparation_for(preset: Preset, preparation: Preparation | None = None) -> Preparation:
    """The user's settings, under `paper` with the paper's min-max and no blur."""
    if preset not in ("field", "paper"):
        raise InputError(f"the preset must be field or paper, not {preset!r}")
    preparation = preparation or Preparation()
    if preset == "field":
        return preparation
    return replace(preparation, blur=MINMAX.blur, normalisation=MINMAX.normalisation)


def train(
    *inputs: Input,
    out: str | os.PathLike[str],
    preset: Preset = "field",
    seed: int = 0,
    preparation: Preparation | None = None,
    reading: ReadOptions | None = None,
    lltm_fraction: float = 1.0,
    level: float = 0.95,
    replicas: int = 100,
    false_alarm: float = 0.05,
    overwrite: bool = False,
    lines: Lines | None = None,
) -> Bundle:
    """Fit a classifier if there are labels, and a composition model if there are compositions.

    Every model also gets a density, for novelty, and a reference to measure drift against.
    Spectra from `pull` have their drift undone. Those with no label teach the classifier by the
    device's unwarned answers, and nothing is scored on them.

    Args:
        inputs: files, folders or `Spectra`.
        out: the bundle's folder.
        preset: `field` is what measures best, and `paper` is each paper's recipe.
        seed: decides every random draw.
        preparation: ranges, masks and field practice, which the bundle keeps.
        reading: how to read the files and their labels.
        lltm_fraction: the class-balanced share of the rows that LLTM keeps.
        level: how often an oxide's interval should hold its true content.
        replicas: bootstrap replicas for the oxides.
        false_alarm: how often a spectrum of a known material may be flagged as novel.
        overwrite: whether a model that is already at `out` may be replaced.
        lines: analytes to read from chosen lines alone, in nm, such as `{"Na": 819.48}`, or
            `{"Na": "819.48/Al=394.40"}` over an internal standard.
    """
    check_destination(Path(out), overwrite)
    if not 0 < lltm_fraction <= 1:
        raise InputError("the LLTM fraction must be above 0 and at most 1")
    preparation = preparation_for(preset, preparation)
    spectra = read(*inputs, options=reading or ReadOptions(), preparation=preparation)
    keep_freed_memory()
    data = _with_targets(gather(spectra, preparation), spectra)
    _report_answers(spectra, data)
    chosen = chosen_lines(lines, data, preset)

    # Torch and ExecuTorch take seconds to import, which bad input should not have to wait for.
    from libsadapt.lowering.model import lower_model
    from libsadapt.lowering.standards import lower_class_lines, lower_standards
    from libsadapt.training.class_lines import name_class_lines
    from libsadapt.training.model import fit_model
    from libsadapt.training.standards import gather_standards

    fitted = fit_model(
        data,
        preset,
        seed,
        lltm_fraction=lltm_fraction,
        level=level,
        replicas=replicas,
        false_alarm=false_alarm,
        lines=chosen,
    )
    for analyte, merit in fitted.composition.merits.items() if fitted.composition else ():
        if merit.unreliable:
            log.warning("%s: %s is marked unreliable: %s", data.name, analyte, merit.unreliable)
        elif merit.inferred:
            why = "; ".join([merit.inferred, *merit.interferences])
            log.warning("%s: %s is only inferred from the matrix: %s", data.name, analyte, why)
    facts = {
        "libsadapt": version("libsadapt"),
        "preset": preset,
        "seed": seed,
        "spectra": len(data),
        "samples": len(np.unique(data.sample)),
        "samples_known": data.samples_known,
        "model_labelled": len(data.model_labelled or ()),
        "simulated": spectra.simulated,
    }
    parts = lower_model(fitted)
    parts["standards"] = lower_standards(gather_standards(spectra, data, fitted.composition, seed))
    learnt = [each.fingerprint for each in (data, data.model_labelled) if each]
    parts["training"] = Part({}, {FINGERPRINTS: np.concatenate(learnt)})
    if fitted.classifier:
        parts["lines"] = lower_class_lines(name_class_lines(spectra, data))
    return write_bundle(Path(out), facts, parts, overwrite=overwrite)


def _report_answers(spectra: Spectra, data: TrainingSet) -> None:
    """Say how many of a device's own answers are learnt from, and why the others are not."""
    if spectra.answer is None or spectra.warning is None or not data.classes:
        return
    offered = from_device(spectra) & (True if spectra.label is None else spectra.label == "")
    if not offered.any():
        return
    used = len(data.model_labelled or ())
    warned = offered & (spectra.warning != "")
    foreign = offered & ~warned & ~np.isin(spectra.answer, data.classes)
    others = {
        "had a warning": warned.sum(),
        "name a class that no label has": foreign.sum(),
        "are bad shots, are contradicted by your labels, or exceed half their number": (
            offered.sum() - warned.sum() - foreign.sum() - used
        ),
    }
    left = "; ".join(f"{count:,} {why}" for why, count in others.items() if count)
    log.info(
        "Learning from %s of the %s shots that only a device has named%s",
        *(f"{used:,}", f"{offered.sum():,}", f" ({left})" * bool(left)),
    )


def _with_targets(data: TrainingSet, spectra: Spectra) -> TrainingSet:
    """The set without contents that are too few to learn. Raises if nothing can be learnt."""
    known, specimen = np.isfinite(data.composition), specimens(data)
    composes = any(len(np.unique(specimen[rows])) > 1 for rows in known.T)
    if known.any() and not composes:
        problem = f"{data.name}: no oxide is known for two samples"
        if len(data.classes) < 2:
            raise InputError(f"{problem}, and there are no two classes to learn")
        log.warning("%s, so the model gives labels and no contents", problem)
        data = replace(data, composition=data.composition[:, :0], oxides=())
    unlabelled = np.count_nonzero((data.label < 0) & ~from_device(spectra)[data.origin])
    if data.classes and unlabelled:
        log.warning("%s: %s spectra have no label", data.name, f"{unlabelled:,}")
    if len(data.classes) == 1:
        problem = f"{data.name}: has only one class, {data.classes[0]!r}"
        if not composes:
            raise InputError(f"{problem}, and a classifier needs two; see --labels and --folders")
        log.warning("%s, so the model gives contents and no label", problem)
    if not data.classes and not composes:
        raise InputError(
            f"{data.name}: has neither labels nor compositions to learn from; "
            "give a table with --labels, or name the classes' folders with --folders"
        )
    taken = {*FIRST_COLUMNS, *LAST_COLUMNS, "model", "level", "agreement", "used_shots"}
    taken |= {oxide + end for oxide in data.oxides for end in ANALYTE_ENDS}
    if clashes := taken.intersection(data.oxides):
        raise InputError(f"{data.name}: the analyte {min(clashes)!r} is named as another column is")
    return data
