"""One training step, 64 + 64 rows."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
from executorch.runtime import Runtime
from torch.nn.functional import one_hot

from bench.speed import step_peers
from bench.speed.race import OURS, Result, Turn, race, timed
from bench.speed.step_peers import CHECKED_STEPS, HALF, RATE, REVERSAL, Problem
from bench.speed.workload import CLASSIFYING, Workload, answer
from libsadapt.arrays import Floats
from libsadapt.lowering.step import network_program
from libsadapt_models.mlp import FEATURES, HIDDEN
from libsadapt_models.training_step import flatten

ONNX_TRAINING = Path(".venv/onnxruntime-training")
EAGER, PRODUCTS = "eager PyTorch", "the matrix products alone"


def _our_weights(problem: Problem, classes: int) -> Floats:
    """After the same steps, through the program that the runtime runs."""
    # Named, since the method does not keep its program or its bytes alive.
    data = network_program(classes)
    program = Runtime.get().load_program(data)
    step = program.load_method("step")
    rows, first, second, label, domain = problem.batch
    batch = [
        *(rows, one_hot(label.repeat(2), classes).float(), (1 - domain[:, None]) / HALF),
        *(one_hot(domain).float(), torch.full((2 * HALF, 1), 0.5 / HALF), first, second),
    ]
    state = [flatten(problem), 0 * flatten(problem), 0 * flatten(problem)]
    for count in range(1, CHECKED_STEPS + 1):
        correction = (1 - 0.999**count) ** 0.5
        scalars = (REVERSAL, RATE * correction / (1 - 0.9**count), 1e-8 * correction)
        state = step.execute([*state, *batch, *(torch.tensor([value]) for value in scalars)])
    return np.array(state[0].numpy())


def _products(classes: int) -> Turn:
    """The step's eleven products in the faster of two BLAS libraries, less the cost of calling."""
    rows, layers = 2 * HALF, [(FEATURES, HIDDEN), (HIDDEN, HIDDEN), (HIDDEN, classes), (HIDDEN, 2)]
    shapes = [shape for i, o in layers for shape in ((rows, i, o), (o, rows, i))]
    shapes += [(rows, o, i) for i, o in layers[1:]]

    def all_of(multiply: Callable[..., object], make: Callable[..., object], tiny: bool) -> Turn:
        sizes = [(2, 2, 2)] * len(shapes) if tiny else shapes
        calls = [partial(multiply, make(m, k), make(k, n), out=make(m, n)) for m, k, n in sizes]
        return timed(lambda: [call() for call in calls], 200)

    libraries: list[tuple[Callable[..., object], Callable[..., object]]] = [
        (torch.mm, torch.rand),
        (np.matmul, lambda *shape: torch.rand(shape).numpy()),
    ]
    pairs = [(all_of(*library, False), all_of(*library, True)) for library in libraries]
    return lambda: min(whole() - calling() for whole, calling in pairs)


def run(work: Workload) -> Result:
    bundle, classes = work.bundle(CLASSIFYING, lltm=2000), len(work.classifier.classes)

    def ours() -> float:
        with work.session(bundle, "dann") as session:
            answer(session, work.spectra[:8])
            session.adapt()
            return float(session.status()["step_us"])

    turns, notes = {OURS: ours}, []
    peers = {}
    if work.has_peers:
        problem = Problem(classes)
        peers = {
            EAGER: step_peers.eager(problem),
            "PyTorch with fused Adam": step_peers.eager(problem, fused=True),
            "torch.compile": step_peers.compiled(problem),
            "ExecuTorch's training extension": step_peers.training_extension(problem),
        }
        if find_spec("jax"):
            peers["JAX jit"] = step_peers.jax_jit(problem)
        if ONNX_TRAINING.exists():
            peers["ONNX Runtime training"] = step_peers.onnx_training(
                problem, ONNX_TRAINING, work.folder
            )
        expected = _our_weights(problem, classes)
        errors = {
            name: float(np.abs(peer.weights - expected).max()) for name, peer in peers.items()
        }
        if max(errors.values()) > RATE / 10:
            raise SystemExit(f"a peer computes another step: {errors}")
        notes = [
            f"After three steps every peer's weights are within {max(errors.values()):.0e} of ours."
        ]
        turns |= {name: peer.turn for name, peer in peers.items()} | {PRODUCTS: _products(classes)}

    result = Result("One training step, 64 + 64 rows", "µs", race(turns), notes)
    if peers:
        result.must_lead(EAGER, 6)
        result.goals["twice every peer"] = all(result.ratio(name) >= 2 for name in peers)
        result.goals["within 1.5 times its products"] = result.ratio(PRODUCTS) >= 1 / 1.5
    return result
