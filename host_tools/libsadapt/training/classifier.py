"""Fitting the encoder and MLP-LIBS, and choosing the LLTM."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from sklearn.utils.extmath import randomized_svd
from torch import nn

from libsadapt.arrays import Flags, Floats, Indices
from libsadapt.errors import InputError
from libsadapt.training.lltm import choose_lltm, hold_out
from libsadapt.training.training_set import TrainingSet
from libsadapt_models.encoder import Encoder
from libsadapt_models.mlp import FEATURES, MlpLibs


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
        validation: scores on all held-out rows, which are None if no sample could be spared.
    """

    encoder: nn.Module
    network: MlpLibs
    classes: tuple[str, ...]
    lltm_features: Floats
    lltm_label: Indices
    lltm_held_out: Flags
    validation: dict[str, float | int | None]


def fit_classifier(
    data: TrainingSet, preset: Literal["field", "paper"], seed: int, lltm_fraction: float = 1.0
) -> FittedClassifier:
    """Train the encoder and the classifier on all but a few samples, and score them on those."""
    if len(data.classes) < 2:
        raise InputError(f"{data.name}: a classifier needs two classes or more")
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    held = hold_out(data.label, data.sample, rng)
    trained = np.flatnonzero(~held & (data.label >= 0))
    prepared = data.prepared(rng.permutation(trained)[:3000])
    mean = prepared.mean(axis=0)
    _, spread, basis = randomized_svd(prepared - mean, FEATURES, n_iter=2, random_state=seed)
    weight = np.zeros((FEATURES, len(mean)), np.float32)
    weight[: len(basis)] = basis / np.sqrt(np.maximum(spread, 1e-3 * spread[0]))[:, None]
    weight /= ((prepared - mean) @ weight.T).std()
    encoder = Encoder(torch.from_numpy(weight), torch.from_numpy(-weight @ mean)).eval()
    features = torch.cat([encoder(torch.from_numpy(block)) for block in data.blocks()])
    label = torch.from_numpy(data.label)
    network = MlpLibs(len(data.classes))
    optimiser = torch.optim.Adam(network.parameters(), 2e-3, fused=True)
    for batch in torch.from_numpy(rng.choice(trained, (600, 128))):
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(features[batch]), label[batch]).backward()
        optimiser.step()
    right = (network.eval()(features).argmax(dim=1) == label).numpy()[held & (data.label >= 0)]
    lltm = choose_lltm(data.label, held, lltm_fraction, rng)
    validation = {"accuracy": float(right.mean()) if len(right) else None, "spectra": len(right)}
    return FittedClassifier(
        encoder,
        network,
        data.classes,
        features.numpy()[lltm],
        data.label[lltm],
        held[lltm],
        validation,
    )
