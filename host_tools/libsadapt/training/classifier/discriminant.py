"""Shrinkage linear discriminant analysis, which guides the network where samples are few."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from libsadapt.training.classifier.confidence import Evidence
from libsadapt.training.classifier.projection import Examples, group_means, scatter
from libsadapt_models.mlp import FEATURES

# The amounts of drift and of noise that are tried, as powers of ten, and their normal prior.
AMOUNTS = torch.cartesian_prod(torch.arange(-2.0, 1.5), torch.arange(0, 3.25, 0.5))
USUAL_AMOUNTS, AMOUNTS_SPREAD = torch.tensor([-0.5, 1.5]), 1.0
# A discriminant takes its own means to be exact, and so is never too modest.
FACTORS = torch.logspace(-1.5, 0, 10)


@dataclass(frozen=True)
class Shrinkage:
    """What is added to the scatter within classes, and what then scales the logits.

    Args:
        drift: so many times the covariance of the simulated drift.
        noise: so many times each bin's own noise variance.
        factor: on the logits.
    """

    drift: float
    noise: float
    factor: float = 1.0


class Discriminant:
    """Gaussian classes that are equally common and share one covariance."""

    def __init__(self, examples: Examples) -> None:
        features, label = (
            examples.features[: examples.measured],
            examples.label[: examples.measured],
        )
        self.examples, self.means = examples, group_means(features, label)
        self.within = scatter((features - self.means[label]).double()) + 1e-5 * torch.eye(FEATURES)

    def layer(self, shrinkage: Shrinkage) -> tuple[Tensor, Tensor]:
        """The weight [classes, 100] and the bias that give the logits."""
        added = shrinkage.drift * self.examples.drift + shrinkage.noise * self.examples.noise
        centre = self.means.mean(dim=0)
        weight = torch.linalg.solve(self.within + added, (self.means - centre).double().T).T.float()
        bias = -(weight * (self.means + centre)).sum(dim=1) / 2
        return shrinkage.factor * weight, shrinkage.factor * bias


def choose_shrinkage(folds: Sequence[tuple[Examples, Tensor]], evidence: Evidence) -> Shrinkage:
    """The posterior mean of the amounts, given each fold's examples and left-out features.

    The best of many would be the luckiest, and where all do equally well the prior decides.
    """
    fitted = [(Discriminant(examples), features) for examples, features in folds]

    def costs(amounts: Tensor) -> Tensor:
        shrinkage = Shrinkage(*(10**amounts).tolist())
        logits = [torch.nn.functional.linear(x, *each.layer(shrinkage)) for each, x in fitted]
        return evidence.costs(logits, FACTORS)

    cost = ((AMOUNTS - USUAL_AMOUNTS) / AMOUNTS_SPREAD).square().sum(dim=1) / 2
    cost += torch.stack([costs(amounts).min() for amounts in AMOUNTS])
    chosen = (-cost).softmax(dim=0) @ AMOUNTS
    drift, noise = (10**chosen).tolist()
    return Shrinkage(drift, noise, float((-costs(chosen)).softmax(dim=0) @ FACTORS))
