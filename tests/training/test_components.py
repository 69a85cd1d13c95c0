import numpy as np

from libsadapt.training.components import principal_axes


def test_faint_directions_are_found_beside_strong_ones():
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.standard_normal((400, 40)))[0].T
    rows = (rng.standard_normal((300, 40)) * np.geomspace(1, 1e-3, 40)) @ axes
    rows += 1e-4 * rng.standard_normal(rows.shape)
    found = principal_axes(rows.astype(np.float32), 40)
    assert np.linalg.norm(axes @ found.T, axis=1).min() > 0.95
