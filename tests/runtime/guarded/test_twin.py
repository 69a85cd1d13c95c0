"""The runtime's drift correction against its NumPy twin."""

from dataclasses import replace

import numpy as np
import pytest

from libsadapt import Bundle
from libsadapt.preparation.front_end import FrontEnd
from libsadapt.spectra import Preparation
from libsadapt.training.reference.fitting import root
from tests.runtime.guarded.driving import DIRTY, answer, broken, opened, stored_generation, survey
from tests.runtime.guarded.twin import Twin


@pytest.fixture(scope="module")
def front_end(site):
    return FrontEnd.for_axis(site.wavelength, Preparation())


@pytest.fixture(scope="module")
def twin(model, front_end):
    return Twin(Bundle.open(model), front_end.bin_wavelength)


def adapted_once(model, axis, rows, state):
    """The generation that one adaptation makes of `rows`, and a few as it prepares them."""
    with opened(model, axis, "--state", state) as session:
        session.request("hold", held=True)
        answer(session, rows)
        assert session.adapt()["accepted"]
        prepared = answer(session, rows[:8], prepared=True)[:, -len(axis) :]
    return stored_generation(state), prepared


@pytest.fixture(scope="module")
def drifted(model, site, tmp_path_factory):
    rows = survey(site, replace(DIRTY, blur=0.5, dark=150), spectra=100).rows(36)
    return rows, *adapted_once(model, site.wavelength, rows, tmp_path_factory.mktemp("state"))


def test_the_fit_reaches_the_twins(drifted, twin, front_end):
    rows, generation, _ = drifted
    shift, gain, _, width, dark = twin.fit(front_end.bin(rows[-32:]), DIRTY.shift)
    np.testing.assert_allclose(generation["shift"], shift, atol=0.01)
    np.testing.assert_allclose(
        generation["gain"] - generation["gain"].mean(), gain - gain.mean(), atol=0.04
    )
    np.testing.assert_allclose(generation["width"], width, atol=0.02)
    assert generation["dark"] == pytest.approx(dark[0], abs=15)


def test_the_correction_is_the_twins(drifted, twin, front_end):
    rows, generation, prepared = drifted
    drift = [generation[name] for name in ("shift", "gain", "background", "width")]
    roots = root(front_end.bin(rows) - generation["dark"])
    for seen, recorded in zip(prepared, roots, strict=False):
        corrected, lost = twin.undo(recorded, *drift)
        assert lost.any()
        corrected = np.maximum(np.where(lost, twin.expected(corrected, lost), corrected), 0)
        np.testing.assert_allclose(seen, corrected / np.linalg.norm(corrected), atol=2e-4)


def test_clipped_lines_are_filled_as_the_twin_fills_them(model, site, twin, front_end, tmp_path):
    rows = broken(site, spectra=64, clipping=3000.0, onset=0).rows()
    generation, prepared = adapted_once(model, site.wavelength, rows, tmp_path)
    assert generation["clips"]
    for seen, row, recorded in zip(prepared, rows, root(front_end.bin(rows)), strict=False):
        clipped = np.convolve(row == 3000, front_end.taps, "same") > 0
        filled = np.where(clipped, np.maximum(twin.expected(recorded, clipped), recorded), recorded)
        assert (filled > 1.05 * recorded).any()
        np.testing.assert_allclose(seen, filled / np.linalg.norm(filled), atol=1e-4)
