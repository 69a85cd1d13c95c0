"""Training the flow, from the Gaussian and only as far as held-out samples reward it."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from libsadapt.arrays import Floats
from libsadapt.training.adamw import AdamW
from libsadapt_models.affine import whitening
from libsadapt_models.flow import RealNvp

MOST_STEPS = 80
CHECK_EVERY = 4
PATIENCE = 16
BATCH = 256
LEARNING_RATE, WEIGHT_DECAY = 1.5e-2, 0.1
# Scores pile up at exactly zero, and a flow would spend itself on that. In standard deviations.
JITTER = 0.15


@dataclass(frozen=True, eq=False)
class StoppedFlow:
    """A flow after `steps` steps, with its median held-out gain in nats over the Gaussian."""

    flow: RealNvp
    steps: int
    usual_gain: float


def fit_flows(
    folds: Sequence[tuple[Floats, Floats]], every: Floats, seed: int
) -> list[StoppedFlow]:
    """The best flow of each fold's scores to train on and to hold out, and last one of `every`.

    A flow is better only by its gain less one standard error, so small sets keep the Gaussian.
    The last has the folds' median steps and gain.
    """
    sets = [torch.from_numpy(each) for each in (*(trained for trained, _ in folds), every)]
    held_out = [torch.from_numpy(held) for _, held in folds]
    training = _Training(sets, seed)
    steps, gain, bound = np.zeros(len(folds), np.int64), np.zeros(len(folds)), np.zeros(len(folds))
    going = np.ones(len(folds), bool)
    for step in range(1, MOST_STEPS + 1):
        training.step(LEARNING_RATE * (1 - step / MOST_STEPS / 2))
        if step % CHECK_EVERY:
            continue
        for fold, gains in enumerate(training.gains(held_out)):
            least = gains.mean() - gains.std() / np.sqrt(len(gains))
            if going[fold] and least > bound[fold]:
                steps[fold], gain[fold], bound[fold] = step, np.median(gains), least
        going &= step - steps < PATIENCE
        if not going.any():
            break
    stops = zip([*steps, np.median(steps)], [*gain, np.median(gain)], strict=True)
    return [
        StoppedFlow(training.flow_after(place, int(count)), int(count), float(usual))
        for place, (count, usual) in enumerate(stops)
    ]


class _SideBySide(nn.Module):
    """Linear layers of one shape, from [rows, inputs, layers] to [rows, outputs, layers].

    In memory the rows come last, which makes such narrow products quicker.
    """

    def __init__(self, layers: Sequence[nn.Linear]) -> None:
        super().__init__()
        learns = layers[0].weight.requires_grad
        self.weight = nn.Parameter(torch.stack([each.weight for each in layers]), learns)
        self.bias = nn.Parameter(torch.stack([each.bias[:, None] for each in layers]), learns)

    def forward(self, values: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, self.weight, values.permute(2, 1, 0)).permute(2, 1, 0)


class _Total(nn.Module):
    def forward(self, values: Tensor) -> Tensor:
        return values.sum(dim=1, keepdim=True)


class _Training:
    """A flow for each set of scores. They step together, which costs little more than one does."""

    def __init__(self, sets: Sequence[Tensor], seed: int) -> None:
        self._sets, self._flows, self._draws = sets, [], []
        for rows in sets:
            with torch.random.fork_rng(devices=[]):
                torch.manual_seed(seed)
                self._flows.append(RealNvp(whitening(rows, floor=0.02 / len(rows))))
                self._draws.append(torch.Generator().set_state(torch.get_rng_state()))
        self._colours = [
            torch.linalg.inv(flow.whiten.weight.double()).T.float() * JITTER for flow in self._flows
        ]
        self._together = deepcopy(self._flows[0])
        for path, part in self._flows[0].named_modules():
            if isinstance(part, nn.Linear):
                layers = [cast(nn.Linear, flow.get_submodule(path)) for flow in self._flows]
                self._together.set_submodule(path, _SideBySide(layers))
        self._together.set_submodule("total", _Total())
        self._optimiser = AdamW(self._together.parameters(), WEIGHT_DECAY)
        self._history = [self._optimiser.weights.clone()]

    @torch.enable_grad()
    def step(self, rate: float) -> None:
        batches = []
        for rows, colour, draws in zip(self._sets, self._colours, self._draws, strict=True):
            batch = rows.index_select(0, torch.randint(len(rows), (BATCH,), generator=draws))
            batches.append(batch.addmm_(torch.randn(batch.shape, generator=draws), colour))
        self._optimiser.step(self._together.gain(torch.stack(batches, dim=2)).sum() / -BATCH, rate)
        self._history.append(self._optimiser.weights.clone())

    @torch.no_grad()
    def gains(self, scores: list[Tensor]) -> list[Floats]:
        """Those of each flow but the last, on its own scores."""
        padded = nn.utils.rnn.pad_sequence([*scores, scores[0]]).mT
        gains = self._together.gain(padded).T.numpy()
        return [row[: len(own)] for row, own in zip(gains, scores, strict=False)]

    def flow_after(self, place: int, steps: int) -> RealNvp:
        self._optimiser.weights.copy_(self._history[steps])
        flow = self._flows[place].requires_grad_(False)
        for own, stacked in zip(flow.parameters(), self._together.parameters(), strict=True):
            own.copy_(stacked.detach()[place].view_as(own))
        return flow
