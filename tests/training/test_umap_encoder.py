import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from sklearn.manifold import trustworthiness

from libsadapt.lowering.program import lower_program
from libsadapt.simulation import Survey, simulate
from libsadapt.spectra.preparation import MINMAX
from libsadapt.training.classifier import umap_encoder
from libsadapt.training.training_set import gather
from libsadapt_models import umap_loss

pytestmark = pytest.mark.xdist_group("umap")


@pytest.fixture(scope="module")
def data(training):
    return gather(training, MINMAX)


@pytest.fixture(scope="module")
def encoder(umap, data):
    torch.manual_seed(0)
    return umap_encoder.fit_umap_encoder(data, np.arange(len(data)))


def test_unseen_spectra_are_embedded_as_well_as_by_umap_learn(umap, site, data, encoder):
    unseen = gather(simulate(site, Survey(400, shots=2, seed=1)), MINMAX).prepared()
    peer = umap.UMAP(n_components=100, random_state=0, n_jobs=1).fit(data.prepared())
    theirs = trustworthiness(unseen, peer.transform(unseen), n_neighbors=15)
    ours = trustworthiness(unseen, encoder(torch.from_numpy(unseen)).numpy(), n_neighbors=15)
    print(f"trustworthiness: ours {ours:.3f}, umap-learn's {theirs:.3f}")
    assert ours > theirs - 0.02
    np.testing.assert_allclose((umap_loss.A, umap_loss.B), (peer._a, peer._b), atol=1e-3)


def test_training_lowers_the_loss_far_below_that_of_principal_components(data, encoder):
    prepared = torch.from_numpy(data.prepared())
    components = prepared @ encoder.weight.T + encoder.bias
    ends = umap_encoder.UmapGraph.of(components.numpy()).draw()

    def at_best_scale(points):
        return min(umap_loss.umap_loss(*scale * points[ends]) for scale in np.logspace(-2, 1, 30))

    assert at_best_scale(encoder(prepared)) < 0.8 * at_best_scale(components)


def test_features_do_not_depend_on_the_batch(data, encoder):
    prepared = torch.from_numpy(data.prepared(slice(20)))
    alone = torch.cat([encoder(row[None]) for row in prepared])
    torch.testing.assert_close(encoder(prepared), alone, atol=1e-4, rtol=0)


def test_the_encoder_lowers_wholly_to_xnnpack(data, encoder):
    program = lower_program({"encode": (encoder, (torch.rand(1, data.front_end.bins),))})
    assert b"XnnpackBackend" in program


@pytest.mark.parametrize(("rows", "copies"), [(500, 1), (40, 2), (5, 1), (2, 1)])
def test_every_point_of_any_set_has_an_edge(umap, rows, copies):
    points = np.random.default_rng(0).normal(size=(rows, 6)).astype(np.float32)
    points = np.vstack([points, points[: copies - 1]])
    graph = umap_encoder.UmapGraph.of(points)
    assert graph.ends.unique().tolist() == list(range(len(points)))
    assert (graph.ends[0] != graph.ends[1]).all()
    assert graph.cumulative_weight.isfinite().all()


# Compiling the search takes over a minute, so it runs as plain Python, which lacks two casts.
LARGE_SET = """
import sys
import numpy as np
from libsadapt.training.classifier import fitting, umap_encoder

points = np.random.default_rng(0).normal(size=(80, 4)).astype(np.float32)
exact = umap_encoder.nearest_neighbours(points, 0)
assert not {"umap", "pynndescent", "numba"} & sys.modules.keys()

from pynndescent import kernels, pynndescent_, utils
for module in (kernels, pynndescent_, utils):
    module.int32_bits_as_float32 = lambda bits: np.int32(bits).view(np.float32)
    module.float32_bits_as_int32 = lambda bits: np.float32(bits).view(np.int32)
umap_encoder.MOST_EXACT_ROWS, umap_encoder.NearestNeighbors = 50, None
for expected, found in zip(exact, umap_encoder.nearest_neighbours(points, 0)):
    assert np.isclose(expected, found, atol=1e-3).mean() > 0.9
"""


def test_only_a_large_set_is_searched_by_pynndescent():
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", LARGE_SET], env=environment, check=True)
