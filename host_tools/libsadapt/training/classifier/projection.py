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
from libsadapt.training.components import principal_axes, some
from libsadapt.training.perturbation import Perturbation, Variation, perturbed
from libsadapt.training.training_set import BLOCK_ROWS, TrainingSet
from libsadapt_models.encoder import Encoder
from libsadapt_models.mlp import FEATURES

SIGNAL_RANK = 40
PLASMA_MODES = 4
DARK_SOFTENING = 0.3
CANDIDATES = 192
MOST_GROUPS = 1000
MOST_ROWS_FOR_NOISE = 1000
FEWEST_COPIES, MOST_COPIES, COPIES_A_ROW = 2400, 6000, 30
EDGE_BINS = 5
MEANS_WEIGHT = 1.5
SHOTS_WEIGHT = 0.02
# In units of one bin's noise variance, and of the variance between a sample's shots.
SHOT_RIDGE = 3.0
CLASS_RIDGE = 1.0


@dataclass(frozen=True, eq=False)
class Examples:
    """What the classifier learns from: features [n, 100], with each row's label and group.

    Args:
        features: the first `measured` rows are shots, and the rest their drifted copies.
        label: [n].
        group: [n] which rows count as shots of one thing.
        measured: how many are shots.
        drift: [100, 100] the covariance of what drift did to the copies.
        noise: [100, 100] the covariance that one unit of noise in every bin would give.
    """

    features: Tensor
    label: Tensor
    group: Tensor
    measured: int
    drift: Tensor
    noise: Tensor

    def margin(self, *, drifted: bool = True) -> float:
        """The least distance between two classes' means, in standard deviations within classes."""
        rows = slice(None if drifted else self.measured)
        features, label = self.features[rows], self.label[rows]
        means = group_means(features, label)
        within = scatter(features - means[label])
        # A covariance from few rows flatters any distance, by Hotelling's factor.
        honest: float = max(0, 1 - FEATURES / max(1, len(label) - len(means))) ** 0.5
        return honest * float(torch.pdist(means @ _whitening(within, 1e-4)).min())


def group_means(rows: Tensor, group: Tensor) -> Tensor:
    """The mean row of each group, from 0 to the highest."""
    sizes = torch.bincount(group).clamp_min(1)
    return rows.new_zeros(len(sizes), rows.shape[1]).index_add_(0, group, rows) / sizes[:, None]


def scatter(rows: Tensor) -> Tensor:
    """The covariance of rows about zero."""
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


@dataclass(frozen=True, eq=False)
class Copies:
    """Drifted copies of a set's shots, in units of noise. They are drawn once, for every fold.

    Args:
        centre: [bins] the mean prepared spectrum.
        noise: [bins] the unit.
        spectra: [n, bins], less the centre.
        source: [n] the row that each is a copy of.
        axes: [bins, candidates] roughly their leading directions, from which a fold finds its own.
        scores: [n, candidates] along those.
    """

    centre: Tensor
    noise: Tensor
    spectra: Tensor
    source: Indices
    axes: Tensor
    scores: Tensor

    @classmethod
    def draw(cls, data: TrainingSet, drift: Perturbation, by_noise: bool = True) -> "Copies":
        """Every row is copied as often as any other, or a large set's rows at random."""
        rows = np.arange(len(data))
        chosen = some(rows, MOST_ROWS_FOR_NOISE)
        prepared, group = torch.from_numpy(data.prepared(chosen)), _groups(data, rows)
        centre = prepared.mean(dim=0)
        noise = _noise(prepared - centre)
        # A few shots cannot tell noise from what differs between the classes.
        if not by_noise or len(rows) < 4 * SIGNAL_RANK:
            noise = noise.square().mean().sqrt().expand_as(noise)
        modes = _plasma_modes(prepared, _mean_spectra(data, rows, group)[group[chosen]])
        count = min(max(FEWEST_COPIES, len(rows)), MOST_COPIES, COPIES_A_ROW * len(rows))
        source = np.resize(some(rows, count), count)
        # The root's slope takes the noise back to intensities.
        variation = Variation(modes, 2 * centre * noise)
        with progress("Simulating drift"):
            spectra = torch.from_numpy(perturbed(data, source, drift, variation=variation))
        noise = noise / _trust(data.front_end)
        spectra.sub_(centre).div_(noise)
        sketch = torch.randn(count, min(CANDIDATES, *spectra.shape))
        axes = _orthonormal(spectra.T @ sketch)
        return cls(centre, noise, spectra, source, axes, spectra @ axes)


