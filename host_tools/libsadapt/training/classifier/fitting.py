"""Fitting the encoder and MLP-LIBS, and choosing the LLTM."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from torch import nn

from libsadapt.arrays import Flags, Floats, Indices
from libsadapt.errors import InputError
from libsadapt.training.classifier.confidence import sharpening
from libsadapt.training.classifier.encoding import encode
from libsadapt.training.classifier.lltm import choose_lltm, hold_out
from libsadapt.training.classifier.network import (
    fit_matching_network,
    fit_mixture_network,
    fit_plain_network,
)
from libsadapt.training.classifier.projection import Examples, fit_projection
from libsadapt.training.classifier.reach import LeftOut, Reach
from libsadapt.training.classifier.validation import Validation, folds, validate
from libsadapt.training.perturbation import Perturbation
from libsadapt.training.training_set import TrainingSet
from libsadapt_models.encoder import Encoder
from libsadapt_models.mlp import MlpLibs

MOST_CROSS_VALIDATED_SAMPLES = 100
MOST_LIBRARY_SHOTS = 2
# About what is left once a device has corrected its drift.
USUAL_DRIFT = Perturbation(
    plasma=3.0,
    lines=0.05,
    background=0.02,
    shift=0.125,
    blur=(-0.2, 0.5),
    response=0.05,
    noise=1.5,
    clipped=0.1,
)
# Classes this many standard deviations apart can afford to ignore a far dirtier window.
WIDE_MARGIN = 10.0
HARSH_DRIFT = replace(USUAL_DRIFT, response=0.25)
# Classes that simulated drift brings this near, and to this share of their distance, differ in
# the fine shape of their lines. Those are then left as measured, and calibration must keep them so.
NARROW_MARGIN, NARROWED_TO = 5.0, 2 / 3
MILD_DRIFT = replace(USUAL_DRIFT, shift=0, blur=(0, 0), lines=0)


@dataclass(frozen=True)
class Effort:
    """The most drifted copies, and the most training steps, of one fit."""

    copies: int
    steps: int


FULL_EFFORT = Effort(copies=6000, steps=2000)
# The same for the folds and the final fit, whose logits must be on one scale.
CROSS_VALIDATED_EFFORT = Effort(copies=3000, steps=600)


@dataclass(frozen=True, eq=False)
class FittedClassifier:
    """Generation 0, and what a device needs to retrain it.

    Args:
        encoder: prepared spectra [n, bins] to features [n, 100].
        network: features to logits.
        classes: the materials, in the logits' order.
        lltm_features: [L, 100].
        lltm_label: [L] indices into `classes`.
        lltm_held_out: [L] rows of samples that neither encoder nor network was trained on.
        validation: the scores on samples that were left out, for the manifest.
        reach: how far those samples lay from their classes. None under `paper`.
        usual_distance: how far their median shot lay.
    """

    encoder: nn.Module
    network: MlpLibs
    classes: tuple[str, ...]
    lltm_features: Floats
    lltm_label: Indices
    lltm_held_out: Flags
    validation: Validation
    reach: Reach | None
    usual_distance: float


def fit_classifier(
    data: TrainingSet,
    preset: Literal["field", "paper"],
    seed: int,
    lltm_fraction: float = 1.0,
    false_alarm: float = 0.05,
) -> FittedClassifier:
    """Train the encoder and the classifier, and score them on samples that were left out.

    A large set spares a few for good. A small one is cross-validated, and then trained on whole.
    Unlabelled rows shape the encoder, and stay out of the LLTM.
    """
    if len(data.classes) < 2:
        found = f"only one class, {data.classes[0]!r}" if data.classes else "no labelled spectrum"
        raise InputError(f"{data.name}: has {found}; a classifier needs two classes or more")
    if not 0 < lltm_fraction <= 1:
        raise InputError(f"the LLTM fraction must be above 0 and at most 1, not {lltm_fraction:g}")
    rng = np.random.default_rng(seed)
    labelled = np.flatnonzero(data.label >= 0)
    label, sample = data.label[labelled], data.sample[labelled]
    crossed = preset == "field" and len(np.unique(sample)) <= MOST_CROSS_VALIDATED_SAMPLES
    held = np.zeros(len(data), bool) if crossed else hold_out(data.label, data.sample, rng)
    left_out = folds(data.label, data.sample, rng) if crossed else [held]
    trained, held = np.flatnonzero(~held), held[labelled]

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        if preset == "paper":
            from libsadapt.training.classifier.umap_encoder import fit_umap_encoder

            encoder = fit_umap_encoder(data, trained)
            features = encode(encoder, data, labelled)
            network = fit_plain_network(
                features[torch.from_numpy(~held)], torch.from_numpy(label[~held])
            )
        else:
            effort = CROSS_VALIDATED_EFFORT if crossed else FULL_EFFORT
            drift, encoder, examples = _affordable_drift(*data.with_model_labelled(trained), effort)
            features = encode(encoder, data, labelled)
            network = _fit_network(data, examples, effort)
        logits, scored = network(features[torch.from_numpy(held)]), labelled[held]
        distances = LeftOut()
        distances.add(features.numpy(), label, sample, np.flatnonzero(held))
        for fold in left_out if crossed else []:
            rows = np.flatnonzero(fold[labelled])
            blind, examples = fit_projection(
                *data.with_model_labelled(np.flatnonzero(~fold)), drift, effort.copies
            )
            unseen = encode(blind, data, labelled)
            logits = torch.cat([logits, _fit_network(data, examples, effort)(unseen[rows])])
            scored = np.concatenate([scored, labelled[rows]])
            distances.add(unseen.numpy(), label, sample, rows)

    distances.make_up_from_trained(features.numpy(), label)
    if preset == "field":
        factor = sharpening(logits, data.label[scored], data.sample[scored], _is_library(data))
        for scaled in (logits, *network.output.parameters()):
            scaled.mul_(factor)
    lltm = choose_lltm(label, held, lltm_fraction, rng)
    return FittedClassifier(
        encoder=encoder,
        network=network,
        classes=data.classes,
        lltm_features=features.numpy()[lltm],
        lltm_label=label[lltm],
        lltm_held_out=held[lltm],
        validation=validate(logits.softmax(dim=1).numpy(), scored, data, len(left_out)),
        reach=distances.reach(false_alarm) if preset == "field" else None,
        usual_distance=distances.usual_distance(),
    )


def _is_library(data: TrainingSet) -> bool:
    """Whether the usual class has only a spectrum or two."""
    return bool(np.median(np.bincount(data.label[data.label >= 0])) <= MOST_LIBRARY_SHOTS)


def _fit_network(data: TrainingSet, examples: Examples, effort: Effort) -> MlpLibs:
    fit = fit_matching_network if _is_library(data) else fit_mixture_network
    return fit(examples, effort.steps)


def _affordable_drift(
    data: TrainingSet, rows: Indices, effort: Effort
) -> tuple[Perturbation, Encoder, Examples]:
    """The most simulated drift under which the classes stay apart, and the projection for it."""
    # A library shows no margin, and has often come from another instrument.
    if _is_library(data):
        return HARSH_DRIFT, *fit_projection(data, rows, HARSH_DRIFT, effort.copies)
    encoder, examples = fit_projection(data, rows, USUAL_DRIFT, effort.copies)
    margin = examples.margin()
    if margin > WIDE_MARGIN:
        drift = HARSH_DRIFT
    elif margin < min(NARROW_MARGIN, NARROWED_TO * examples.margin(drifted=False)):
        drift = MILD_DRIFT
    else:
        return USUAL_DRIFT, encoder, examples
    return drift, *fit_projection(data, rows, drift, effort.copies)
