"""Training MLP-LIBS on fixed features."""

import math
from collections.abc import Iterator, Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn

from libsadapt.training.classifier.confidence import USUAL_SHARPENING
from libsadapt.training.classifier.descent import descend
from libsadapt.training.classifier.discriminant import Discriminant, Shrinkage
from libsadapt.training.classifier.projection import Examples, group_means
from libsadapt_models.affine import affine
from libsadapt_models.mlp import DROPOUT, FEATURES, HIDDEN, Masks, MlpLibs

BATCH, BATCHES_AT_ONCE = 256, 8
POOL = 2048
EPOCHS = 40
FEWEST_STEPS = 300
LARGEST_SHARE = 0.5
# For matching. Lengths are in units of the usual distance from a class to the nearest other. The
# odds are those of a library's own spectrum, if every other class were that near.
OWN_ODDS, KERNEL_WIDTH = 12.0, 0.5
SCATTER, LARGEST_PULL = 0.5, 0.7
STEPS_A_CLASS = 20


def fit_plain_network(features: Tensor, label: Tensor) -> MlpLibs:
    """The paper's classifier: cross-entropy on the rows as they are."""
    network = MlpLibs(int(label.max()) + 1)

    def loss() -> Tensor:
        rows = torch.randint(len(label), (BATCH,))
        return nn.functional.cross_entropy(network(features[rows]), label[rows])

    steps = max(FEWEST_STEPS, EPOCHS * len(label) // BATCH)
    descend(network, loss, steps, "Training the classifier")
    return network


class Mixtures:
    """Shots of samples that were never measured, as blends of two that were.

    A shot moves part of the way from its own sample's mean to another's, and its target moves with
    it. It keeps its own noise, which a blend of two shots would average away.
    """

    def __init__(self, examples: Examples) -> None:
        self.examples = examples
        self.means = group_means(examples.features, examples.group)
        self.targets = nn.functional.one_hot(examples.label).float()
        # How many shots were spent on a class says nothing of how often the field will show it.
        self.order = examples.label.argsort(stable=True)
        self.sizes = torch.bincount(examples.label)
        self.starts = self.sizes.cumsum(0) - self.sizes

    def batches(self) -> Iterator[tuple[Tensor, Tensor]]:
        """Features and soft targets, without end."""
        while True:
            features, targets = self._draw(BATCHES_AT_ONCE * BATCH)
            yield from zip(features.split(BATCH), targets.split(BATCH), strict=True)

    def _draw(self, count: int) -> tuple[Tensor, Tensor]:
        """With every class equally likely."""
        label = torch.randint(len(self.sizes), (2, count))
        within = torch.randint(2**62, (2, count)) % self.sizes[label]
        own, other = self.order[self.starts[label] + within]
        share = LARGEST_SHARE * torch.rand(count, 1)
        # `index_select` copies rows several times faster than indexing does.
        start, end = (self.means.index_select(0, self.examples.group[row]) for row in (own, other))
        features = self.examples.features.index_select(0, own).addcmul_(share, end.sub_(start))
        start, end = (self.targets.index_select(0, row) for row in (own, other))
        return features, start.lerp_(end, share)


def fit_guided_network(
    examples: Examples, shrinkage: Shrinkage, guidance: Tensor, steps: int
) -> MlpLibs:
    """The `field` classifier, trained on noisy mixtures, with a set of outputs for each guidance.

    The noise does for a network what shrinkage does for a discriminant. A guidance is the share
    of the targets that is the discriminant's answer, and not the label. Several share the hidden
    layers, so that one training serves to compare them.
    """
    weight, bias = Discriminant(examples).layer(shrinkage)
    network, batches = MlpLibs(len(guidance) * len(bias)), Mixtures(examples).batches()
    variance, axes = torch.linalg.eigh(shrinkage.noise * examples.noise.double())
    # Drawing the noise and dropout's masks afresh would take half of each step.
    noise = torch.randn(POOL + BATCH, FEATURES) @ (axes * variance.clamp_min(0).sqrt()).T.float()
    masks = (torch.rand(POOL + BATCH, HIDDEN) > DROPOUT) / (1 - DROPOUT)
    starts = iter(torch.randint(POOL, (steps, 3)).tolist())
    weight, bias = weight / USUAL_SHARPENING, bias[:, None] / USUAL_SHARPENING
    layers, shares = list(network.parameters()), guidance[:, None, None]

    @torch.no_grad()
    def gradients() -> list[Tensor]:
        features, labels = next(batches)
        noisy, first, second = (slice(start, start + BATCH) for start in next(starts))
        features = features + noise[noisy]
        guide = torch.addmm(bias, weight, features.T).softmax(dim=0)
        targets = labels.T.contiguous().lerp(guide, shares)
        return cross_entropy_gradients(layers, features, (masks[first], masks[second]), targets)

    descend(network, gradients, steps, "Training the classifier")
    return network


def cross_entropy_gradients(
    layers: Sequence[Tensor], features: Tensor, masks: Masks, targets: Tensor
) -> list[Tensor]:
    """By MLP-LIBS's parameters `layers`, of the mean row's loss summed over the sets of outputs.

    Autograd takes twice as long. `targets` is [sets, classes, rows]: with the rows last, a softmax
    over a few classes is several times faster.
    """
    w1, b1, w2, b2, w3, b3 = layers
    first = torch.addmm(b1, features, w1.T).relu_().mul_(masks[0])
    second = torch.addmm(b2, first, w2.T).relu_().mul_(masks[1])
    chances = torch.addmm(b3[:, None], w3, second.T).view(targets.shape).softmax(dim=1)
    error = chances.sub_(targets).div_(len(features)).flatten(0, 1)
    second_error = (error.T @ w3).mul_(second.sign().mul_(masks[1]))
    first_error = (second_error @ w2).mul_(first.sign().mul_(masks[0]))
    return [
        *(first_error.T @ features, first_error.sum(dim=0)),
        *(second_error.T @ first, second_error.sum(dim=0)),
        *(error @ second, error.sum(dim=1)),
    ]


def joined(network: MlpLibs, weights: Tensor) -> MlpLibs:
    """The network whose logits are the sum of this one's sets of outputs, with those weights."""
    weight, bias = (each.unflatten(0, (len(weights), -1)) for each in network.output.parameters())
    single = deepcopy(network)
    single.output = affine(torch.tensordot(weights, weight, 1), weights @ bias)
    return single


def fit_matching_network(examples: Examples, steps: int) -> MlpLibs:
    """For a library of a spectrum or two a class: a network taught to pick the nearest class.

    So few rows cannot show where the borders lie, and a network left to place them does worse than
    matching. The heavy-tailed kernel is unsure of a spectrum that is far from all of them.
    """
    batches, means = Mixtures(examples).batches(), group_means(examples.features, examples.label)
    network, centre = MlpLibs(len(means)), means.mean(dim=0)
    unit = torch.cdist(means, means).kthvalue(2).values.median().clamp_min(1e-6)
    span = torch.linalg.svd(means - centre, full_matrices=False).Vh[: len(means) - 1].T
    scatter = SCATTER * unit / span.shape[1] ** 0.5
    power = math.log(OWN_ODDS * (len(means) - 1), 1 + KERNEL_WIDTH**-2)

    def loss() -> Tensor:
        # A new spectrum lacks the library's own noise, so it lies nearer the centre.
        features = next(batches)[0].lerp(centre, LARGEST_PULL * torch.rand(BATCH, 1))
        features += scatter * torch.randn_like(features)
        distance = torch.cdist(features @ span, means @ span) / unit
        closeness = -power * (distance.square() + KERNEL_WIDTH**2).log()
        return nn.functional.cross_entropy(network(features), closeness.softmax(dim=1))

    descend(network, loss, max(steps, STEPS_A_CLASS * len(means)), "Training the classifier")
    return network