def _orthonormal(columns: Tensor) -> Tensor:
    basis: Tensor = torch.linalg.qr(columns).Q
    return basis


def _candidates(data: TrainingSet, copies: Copies, rows: Indices, group: Tensor) -> Tensor:
    """[bins, candidates] the leading directions of these rows, by a step of subspace iteration."""
    # A mean shows weak lines that single shots hide in noise.
    means = _mean_spectra(data, rows, group)
    means = (means[torch.randperm(len(means))[:MOST_GROUPS]] - copies.centre) / copies.noise
    used = torch.from_numpy(np.isin(copies.source, rows))
    means *= MEANS_WEIGHT * (used.sum() / len(means)) ** 0.5
    scores = torch.cat([copies.scores * used[:, None], means @ copies.axes])
    of_copies, of_means = _orthonormal(scores).split([len(used), len(means)])
    return _orthonormal(copies.spectra.T @ (of_copies * used[:, None]) + means.T @ of_means)


def _whitening(covariance: Tensor, ridge: float) -> Tensor:
    variance, axes = torch.linalg.eigh(covariance.double())
    whitening: Tensor = axes * (variance.clamp_min(0) + ridge).rsqrt()
    return whitening.float()


def _telling_directions(scores: Tensor, label: Tensor, group: Tensor) -> Tensor:
    """[candidates, 100], with zeros where a tiny set has fewer directions than that."""
    usual = group_means(scores, group)[group]
    between, within = scatter(usual), scatter(scores - usual)
    by_shots = _whitening(within, SHOT_RIDGE)
    spread = by_shots.T @ (between + SHOTS_WEIGHT * within) @ by_shots
    axes = torch.linalg.eigh(spread.double())[1].float()
    kept = by_shots @ axes.flip(1)[:, :FEATURES]
    features, label = scores[label >= 0] @ kept, label[label >= 0]
    kept = kept @ _whitening(scatter(features - group_means(features, label)[label]), CLASS_RIDGE)
    return nn.functional.pad(kept, (0, FEATURES - kept.shape[1]))


def fit_projection(
    data: TrainingSet, copies: Copies, rows: Indices
) -> tuple[Encoder, Examples, Tensor]:
    """The encoder for these rows, what the labelled ones teach, and all of `data`'s features."""
    group = _groups(data, rows)
    directions = _candidates(data, copies, rows, group)
    weight = directions.T / copies.noise
    every = encode(Encoder(weight, -weight @ copies.centre), data, np.arange(len(data)))
    place = np.full(len(data), -1)
    place[rows] = np.arange(len(rows))
    used = place[copies.source] >= 0
    source = place[copies.source[used]]
    drifted = (copies.spectra @ directions)[torch.from_numpy(used)]

    scores, label = torch.cat([every[rows], drifted]), torch.from_numpy(data.label[rows])
    group, label = torch.cat([group, group[source]]), torch.cat([label, label[source]])
    kept = _telling_directions(scores, label, group)
    kept /= (scores @ kept).std().clamp_min(1e-6)
    known = label >= 0
    examples = Examples(
        features=scores[known] @ kept,
        label=label[known],
        group=group[known],
        measured=int(known[: len(rows)].sum()),
        drift=scatter((drifted - scores[source]) @ kept),
        noise=kept.T @ kept,
    )
    weight = kept.T @ weight
    return Encoder(weight, -weight @ copies.centre).eval(), examples, every @ kept
