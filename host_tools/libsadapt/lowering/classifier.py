"""The classifier's part of a bundle: encoder, network, initial weights and LLTM."""

import numpy as np
from torch import Tensor, nn

from libsadapt.bundle.part import Part
from libsadapt.lowering.program import lower_program
from libsadapt.lowering.projection import Projection, WideLayer, project
from libsadapt.lowering.step import network_program
from libsadapt.training.classifier.fitting import FittedClassifier
from libsadapt_models.encoder import Encoder
from libsadapt_models.mlp import DROPOUT, MlpLibsAdapt
from libsadapt_models.training_step import flatten

DANN_EPOCHS = 10
# Adam's usual 1e-3 wore generation 0 down as fast as the adaptation gained.
DANN_RATE = 1e-4


def lower_classifier(
    fitted: FittedClassifier, examples: Tensor, *, narrow: bool = False, tempered: bool = False
) -> Part:
    """LLTM's held-out rows go last.

    Args:
        fitted: generation 0.
        examples: prepared training spectra.
        narrow: whether a linear encoder may be put in 16 bits.
        tempered: whether the runtime lowers the confidence of a novel spectrum.
    """
    encoder, projection = fitted.encoder, Projection()
    if isinstance(encoder, Encoder) and isinstance(encoder.head, nn.Identity):
        layer = WideLayer(None, examples, encoder.weight, encoder.bias)
        projection = project("encoder", [layer], narrow=narrow)
    encoder_files = projection.files or {
        "encoder.pte": lower_program({"encode": (encoder, (examples[:1],))})
    }
    order = np.argsort(fitted.lltm_held_out, kind="stable")
    settings = {
        "classes": fitted.classes,
        "encoder_views": projection.views,
        "novelty_lowers_confidence": tempered,
        "dropout": DROPOUT,
        "dann": {"epochs": DANN_EPOCHS, "rate": DANN_RATE},
        "lltm_rows": len(order),
        "lltm_trained_rows": int((~fitted.lltm_held_out).sum()),
        "reach": fitted.reach,
        "usual_distance": fitted.usual_distance,
        "validation": fitted.validation,
    }
    return Part(
        settings,
        {
            **encoder_files,
            "network.pte": network_program(len(fitted.classes)),
            "weights.f32": flatten(MlpLibsAdapt(fitted.network)).numpy(),
            "lltm_features.f32": fitted.lltm_features[order],
            "lltm_labels.i32": fitted.lltm_label[order],
        },
    )
