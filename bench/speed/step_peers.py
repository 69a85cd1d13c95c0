"""One DANN step with Adam, on one fixed batch, in each framework."""

import subprocess
import sys
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from bench.speed.race import Turn, timed
from libsadapt.arrays import Floats
from libsadapt_models.mlp import DROPOUT, FEATURES, HIDDEN, MlpLibs, MlpLibsAdapt
from libsadapt_models.training_step import flatten

HALF, RATE, REVERSAL = 64, 1e-3, 0.5
CHECKED_STEPS, TIMED_STEPS = 3, 200


class Problem(nn.Module):
    """The network, a batch of 64 + 64 rows with its dropout masks, and their loss."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.network = MlpLibsAdapt(MlpLibs(classes))
        nn.init.normal_(self.network.domain.weight, std=0.1)
        self.batch = (
            torch.randn(2 * HALF, FEATURES),
            *((torch.rand(2 * HALF, HIDDEN) > DROPOUT) / (1 - DROPOUT) for _ in range(2)),
            torch.randint(classes, (HALF,)),
            torch.arange(2 * HALF) // HALF,
        )

    def forward(
        self, rows: Tensor, first: Tensor, second: Tensor, label: Tensor, domain: Tensor
    ) -> Tensor:
        hidden = self.network.classifier.hidden(rows, (first, second))
        # This form of the reversal is right under every way of exporting.
        reversed_ = (1 + REVERSAL) * hidden.detach() - REVERSAL * hidden
        class_loss = cross_entropy(self.network.classifier.output(hidden[:HALF]), label)
        return class_loss + cross_entropy(self.network.domain(reversed_), domain)


@dataclass(frozen=True)
class Peer:
    """A framework's weights after `CHECKED_STEPS`, and its turn in the race."""

    weights: Floats
    turn: Turn


def _peer(step: Callable[[], object], weights: Callable[[], Any]) -> Peer:
    for _ in range(CHECKED_STEPS):
        step()
    return Peer(np.array(np.asarray(weights())), timed(step, TIMED_STEPS))


def eager(problem: Problem, fused: bool = False) -> Peer:
    problem = deepcopy(problem)
    optimiser = torch.optim.Adam(problem.parameters(), RATE, fused=fused)

    def step() -> None:
        optimiser.zero_grad()
        problem(*problem.batch).backward()
        optimiser.step()

    return _peer(step, lambda: flatten(problem))


def _adam(weight: Any, first: Any, second: Any, gradient: Any, count: Any) -> tuple[Any, Any, Any]:
    first, second = 0.9 * first + 0.1 * gradient, 0.999 * second + 0.001 * gradient * gradient
    move = first / (1 - 0.9**count) / ((second / (1 - 0.999**count)) ** 0.5 + 1e-8)
    return weight - RATE * move, first, second


def compiled(problem: Problem) -> Peer:
    """Forward, backward and Adam in one graph, with a C++ wrapper: its fastest form."""
    weights = {name: value.detach().clone() for name, value in problem.named_parameters()}
    moments = {name: (torch.zeros_like(w), torch.zeros_like(w)) for name, w in weights.items()}

    def whole(weights: Any, moments: Any, count: Tensor, batch: Any) -> Any:
        gradient = torch.func.grad(lambda w: torch.func.functional_call(problem, w, batch))(weights)
        new = {n: _adam(weights[n], m, v, gradient[n], count + 1) for n, (m, v) in moments.items()}
        return {n: v[0] for n, v in new.items()}, {n: v[1:] for n, v in new.items()}, count + 1

    run = torch.compile(whole, fullgraph=True, options={"cpp_wrapper": True})
    state: list[Any] = [weights, moments, torch.zeros(())]

    @torch.no_grad()
    def step() -> None:
        state[:] = run(state[0], state[1], state[2], problem.batch)

    return _peer(step, lambda: torch.cat([weight.reshape(-1) for weight in state[0].values()]))


