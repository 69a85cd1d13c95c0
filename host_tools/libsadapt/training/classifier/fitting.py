"""Fitting the encoder and MLP-LIBS, and choosing the LLTM."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import nn

from libsadapt.arrays import Flags, Floats, Indices
from libsadapt.errors import InputError
from libsadapt.training.classifier.encoding import encode
from libsadapt.training.classifier.field import Fit, fit_field
from libsadapt.training.classifier.lltm import choose_lltm, hold_out
from libsadapt.training.classifier.network import fit_plain_network
from libsadapt.training.classifier.reach import LeftOut, Reach
from libsadapt.training.classifier.validation import Validation, folds, validate
from libsadapt.training.training_set import TrainingSet
from libsadapt_models.mlp import MlpLibs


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
            There are none under `field`.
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

    `field` is cross-validated and then trained on every row, and `paper` spares a tenth for good.
    Unlabelled rows shape the encoder. Model-labelled ones teach the network too. Neither kind is
    scored, nor kept in the LLTM.
    """
    if len(data.classes) < 2:
        found = f"only one class, {data.classes[0]!r}" if data.classes else "no labelled spectrum"
        raise InputError(f"{data.name}: has {found}; a classifier needs two classes or more")
    if not 0 < lltm_fraction <= 1:
        raise InputError(f"the LLTM fraction must be above 0 and at most 1, not {lltm_fraction:g}")
    rng = np.random.default_rng(seed)
    labelled = np.flatnonzero(data.label >= 0)
    label, sample = data.label[labelled], data.sample[labelled]
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        if preset == "paper":
            spared = hold_out(data.label, data.sample, rng)
            left_out = [labelled[spared[labelled]]]
            blind = [final := _fit_paper(data, np.flatnonzero(~spared))]
        else:
            spared = np.zeros(len(data), bool)
            marked = folds(data.label, data.sample, rng)
            left_out = [labelled[fold[labelled]] for fold in marked]
            final, *blind = fit_field(data, [np.flatnonzero(fold) for fold in marked])

    distances, logits = LeftOut(), [torch.empty(0, len(data.classes))]
    for fit, rows in zip(blind, left_out, strict=True):
        logits.append(fit.network(fit.features[rows]))
        distances.add(fit.features.numpy()[labelled], label, sample, labelled.searchsorted(rows))
    scored = np.concatenate([labelled[:0], *left_out])
    features, held = final.features.numpy()[labelled], spared[labelled]
    distances.make_up_from_trained(features, label)
    lltm = choose_lltm(label, held, lltm_fraction, rng)
    return FittedClassifier(
        encoder=final.encoder,
        network=final.network,
        classes=data.classes,
        lltm_features=features[lltm],
        lltm_label=label[lltm],
        lltm_held_out=held[lltm],
        validation=validate(torch.cat(logits).softmax(dim=1).numpy(), scored, data, len(left_out)),
        reach=distances.reach(false_alarm) if preset == "field" else None,
        usual_distance=distances.usual_distance(),
    )


def _fit_paper(data: TrainingSet, rows: Indices) -> Fit:
    from libsadapt.training.classifier.umap_encoder import fit_umap_encoder

    taught, rows = data.with_model_labelled(rows)
    encoder = fit_umap_encoder(taught, rows)
    features, rows = encode(encoder, taught, np.arange(len(taught))), rows[taught.label[rows] >= 0]
    network = fit_plain_network(features[rows], torch.from_numpy(taught.label[rows]))
    return Fit(encoder, network, features[: len(data)])
