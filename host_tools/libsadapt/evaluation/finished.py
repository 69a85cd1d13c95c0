"""Scoring finished models on the same spectra, as `predict` answers them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from libsadapt.arrays import Flags, Indices, Names
from libsadapt.bundle import Bundle
from libsadapt.client.answers import Answers
from libsadapt.errors import InputError
from libsadapt.evaluation.answering import answer
from libsadapt.evaluation.class_scores import Naming
from libsadapt.evaluation.result import Estimates, Evaluation
from libsadapt.evaluation.samples import UNNAMED, drift_notes, sample_names, spot_numbers
from libsadapt.evaluation.stream.scores import misfired
from libsadapt.evaluation.stream.truth import spelled_as
from libsadapt.reading.recording import listed
from libsadapt.spectra import Spectra
from libsadapt.spectra.analytes import all_analytes
from libsadapt.spectra.fingerprints import FINGERPRINTS, fingerprints
from libsadapt.spectra.merging import stacked
from libsadapt.training.training_set import by_certificate


def score_finished(
    bundles: Mapping[str, Bundle], sets: Sequence[Spectra], per_spot: bool
) -> Evaluation:
    """Answer the spectra with each model, and keep those on which all can be judged fairly."""
    facts = stacked([_without_light(each) for each in sets], listed([s.name for s in sets], 2))
    classes = _all_classes(bundles)
    label = spelled_as(classes, np.full(len(facts), "") if facts.label is None else facts.label)
    oxides = all_analytes(bundle.oxides for bundle in bundles.values())
    oxides = tuple(np.array(oxides)[np.isfinite(facts.contents(oxides)).any(axis=0)].tolist())
    truth = facts.contents(oxides).astype(np.float64)
    truth[~np.isfinite(truth)] = np.nan
    scorable = np.isin(label, classes) | np.isfinite(truth).any(axis=1)
    if not scorable.any():
        known = [*classes, *all_analytes(bundle.oxides for bundle in bundles.values())]
        raise InputError(
            f"{facts.name}: no spectrum has a label or a content that a model gives "
            f"({listed(known, 4)}); give a table with --labels, or name the folders with --folders"
        )

    sample = sample_names(facts, np.arange(len(facts)), _samples(facts))
    marks = np.concatenate([fingerprints(block) for each in sets for _, block in each.blocks()])
    answers, seen = {}, {}
    for name, bundle in bundles.items():
        answers[name], row = answer(bundle, sets, per_spot)
        if "training" in bundle.manifest:
            seen[name] = np.unique(sample[np.isin(marks, bundle.array(FINGERPRINTS))])
    bad = np.all([misfired(each) for each in answers.values()], axis=0)
    wanted = scorable[row] | ((label[row] != "") & bool(classes))
    if not (scorable[row] & ~bad).any():
        raise InputError(f"{facts.name}: every spectrum that could be scored is a bad shot")
    kept, notes = _unseen(wanted & ~bad, scorable[row], sample[row], seen)
    if count := np.count_nonzero(wanted & bad):
        notes.append(f"{count:,} bad shots are left out, such as weak and flat ones.")
    if facts.sample is not None:
        notes += _shared_names(bundles, np.unique(facts.sample[row[kept]]), seen)
    samples_known = facts.sample is not None and bool((facts.sample != "").any())
    notes += [] if samples_known or oxides else [UNNAMED]

    row = row[kept]
    notes += drift_notes(facts, row)
    notes += [
        f"{name} is too old to recognise its training spectra, so make sure that these are none."
        for name in bundles
        if name not in seen
    ]
    trained = np.isin(label[row], classes)
    levels = {b.manifest["composition"]["level"] for b in bundles.values() if b.oxides}
    return Evaluation(
        name=facts.name,
        simulated=facts.simulated,
        samples_known=samples_known,
        per_spot=per_spot,
        row=row,
        sample=sample[row],
        fold=np.zeros((1, len(row)), np.int64),
        label=label[row],
        trained=trained[None],
        namings={
            name: _naming(each, kept, classes)
            for name, each in answers.items()
            if each.label is not None and trained.any()
        },
        oxides=oxides,
        truth=truth[row],
        estimates={
            name: _estimates(each, kept, oxides)
            for name, each in answers.items()
            if each.oxides and oxides
        },
        level=levels.pop() if len(levels) == 1 else None,
        models={name: bundle.id for name, bundle in bundles.items()},
        notes=tuple(notes),
    )


def _without_light(spectra: Spectra) -> Spectra:
    """All that is known of the spectra, which can be stacked whatever their axes."""
    return replace(spectra, intensity=np.empty((len(spectra), 0)), wavelength=np.empty(0))


def _all_classes(bundles: Mapping[str, Bundle]) -> list[str]:
    """Those that any model knows, each spelled as by the first that does."""
    classes: list[str] = []
    for bundle in bundles.values():
        spelled = spelled_as(classes, np.array(bundle.classes, np.str_)).tolist()
        classes = list(dict.fromkeys(classes + spelled))
    return classes


def _samples(facts: Spectra) -> Indices:
    """Each row's sample: by its name, or else by its certificate, or else its spot."""
    sample = spot_numbers(facts)
    if facts.composition is not None and facts.oxides:
        certified = np.isfinite(facts.composition).any(axis=1)
        sample = np.where(certified, len(facts) + 1 + by_certificate(facts.composition), sample)
    if facts.sample is not None:
        named = -1 - np.unique(facts.sample, return_inverse=True)[1]
        sample = np.where(facts.sample == "", sample, named)
    return sample


