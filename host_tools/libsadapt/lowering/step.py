"""The program that classifies with, and trains, weights that it is handed."""

import torch
from torch import Tensor

from libsadapt.lowering.program import Function, cached_program
from libsadapt_models import training_step
from libsadapt_models.mlp import FEATURES, HIDDEN, MlpLibs, MlpLibsAdapt


def _at(function: Function, *shapes: tuple[int, ...]) -> tuple[Function, tuple[Tensor, ...]]:
    return function, tuple(torch.rand(shape) for shape in shapes)


def _export(classes: int) -> bytes:
    from libsadapt.lowering.exporting.export import export_program

    network = MlpLibsAdapt(MlpLibs(classes)).eval().requires_grad_(False)
    weights, rows = (len(training_step.flatten(network)),), training_step.STEP_ROWS

    def classify(features: Tensor, weights: Tensor) -> Tensor:
        return training_step.classify(network.classifier, features, weights)

    def step(*inputs: Tensor) -> tuple[Tensor, ...]:
        return training_step.training_step(network, *inputs)

    batch = [(rows, width) for width in (FEATURES, classes, 1, 2, 1, HIDDEN, HIDDEN)]
    methods = {
        "classify": _at(classify, (1, FEATURES), weights),
        "classify_rows": _at(classify, (rows, FEATURES), weights),
        "step": _at(step, *[weights] * 3, *batch, *[(1,)] * 3),
    }
    return export_program(methods)


def network_program(classes: int) -> bytes:
    """`classify`, `classify_rows` and `step`. It holds no weights, so it is lowered only once."""
    return cached_program(f"network of {classes} classes", lambda: _export(classes))
