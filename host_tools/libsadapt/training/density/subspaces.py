"""Training spectra beside their augmented copies, and the bases that span both."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from libsadapt.arrays import Flags, Floats, Indices
from libsadapt.training.components import principal_axes
from libsadapt.training.perturbation import Perturbation, perturbed
from libsadapt.training.training_set import TrainingSet
from libsadapt.training.views import through
from libsadapt_models.affine import affine, whitening
from libsadapt_models.novelty import Nearest
from libsadapt_models.view import View

FEWEST_DRAWS = 600
SPECTRUM_AXES, AUGMENTATION_AXES = 36, 4
AXES_ROWS = 600


@dataclass(frozen=True, eq=False)
class AugmentedView:
    """A training set in one view.

    Args:
        view: from prepared spectra to these.
        recorded: [N, bins].
        augmented: [N or more, bins].
        source: the recorded row that each augmented one came from.
    """

    view: View
    recorded: Floats
    augmented: Floats
    source: Indices

    @classmethod
    def draw(
        cls, data: TrainingSet, view: View, amounts: Perturbation, rng: np.random.Generator
    ) -> "AugmentedView":
        """Augment every row once, or the rows of a small set several times."""
        source = np.resize(np.arange(len(data)), max(len(data), FEWEST_DRAWS))
        generator = torch.Generator().manual_seed(int(rng.integers(2**62)))
        copies = perturbed(data, source, amounts, generator)
        return cls(view, through(view, data.prepared()), through(view, copies), source)

    def projection(self, rows: Flags, *, centred: bool = False) -> nn.Linear:
        """Onto the main directions of these rows, and then of what augmentation does to them."""
        most = self.recorded.shape[1] // 4
        recorded = self.recorded[rows]
        if centred:
            recorded -= recorded.mean(axis=0)
        # A small set's last directions are single spectra, and say nothing of new ones.
        axes = principal_axes(recorded, min(SPECTRUM_AXES, most, 1 + rows.sum() // 2))
        drawn = np.flatnonzero(rows[self.source])
        drawn = drawn[:: 1 + len(drawn) // AXES_ROWS]
        moved = self.augmented[drawn]
        moved -= self.recorded[self.source[drawn]]
        moved -= moved @ axes.T @ axes
        more = principal_axes(moved, min(AUGMENTATION_AXES, most))
        return affine(torch.linalg.qr(torch.from_numpy(np.vstack([axes, more]).T))[0].T)

    def distance(self, rows: Flags, group: Indices) -> Nearest:
        """Mahalanobis's, in that projection, to the nearest group of these rows' augmented copies.

        The groups share one covariance.
        """
        project, drawn = self.projection(rows, centred=True), rows[self.source]
        scores = torch.from_numpy((self.augmented @ project.weight.numpy().T)[drawn])
        present, which = torch.from_numpy(group[self.source[drawn]]).unique(return_inverse=True)
        centres = torch.stack([scores[which == k].mean(0) for k in range(len(present))])
        whiten = whitening(scores - centres[which] + scores.mean(0))
        return Nearest(affine(whiten.weight @ project.weight, whiten.bias), whiten(centres))
