"""Fitting every part of a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from libsadapt.training.classifier.fitting import FittedClassifier, fit_classifier
from libsadapt.training.composition.chosen_lines import ChosenLine
from libsadapt.training.composition.fitting import (
    FittedComposition,
    check_interval_settings,
    fit_composition,
)
from libsadapt.training.density.fitting import FittedDensity, fit_density
from libsadapt.training.reference.fitting import Reference, fit_reference
from libsadapt.training.threads import one_thread
from libsadapt.training.training_set import TrainingSet


@dataclass(frozen=True, eq=False)
class FittedModel:
    """The parts in PyTorch, with the data that they were fitted on."""

    data: TrainingSet
    preset: Literal["field", "paper"]
    density: FittedDensity
    reference: Reference
    classifier: FittedClassifier | None
    composition: FittedComposition | None


@one_thread()
def fit_model(
    data: TrainingSet,
    preset: Literal["field", "paper"] = "field",
    seed: int = 0,
    *,
    lltm_fraction: float = 1.0,
    level: float = 0.95,
    replicas: int = 100,
    false_alarm: float = 0.05,
    lines: Mapping[str, Sequence[ChosenLine]] | None = None,
    limits: bool = True,
) -> FittedModel:
    """A classifier if there are two classes, and a composition model if any content is known."""
    check_interval_settings(level, replicas)
    density = fit_density(data, preset, seed, false_alarm=false_alarm)
    classifier = composition = None
    if len(data.classes) > 1:
        classifier = fit_classifier(data, preset, seed, lltm_fraction, false_alarm)
    if np.isfinite(data.composition).any():
        settings = preset, seed, level, replicas, lines
        composition = fit_composition(data, density, *settings, limits=limits)
    return FittedModel(data, preset, density, fit_reference(data, seed), classifier, composition)
