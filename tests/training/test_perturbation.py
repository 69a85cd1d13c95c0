import numpy as np
import pytest
import torch

from libsadapt.spectra import Preparation
from libsadapt.training.perturbation import Perturbation, on_another_instrument, perturbed
from libsadapt.training.training_set import gather

BINS = torch.arange(200.0)
LINE = torch.exp(-0.5 * ((BINS - 100) / 4) ** 2)[None]


@pytest.mark.parametrize(("shift", "wings"), [(0.3, 1), (-0.9, 1), (4.4, 6)])
def test_a_line_moves_and_widens_by_the_amounts_given_and_keeps_its_area(shift, wings):
    line = on_another_instrument(LINE, shift=shift, blur=0.5, wings=wings)[0] / LINE.sum()
    assert line.sum() == pytest.approx(1, abs=1e-4)
    assert line @ BINS == pytest.approx(100 - shift, abs=0.01)
    assert line @ (BINS - 100 + shift) ** 2 == pytest.approx(16 + wings * (wings + 1) / 6, abs=0.05)


def test_each_amount_changes_the_copies_and_none_leaves_them_as_recorded(unseen):
    data, rows = gather(unseen, Preparation()), np.arange(40)
    np.testing.assert_allclose(
        perturbed(data, rows, Perturbation()), data.prepared(rows), atol=1e-6
    )
    for name in (
        "lines",
        "glow",
        "continuum",
        "background",
        "shift",
        "response",
        "noise",
        "clipped",
    ):
        copies = perturbed(
            data, rows, Perturbation(**{name: 0.5}), torch.Generator().manual_seed(0)
        )
        assert np.abs(copies - data.prepared(rows)).max() > 1e-3, name
