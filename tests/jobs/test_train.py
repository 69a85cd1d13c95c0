from dataclasses import replace

import numpy as np

from libsadapt import Preparation
from libsadapt.jobs.train import _with_targets
from libsadapt.training.training_set import gather


def test_one_analysed_sample_does_not_cost_the_classifier(unseen):
    def targets(samples):
        analysed = np.isin(unseen.sample, np.unique(unseen.sample)[:samples])[:, None]
        spectra = replace(unseen, composition=np.where(analysed, unseen.composition, np.nan))
        data = _with_targets(gather(spectra, Preparation()), spectra)
        return len(data.classes), data.oxides, np.isfinite(data.composition).any()

    assert targets(1) == (4, (), False)
    assert targets(2) == (4, unseen.oxides, True)
