"""Lowering every part of a model."""

from dataclasses import replace

import torch

from libsadapt.bundle.part import Part
from libsadapt.lowering.classifier import lower_classifier
from libsadapt.lowering.composition import lower_composition
from libsadapt.lowering.content_drift import lower_content_drift
from libsadapt.lowering.density import lower_density
from libsadapt.lowering.front_end import lower_front_end
from libsadapt.lowering.reference import lower_reference
from libsadapt.progress import progress
from libsadapt.training.model import FittedModel
from libsadapt.training.threads import one_thread
from libsadapt.training.uncertified import uncertified_classes

EXAMPLES = 128


@one_thread()
def lower_model(fitted: FittedModel, *, narrow: bool = True) -> dict[str, Part]:
    """A bundle's parts, by their names in the manifest.

    If `narrow`, the `field` preset's wide layers are put in 16 bits.
    """
    field, data = fitted.preset == "field", fitted.data
    narrow &= field
    examples = torch.from_numpy(data.prepared(slice(None, None, -(-len(data) // EXAMPLES))))
    with progress("Lowering to ExecuTorch"):
        parts = {
            "front_end": lower_front_end(data.front_end),
            "density": lower_density(fitted.density, examples, narrow=narrow),
            "reference": lower_reference(fitted.reference),
        }
        if fitted.classifier:
            parts["classifier"] = lower_classifier(
                fitted.classifier, examples, narrow=narrow, tempered=field
            )
        if fitted.composition:
            parts["composition"] = lower_composition(fitted.composition, examples, narrow=narrow)
        if fitted.classifier and fitted.composition:
            lacking = uncertified_classes(data, fitted.classifier, fitted.composition.oxides)
            settings = {**parts["composition"].settings, "uncertified": lacking}
            parts["composition"] = replace(parts["composition"], settings=settings)
            if field and (part := lower_content_drift(fitted)):
                parts["content_drift"] = part
    return parts
