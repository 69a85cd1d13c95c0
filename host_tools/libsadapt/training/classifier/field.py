"""The `field` classifier: left-out samples choose its settings, and then it learns from all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from libsadapt.arrays import Indices
from libsadapt.training.classifier.confidence import USUAL_SHARPENING, Evidence
from libsadapt.training.classifier.discriminant import choose_shrinkage
from libsadapt.training.classifier.network import (
    fit_guided_network,
    fit_matching_network,
    joined,
)
from libsadapt.training.classifier.projection import Copies, Examples, fit_projection
from libsadapt.training.perturbation import Perturbation
from libsadapt.training.training_set import TrainingSet
from libsadapt_models.encoder import Encoder
from libsadapt_models.mlp import MlpLibs

MOST_LIBRARY_SHOTS = 2
FEWEST_STEPS, MOST_STEPS, LIBRARY_STEPS = 300, 2000, 600
SHOTS_A_STEP = 5
GUIDANCES = torch.tensor([0.0, 0.5, 1.0])
# In nats, for full guidance. A free network bears drift better, which left-out samples cannot show.
COST_OF_GUIDANCE = 1.5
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


@dataclass(frozen=True, eq=False)
class Fit:
    """An encoder and a network, with the features of every row of the training set."""

    encoder: nn.Module
    network: MlpLibs
    features: Tensor


def fit_field(data: TrainingSet, left_out: list[Indices]) -> list[Fit]:
    """The fit to all rows, and then one without each fold's."""
    every, library = np.arange(len(data)), _is_library(data)
    taught, rows = data.with_model_labelled(every)
    copies, whole = _affordable_drift(taught, rows, library)
    projections = [whole]
    for held in left_out:
        rows = data.with_model_labelled(np.setdiff1d(every, held))[1]
        projections.append(fit_projection(taught, copies, rows))
    encoders, examples, features = zip(*projections, strict=True)
    judged = [held[data.label[held] >= 0] for held in left_out]
    unseen = [each[rows] for each, rows in zip(features[1:], judged, strict=True)]
    scored = np.concatenate([every[:0], *judged])
    evidence = Evidence(data.label[scored], data.sample[scored])

    if library:
        networks = [fit_matching_network(each, LIBRARY_STEPS) for each in examples]
    else:
        networks = _guided_networks(examples, unseen, evidence, _steps(data))
    logits = [network(each) for network, each in zip(networks[1:], unseen, strict=True)]
    # A library's spectra are too few to show how a class varies, so it has no cause to be surer.
    factor, _ = evidence.sharpening(logits, 1 if library else USUAL_SHARPENING)
    return [
        Fit(encoder, joined(network, torch.tensor([factor])), each[: len(data)])
        for encoder, network, each in zip(encoders, networks, features, strict=True)
    ]


def _guided_networks(
    examples: Sequence[Examples], unseen: list[Tensor], evidence: Evidence, steps: int
) -> list[MlpLibs]:
    """One for all rows and one for each fold, whose `unseen` features choose the settings."""
    whole, *folds = examples
    shrinkage = choose_shrinkage(list(zip(folds, unseen, strict=True)), evidence)
    blind = [fit_guided_network(each, shrinkage, GUIDANCES, steps) for each in folds]
    outputs = [net(x).chunk(len(GUIDANCES), dim=1) for net, x in zip(blind, unseen, strict=True)]
    costs = COST_OF_GUIDANCE * GUIDANCES
    for place, logits in enumerate(zip(*outputs, strict=True)):
        costs[place] += evidence.sharpening(logits, USUAL_SHARPENING)[1]
    weights = (-costs).softmax(dim=0)
    final = fit_guided_network(whole, shrinkage, (weights @ GUIDANCES)[None], steps)
    return [final, *(joined(network, weights) for network in blind)]


def _is_library(data: TrainingSet) -> bool:
    """Whether the usual class has only a spectrum or two."""
    return bool(np.median(np.bincount(data.label[data.label >= 0])) <= MOST_LIBRARY_SHOTS)


def _steps(data: TrainingSet) -> int:
    """More samples bear longer training. The folds take as many, to give logits of one scale."""
    sample = data.sample[data.label >= 0]
    steps = max(FEWEST_STEPS, len(np.unique(sample)), len(sample) // SHOTS_A_STEP)
    return min(steps, MOST_STEPS)


def _affordable_drift(
    data: TrainingSet, rows: Indices, library: bool
) -> tuple[Copies, tuple[Encoder, Examples, Tensor]]:
    """Copies with the most drift under which the classes stay apart, and their projection."""

    def under(drift: Perturbation) -> tuple[Copies, tuple[Encoder, Examples, Tensor]]:
        copies = Copies.draw(data, drift)
        return copies, fit_projection(data, copies, rows)

    # A library shows no margin, and has often come from another instrument.
    if library:
        return under(HARSH_DRIFT)
    usual = _, (_, examples, _) = under(USUAL_DRIFT)
    margin = examples.margin()
    if margin > WIDE_MARGIN:
        return under(HARSH_DRIFT)
    if margin < min(NARROW_MARGIN, NARROWED_TO * examples.margin(drifted=False)):
        return under(MILD_DRIFT)
    return usual
