"""Training the flow, from the Gaussian and only as far as held-out samples reward it."""

from dataclasses import dataclass

import numpy as np
import torch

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


def fit_flow(
    scores: Floats, seed: int, *, held_out: Floats | None = None, steps: int = MOST_STEPS
) -> StoppedFlow:
    """Train for `steps`, or with `held_out` scores return the best flow on the way there.

    A flow is better only by its gain less one standard error, so small sets keep the Gaussian.
    """
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(seed)
        rows = torch.from_numpy(scores)
        flow = RealNvp(whitening(rows, floor=0.02 / len(rows)))
        colour = torch.linalg.inv(flow.whiten.weight.double()).T.float() * JITTER
        optimiser = AdamW(flow.couplings.parameters(), WEIGHT_DECAY)
        best, best_bound, state = StoppedFlow(flow, 0, 0.0), 0.0, _copy(flow)
        for step in range(1, steps + 1):
            batch = rows[torch.randint(len(rows), (BATCH,))]
            loss = -flow.gain(batch + torch.randn_like(batch) @ colour).mean()
            optimiser.step(loss, LEARNING_RATE * (1 - step / MOST_STEPS / 2))
            if held_out is None or step % CHECK_EVERY:
                continue
            with torch.no_grad():
                gains = flow.gain(torch.from_numpy(held_out)).numpy()
            if (bound := gains.mean() - gains.std() / np.sqrt(len(gains))) > best_bound:
                best, best_bound = StoppedFlow(flow, step, float(np.median(gains))), bound
                state = _copy(flow)
            elif step - best.steps >= PATIENCE:
                break
    flow.requires_grad_(False)
    if held_out is None:
        return StoppedFlow(flow, steps, 0.0)
    flow.load_state_dict(state)
    return best


def _copy(flow: RealNvp) -> dict[str, torch.Tensor]:
    return {name: value.clone() for name, value in flow.state_dict().items()}