def _unseen(
    rows: Flags, scorable: Flags, sample: Names, seen: Mapping[str, Names]
) -> tuple[Flags, list[str]]:
    """The rows without the samples that a model was trained on, unless that leaves none."""
    learnt = np.isin(sample, np.concatenate([np.empty(0, np.str_), *seen.values()]))
    if not (rows & learnt).any():
        return rows, []
    who = " and ".join(name for name, samples in seen.items() if len(samples))
    if not (rows & scorable & ~learnt).any():
        return rows, [
            f"These are training spectra of {who}, so the scores say nothing of new samples. "
            "Score other samples before you choose a model."
        ]
    count = len(np.unique(sample[rows & learnt]))
    return rows & ~learnt, [f"{count:,} samples are left out: they are in the training of {who}."]


def _shared_names(
    bundles: Mapping[str, Bundle], samples: Names, seen: Mapping[str, Names]
) -> list[str]:
    """Other spectra under a training sample's name may be of that specimen, or of another."""
    notes = []
    for name, bundle in bundles.items():
        standards = bundle.manifest.get("standards", {}).get("names", [])
        shared = np.setdiff1d(samples[np.isin(samples, standards)], seen.get(name, []))
        if len(shared):
            notes.append(
                f"{len(shared):,} samples have the names of training samples of {name} "
                f"({listed(shared.tolist(), 2)}). If they are the same specimens, it will do "
                "worse on new ones."
            )
    return notes


def _naming(answers: Answers, rows: Flags, classes: Sequence[str]) -> Naming:
    assert answers.label is not None
    assert answers.confidence is not None
    assert answers.warning is not None
    label = spelled_as(classes, answers.label[rows])
    return Naming(label[None], answers.confidence[None, rows], answers.warning[None, rows])


def _estimates(answers: Answers, rows: Flags, oxides: tuple[str, ...]) -> Estimates:
    """In the units of `oxides`, which another model may have set."""
    blank = np.empty((len(answers), 0))
    parts = (
        Spectra(blank, np.empty(0), composition=each, oxides=answers.oxides).contents(oxides)
        for each in (answers.content, answers.low, answers.high)
    )
    return Estimates(*(each[None, rows].astype(np.float64) for each in parts))
