from dataclasses import replace

import numpy as np
import pytest

from libsadapt.spectra import Preparation
from libsadapt.training.contents import Contents
from libsadapt.training.training_set import gather


@pytest.mark.parametrize(
    ("oxides", "usual", "odd", "parts"),
    [
        (("SiO2", "LOI"), (90, 9), (91, 12), [True, True]),
        (("Fe", "Cr"), (80, 18), (100, 0), [True, True]),
        (("SiO2", "CaO"), (60, 30), (600, 30), [True, True]),
        (("SiO2", "Li"), (60, 5), (60, 900), [True, False]),
        (("FeOT", "Sr"), (60, 90), (60, 80), [True, False]),
        (("FeOT", "Fe2O3"), (60, 66), (60, 66), [False, False]),
    ],
)
def test_only_parts_of_one_whole_are_held_to_a_hundred(unseen, oxides, usual, odd, parts):
    data = gather(unseen, Preparation())
    composition = np.where(data.sample[:, None] == 0, odd, usual).astype(np.float32)
    data = replace(data, composition=composition, oxides=oxides)
    assert Contents.of(data, np.random.default_rng(0)).parts.tolist() == parts