def training_extension(problem: Problem) -> Peer:
    """ExecuTorch's own forward and backward. It has no Adam, so PyTorch's fused one follows."""
    from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
    from executorch.exir import to_edge_transform_and_lower
    from executorch.extension.training import _load_for_executorch_for_training_from_buffer
    from torch.export.experimental import _export_forward_backward

    joint = _export_forward_backward(torch.export.export(deepcopy(problem), problem.batch))
    partitioner = XnnpackPartitioner(force_non_static_weights_for_f32_linear=True)
    program = to_edge_transform_and_lower(joint, partitioner=[partitioner]).to_executorch().buffer
    module = _load_for_executorch_for_training_from_buffer(program)
    module.forward_backward("forward", problem.batch)
    weights = {name: module.named_parameters()[name] for name, _ in problem.named_parameters()}
    optimiser = torch.optim.Adam(weights.values(), RATE, fused=True)

    def step(alive: bytes = program) -> None:
        module.forward_backward("forward", problem.batch)
        for name, gradient in module.named_gradients().items():
            weights[name].grad = gradient
        optimiser.step()

    return _peer(step, lambda: torch.cat([weight.reshape(-1) for weight in weights.values()]))


def jax_jit(problem: Problem) -> Peer:
    """With its buffers donated, and dispatch on the calling thread."""
    import jax

    jax.config.update("jax_cpu_enable_async_dispatch", False)
    batch = [jax.numpy.asarray(tensor.numpy()) for tensor in problem.batch]

    def entropy(logits: Any, label: Any) -> Any:
        target = jax.nn.one_hot(label, logits.shape[1])
        return -(jax.nn.log_softmax(logits) * target).sum() / len(label)

    def loss(w: Any, rows: Any, first: Any, second: Any, label: Any, domain: Any) -> Any:
        hidden = jax.nn.relu((jax.nn.relu(rows @ w[0].T + w[1]) * first) @ w[2].T + w[3]) * second
        reversed_ = (1 + REVERSAL) * jax.lax.stop_gradient(hidden) - REVERSAL * hidden
        class_loss = entropy(hidden[:HALF] @ w[4].T + w[5], label)
        return class_loss + entropy(reversed_ @ w[6].T + w[7], domain)

    def whole(state: Any, batch: Any) -> Any:
        layers, count = state
        gradients = jax.grad(loss)([layer[0] for layer in layers], *batch)
        pairs = zip(layers, gradients, strict=True)
        return [_adam(w, m, v, gradient, count + 1) for (w, m, v), gradient in pairs], count + 1

    starts = [weight.detach().numpy() for weight in problem.parameters()]
    layers = [tuple(jax.numpy.array(w * scale) for scale in (1, 0, 0)) for w in starts]
    state, run = [(layers, jax.numpy.float32(0))], jax.jit(whole, donate_argnums=0)

    def step() -> None:
        state[0] = run(state[0], batch)
        state[0][1].block_until_ready()

    return _peer(step, lambda: np.concatenate([np.ravel(layer[0]) for layer in state[0][0]]))


def onnx_training(problem: Problem, packages: Path, folder: Path) -> Peer:
    """In a process of its own, since its package has the same name as ONNX Runtime's."""
    tensors = [*(weight.detach() for weight in problem.parameters()), *problem.batch]
    np.savez(folder / "problem.npz", *(tensor.numpy() for tensor in tensors))
    script = Path(__file__).with_name("onnx_training.py")
    settings = map(str, (packages, folder, RATE, REVERSAL, CHECKED_STEPS, TIMED_STEPS))
    child = subprocess.Popen(
        [sys.executable, "-P", script, *settings],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
    )

    def turn() -> float:
        assert child.stdin
        assert child.stdout
        child.stdin.write(b"\n")
        return float(child.stdout.readline())

    turn()
    return Peer(np.load(folder / "weights.npy"), turn)
