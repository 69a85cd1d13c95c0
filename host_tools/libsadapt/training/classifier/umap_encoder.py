"""Parametric UMAP: a network trained on the fuzzy graph that umap-learn builds.

umap-learn and pynndescent compile themselves on import, so they are imported only where used.
"""

from dataclasses import dataclass

import numpy as np
import torch
from sklearn.neighbors import NearestNeighbors
from torch import Tensor, nn

from libsadapt.arrays import Array, Floats, Indices
from libsadapt.progress import progress
from libsadapt.training.classifier.descent import descend
from libsadapt.training.classifier.encoding import encode
from libsadapt.training.components import principal_axes, some
from libsadapt.training.training_set import TrainingSet
from libsadapt_models.encoder import Encoder
from libsadapt_models.mlp import FEATURES
from libsadapt_models.umap_loss import umap_loss

NEIGHBOURS = 15
# Up to here an exact search takes seconds, which is less than pynndescent needs to compile its own.
MOST_EXACT_ROWS = 20_000
COMPILES = ", which compiles itself for a minute or two the first time"
WIDTH = 128
EDGES_A_STEP = 256
FEWEST_STEPS = 300
EDGES_A_ROW = 100


def nearest_neighbours(points: Floats, seed: int) -> tuple[Array, Array]:
    """Each point's neighbours, itself among them, and their distances, nearest first."""
    count = min(NEIGHBOURS, len(points))
    if len(points) <= MOST_EXACT_ROWS:
        distances, neighbours = NearestNeighbors(n_neighbors=count).fit(points).kneighbors(points)
        return neighbours, distances
    with progress(f"Finding neighbours with pynndescent{COMPILES}"):
        from pynndescent import NNDescent

        # More threads would give other neighbours from the same seed.
        search = NNDescent(points, n_neighbors=count, random_state=seed, n_jobs=1)
        neighbours, distances = search.neighbor_graph
    return neighbours, distances


@dataclass(frozen=True, eq=False)
class UmapGraph:
    """The edges of UMAP's fuzzy graph: `ends` is [2, edges], with their weights summed up."""

    ends: Tensor
    cumulative_weight: Tensor

    @classmethod
    def of(cls, points: Floats) -> "UmapGraph":
        """The graph of these points' Euclidean neighbours."""
        seed, threads = int(torch.randint(2**31, ())), torch.get_num_threads()
        neighbours, distances = nearest_neighbours(points, seed)
        with progress(f"Building the graph with umap-learn{COMPILES}"):
            from umap.umap_ import fuzzy_simplicial_set

            graph = fuzzy_simplicial_set(
                points,
                neighbours.shape[1],
                np.random.RandomState(seed),
                "euclidean",
                knn_indices=neighbours,
                knn_dists=distances,
            )[0].tocoo()
        # Numba's first kernel gives OpenMP every core, and PyTorch would then round otherwise.
        torch.set_num_threads(threads)
        ends = torch.from_numpy(np.stack([graph.row, graph.col])).long()
        return cls(ends, torch.from_numpy(graph.data).double().cumsum(0))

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
