"""The `field` encoder: one linear map that keeps what tells samples apart.

Bins are weighted by their noise. Among the leading directions of sample means and drifted shots,
it keeps the 100 in which samples differ most against their own shots, and then whitens the
spread within classes. Where there are fewer samples than that, the rest are those in which shots
vary most, since a class that drifts usually moves along them.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from libsadapt.arrays import Indices
from libsadapt.preparation.front_end import FrontEnd
from libsadapt.progress import progress
from libsadapt.training.classifier.encoding import encode
from libsadapt.training.components import MOST_ROWS, principal_axes, some
from libsadapt.training.perturbation import Perturbation, Variation, perturbed
from libsadapt.training.training_set import BLOCK_ROWS, TrainingSet
from libsadapt_models.encoder import Encoder
from libsadapt_models.mlp import FEATURES

SIGNAL_RANK = 40
PLASMA_MODES = 4
DARK_SOFTENING = 0.3
CANDIDATES = 192
MOST_GROUPS = 1000
MOST_ROWS_FOR_NOISE = 2000
COPIES_A_ROW = 50
EDGE_BINS = 5
MEANS_WEIGHT = 1.5
SHOTS_WEIGHT = 0.02
# In units of one bin's noise variance, and of the variance between a sample's shots.
SHOT_RIDGE = 3.0
CLASS_RIDGE = 1.0


@dataclass(frozen=True, eq=False)
class Examples:
    """What the classifier learns from: features [n, 100], with each row's label and group.

    The first `measured` rows are shots, and the rest their drifted copies.
    """

    features: Tensor
    label: Tensor
    group: Tensor
    measured: int

    def margin(self, *, drifted: bool = True) -> float:
        """The least distance between two classes' means, in standard deviations within classes."""
        rows = slice(None if drifted else self.measured)
        features, label = self.features[rows], self.label[rows]
        means = group_means(features, label)
        within = _scatter(features - means[label])
        # A covariance from few rows flatters any distance, by Hotelling's factor.
        honest: float = max(0, 1 - FEATURES / max(1, len(label) - len(means))) ** 0.5
        return honest * float(torch.pdist(means @ _whitening(within, 1e-4)).min())


def group_means(rows: Tensor, group: Tensor) -> Tensor:
    """The mean row of each group, from 0 to the highest."""
    sizes = torch.bincount(group).clamp_min(1)
    return rows.new_zeros(len(sizes), rows.shape[1]).index_add_(0, group, rows) / sizes[:, None]


def _scatter(rows: Tensor) -> Tensor:
    return rows.T @ rows / len(rows)


def _directions(rows: Tensor, most: int) -> Tensor:
    """The principal axes, as columns."""
    return torch.from_numpy(principal_axes(rows.numpy(), most)).T


