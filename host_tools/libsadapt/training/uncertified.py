"""The classes whose contents no certificate or assay vouches for."""

import numpy as np
import torch

from libsadapt.training.by_sample import specimens
from libsadapt.training.classifier.encoding import encode
from libsadapt.training.classifier.fitting import FittedClassifier
from libsadapt.training.training_set import TrainingSet


def uncertified_classes(
    data: TrainingSet, classifier: FittedClassifier, analytes: tuple[str, ...]
) -> list[list[int]]:
    """For each analyte, the classes of which no sample has a known content.

    A standard with no label counts for the class that most of its shots are named as.
    """
    known = np.isfinite(data.composition[:, [data.oxides.index(name) for name in analytes]])
    label = data.label.copy()
    if len(unlabelled := np.flatnonzero((label < 0) & known.any(axis=1))):
        with torch.no_grad():
            logits = classifier.network(encode(classifier.encoder, data, unlabelled))
        sample = np.unique(specimens(data)[unlabelled], return_inverse=True)[1]
        votes = np.zeros((sample.max() + 1, len(data.classes)), np.int64)
        np.add.at(votes, (sample, logits.argmax(dim=1).numpy()), 1)
        label[unlabelled] = votes.argmax(axis=1)[sample]
    return [np.setdiff1d(np.arange(len(data.classes)), label[rows]).tolist() for rows in known.T]
