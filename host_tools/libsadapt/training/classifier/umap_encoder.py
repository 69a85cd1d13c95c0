"""Parametric UMAP: a network trained on the fuzzy graph of McInnes, Healy and Melville (2018).

It is the graph that umap-learn builds, without the minutes that umap-learn takes to compile itself.
"""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csr_array
from sklearn.neighbors import NearestNeighbors
from torch import Tensor, nn

from libsadapt.arrays import Doubles, Floats, Indices
from libsadapt.progress import progress
from libsadapt.training.classifier.descent import descend
from libsadapt.training.classifier.encoding import encode
from libsadapt.training.components import principal_axes, some
from libsadapt.training.training_set import TrainingSet
from libsadapt_models.encoder import Encoder
from libsadapt_models.mlp import FEATURES
from libsadapt_models.umap_loss import umap_loss

NEIGHBOURS = 15
# The least and most that a point's kernel may span, in units of its neighbours' mean distance.
KERNEL_WIDTHS = (1e-3, 1e3)
BISECTIONS = 30
WIDTH = 128
EDGES_A_STEP = 256
FEWEST_STEPS = 300
EDGES_A_ROW = 100


def fuzzy_graph(points: Floats) -> csr_array:
    """[N, N] the chance that either of two points counts the other as a neighbour."""
    count = min(NEIGHBOURS, len(points))
    distances, neighbours = NearestNeighbors(n_neighbors=count - 1).fit(points).kneighbors()
    rows = np.repeat(np.arange(len(points)), count - 1)
    chances = _memberships(distances.astype(np.float64), np.log2(count)).ravel()
    one_way = csr_array((chances, (rows, neighbours.ravel())), shape=(len(points), len(points)))
    return one_way + one_way.T - one_way * one_way.T


def _memberships(distances: Doubles, total: float) -> Doubles:
    """1 up to the nearest distinct point, and then falling so fast that a row sums to `total`."""
    nearest = distances.min(axis=1, keepdims=True, where=distances > 0, initial=np.inf)
    beyond = (distances - nearest).clip(0) / distances.mean(axis=1, keepdims=True).clip(1e-30)
    narrow, wide = (np.full((len(distances), 1), width) for width in KERNEL_WIDTHS)
    for _ in range(BISECTIONS):
        width = np.sqrt(narrow * wide)
        over = np.exp(-beyond / width).sum(axis=1, keepdims=True) > total
        narrow, wide = np.where(over, narrow, width), np.where(over, width, wide)
    return np.asarray(np.exp(-beyond / wide))


@dataclass(frozen=True, eq=False)
class UmapGraph:
    """The edges of UMAP's fuzzy graph: `ends` is [2, edges], with their weights summed up."""

    ends: Tensor
    cumulative_weight: Tensor

    @classmethod
    def of(cls, points: Floats) -> "UmapGraph":
        """The graph of these points' Euclidean neighbours."""
        with progress("Building UMAP's graph"):
            graph = fuzzy_graph(points).tocoo()
        ends = torch.from_numpy(np.stack([graph.row, graph.col])).long()
        return cls(ends, torch.from_numpy(graph.data).cumsum(0))

    def draw(self) -> Tensor:
        """The ends of one step's edges, each drawn in proportion to its weight."""
        draws = torch.rand(EDGES_A_STEP, dtype=torch.float64) * self.cumulative_weight[-1]
        return self.ends[:, torch.searchsorted(self.cumulative_weight, draws)]


def umap_head(inputs: int) -> nn.Sequential:
    """The encoder's layers after the wide one, untrained."""
    return nn.Sequential(
        nn.Linear(inputs, WIDTH),
        nn.ReLU(),
        nn.Linear(WIDTH, WIDTH),
        nn.ReLU(),
        nn.Linear(WIDTH, FEATURES),
    )


def fit_umap_head(points: Tensor) -> nn.Sequential:
    """A network from points of about unit scale to their UMAP embedding, at unit scale."""
    graph = UmapGraph.of(points.numpy())
    head = umap_head(points.shape[1])
    steps = max(FEWEST_STEPS, EDGES_A_ROW * len(points) // EDGES_A_STEP)
    descend(head, lambda: umap_loss(*head(points[graph.draw()])), steps, "Training the encoder")
    embedded = head(points)
    centre = embedded.mean(dim=0)
    scale = (embedded - centre).std().clamp_min(1e-6)
    head[-1].get_parameter("bias").sub_(centre).div_(scale)
    head[-1].get_parameter("weight").div_(scale)
    return head


def fit_umap_encoder(data: TrainingSet, rows: Indices) -> Encoder:
    """The unsupervised encoder: principal components, and then the network that UMAP trains."""
    with progress("Finding principal components"):
        centred = torch.from_numpy(data.prepared(some(rows)))
        centre = centred.mean(dim=0)
        centred -= centre
        weight = torch.from_numpy(principal_axes(centred.numpy(), WIDTH))
        weight = weight / (centred @ weight.T).std().clamp_min(1e-6)
    encoder = Encoder(weight, -weight @ centre)
    encoder.head = fit_umap_head(encode(encoder, data, rows))
    return encoder.eval()
