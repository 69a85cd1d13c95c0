"""The paper's retraining in eager PyTorch. It imports nothing that a PyTorch process would not."""

import math

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from libsadapt_models.mlp import MlpLibsAdapt

HALF, EPOCHS = 64, 10


def retrain(network: MlpLibsAdapt, lltm: Tensor, label: Tensor, ustm: Tensor) -> None:
    """Ten epochs of LLTM, in place, with fused Adam."""
    steps, domain = EPOCHS * len(lltm) // HALF, torch.arange(2 * HALF) // HALF
    optimiser = torch.optim.Adam(network.train().requires_grad_().parameters(), 1e-4, fused=True)
    for step in range(steps):
        known, recent = torch.randint(len(lltm), (HALF,)), torch.randint(len(ustm), (HALF,))
        reversal = torch.tensor([2 / (1 + math.exp(-10 * step / steps)) - 1])
        classes, domains = network(torch.cat([lltm[known], ustm[recent]]), reversal)
        optimiser.zero_grad()
        (cross_entropy(classes[:HALF], label[known]) + cross_entropy(domains, domain)).backward()
        optimiser.step()
    network.eval()
