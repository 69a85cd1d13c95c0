"""What an evaluation calls its samples."""

import numpy as np
import pytest

from libsadapt.evaluation.samples import sample_names
from libsadapt.spectra import Spectra

PLACES = {"source": ["a.csv"] * 4, "index": [0, 1, 2, 3]}


@pytest.mark.parametrize(
    ("fields", "names"),
    [
        ({}, ["#1", "#1", "#2", "#3"]),
        (PLACES, ["a.csv:0", "a.csv:0", "a.csv:2", "a.csv:3"]),
        (PLACES | {"spectrum_name": ["p", "q", "r", ""]}, ["p", "p", "r", "a.csv:3"]),
        (PLACES | {"spectrum_name": ["p", "q", "r", "r"]}, ["p", "p", "a.csv:2", "a.csv:3"]),
        (PLACES | {"sample": ["B1", "B1", "", "G1"]}, ["B1", "B1", "a.csv:2", "G1"]),
    ],
)
def test_each_sample_has_one_name_of_its_own(fields, names):
    spectra = Spectra(np.ones((4, 8)), 300.0 + np.arange(8), **fields)
    assert sample_names(spectra, np.arange(4), np.array([0, 0, 1, 2])).tolist() == names