def _noise(centred: Tensor) -> Tensor:
    """Each bin's spread outside the leading components, shrunk to the usual where shots are few."""
    rank = min(SIGNAL_RANK, len(centred) // 4)
    signal = _directions(centred, max(1, rank))[:, :rank]
    variance = (centred - centred @ signal @ signal.T).square().mean(dim=0)
    floor = variance.mean() * 20 / len(centred) + variance.median() / 20
    return (variance + floor).sqrt().clamp_min(1e-6)


def _trust(front_end: FrontEnd) -> Tensor:
    """Falls towards each segment's ends, where a shifted axis brings in unknown light."""
    trust = []
    for _, bins, _ in front_end.spans():
        inward = torch.arange(1, bins.stop - bins.start + 1)
        trust.append((inward.minimum(inward.flip(0)) / EDGE_BINS).clamp_max(1).square())
    return torch.cat(trust)


def _plasma_modes(prepared: Tensor, usual: Tensor) -> Tensor:
    """How lines rise and fall together between shots whose mean is `usual`, in log intensity."""
    relative = (prepared - usual) / (usual + DARK_SOFTENING * usual.mean())
    modes = _directions(relative, PLASMA_MODES)
    # Twice, for a prepared spectrum is the root of an intensity; and the softening is undone.
    return 2 * (1 + DARK_SOFTENING) * (modes * (relative @ modes).square().mean(dim=0).sqrt()).T


def _groups(data: TrainingSet, rows: Indices) -> Tensor:
    """Rows that count as shots of one thing: a sample's, or those of a class's lone shots."""
    sample, label = data.sample[rows], data.label[rows]
    lone = np.bincount(sample)[sample] == 1
    pairs = np.stack([np.where(lone, -1, sample), label], axis=1)
    return torch.from_numpy(np.unique(pairs, axis=0, return_inverse=True)[1].ravel())


def _mean_spectra(data: TrainingSet, rows: Indices, group: Tensor) -> Tensor:
    sizes = torch.bincount(group)
    total = torch.zeros(len(sizes), data.front_end.bins)
    for block, groups in zip(data.blocks(rows), group.split(BLOCK_ROWS), strict=True):
        total.index_add_(0, groups, torch.from_numpy(block))
    return total.div_(sizes[:, None])


def _candidates(
    data: TrainingSet, rows: Indices, group: Tensor, drift: Perturbation, most: int, by_noise: bool
) -> tuple[Encoder, Tensor, Tensor]:
    """A map to the leading directions, in units of noise; drifted copies in it; their groups."""
    means = _mean_spectra(data, rows, group)
    chosen = some(np.arange(len(rows)), MOST_ROWS_FOR_NOISE)
    prepared = torch.from_numpy(data.prepared(rows[chosen]))
    centre = prepared.mean(dim=0)
    noise = _noise(prepared - centre)
    # A few shots cannot tell noise from what differs between the classes.
    if not by_noise or len(rows) < 4 * SIGNAL_RANK:
        noise = noise.square().mean().sqrt().expand_as(noise)
    modes = _plasma_modes(prepared, means[group[chosen]])

    # The root's slope takes the noise back to intensities.
    raw_noise = 2 * centre * noise
    copied = some(np.arange(len(rows)), most)
    copied = np.resize(copied, min(most, COPIES_A_ROW * len(rows)))
    copies = torch.from_numpy(
        perturbed(data, rows[copied], drift, None, Variation(modes, raw_noise))
    )
    noise = noise / _trust(data.front_end)
    copies.sub_(centre).div_(noise)

    # A mean shows weak lines that single shots hide in noise.
    means = (means[torch.randperm(len(means))[:MOST_GROUPS]] - centre) / noise
    shots = copies[:MOST_ROWS]
    means *= MEANS_WEIGHT * (len(shots) / len(means)) ** 0.5
    directions = _directions(torch.cat([shots, means]), CANDIDATES)
    weight = directions.T / noise
    return Encoder(weight, -weight @ centre), copies @ directions, group[copied]


def _whitening(scatter: Tensor, ridge: float) -> Tensor:
    variance, axes = torch.linalg.eigh(scatter.double())
    whitening: Tensor = axes * (variance.clamp_min(0) + ridge).rsqrt()
    return whitening.float()


def _telling_directions(scores: Tensor, label: Tensor, group: Tensor) -> Tensor:
    """[candidates, 100], with zeros where a tiny set has fewer directions than that."""
    usual = group_means(scores, group)[group]
    between, within = _scatter(usual), _scatter(scores - usual)
    by_shots = _whitening(within, SHOT_RIDGE)
    spread = by_shots.T @ (between + SHOTS_WEIGHT * within) @ by_shots
    axes = torch.linalg.eigh(spread.double())[1].float()
    kept = by_shots @ axes.flip(1)[:, :FEATURES]
    features, label = scores[label >= 0] @ kept, label[label >= 0]
    kept = kept @ _whitening(_scatter(features - group_means(features, label)[label]), CLASS_RIDGE)
    return nn.functional.pad(kept, (0, FEATURES - kept.shape[1]))


def fit_projection(
    data: TrainingSet, rows: Indices, drift: Perturbation, most_copies: int, by_noise: bool = True
) -> tuple[Encoder, Examples]:
    """The encoder for these rows, and the features of the labelled ones and of their copies."""
    group = _groups(data, rows)
    with progress("Simulating drift"):
        wide, copies, copy_group = _candidates(data, rows, group, drift, most_copies, by_noise)
    label_of = torch.empty_like(group).index_put_((group,), torch.from_numpy(data.label[rows]))
    scores = torch.cat([encode(wide, data, rows), copies])
    group = torch.cat([group, copy_group])
    label = label_of[group]
    kept = _telling_directions(scores, label, group)
    kept /= (scores @ kept).std().clamp_min(1e-6)
    known = label >= 0
    measured = int(known[: len(rows)].sum())
    examples = Examples(scores[known] @ kept, label[known], group[known], measured)
    return Encoder(kept.T @ wide.weight, wide.bias @ kept).eval(), examples
