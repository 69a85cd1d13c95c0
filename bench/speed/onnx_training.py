"""ONNX Runtime training's step. For each line of input, it prints a median time in µs."""

import importlib
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

BATCH = ("rows", "first", "second", "label", "domain")
GRAPH = """
<ir_version: 9, opset_import: ["": 17]>
dann (float[128,100] rows, float[128,64] first, float[128,64] second, int64[64] label,
      int64[128] domain) => (float loss) {
    a = Gemm<transB=1>(rows, w0, w1)
    b = Relu(a)
    c = Mul(b, first)
    d = Gemm<transB=1>(c, w2, w3)
    e = Relu(d)
    hidden = Mul(e, second)
    known = Slice(hidden, start, half)
    class_logits = Gemm<transB=1>(known, w4, w5)
    class_loss, p = SoftmaxCrossEntropyLoss(class_logits, label)
    reversed = Mul(hidden, unchanged)
    domain_logits = Gemm<transB=1>(reversed, w6, w7)
    domain_loss, q = SoftmaxCrossEntropyLoss(domain_logits, domain)
    loss = Add(class_loss, domain_loss)
}
"""


def write_artifacts(weights: dict[str, Any], reversal: float, folder: Path) -> None:
    """The training graph, whose one backward product by `unchanged` becomes the reversal."""
    onnx = importlib.import_module("onnx")
    artifacts = importlib.import_module("onnxruntime.training.artifacts")
    blocks = importlib.import_module("onnxruntime.training.onnxblock")
    model = onnx.parser.parse_model(GRAPH)
    constants = {"start": np.array([0]), "half": np.array([64]), "unchanged": np.ones(64, "f4")}
    for name, value in (weights | constants).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(value, name))
    adam = blocks.optim.AdamW(eps=1e-8, weight_decay=0.0)
    artifacts.generate_artifacts(model, list(weights), optimizer=adam, artifact_directory=folder)

    # Its default puts epsilon where PyTorch does not.
    optimiser = onnx.load(folder / "optimizer_model.onnx")
    for attribute in (each for node in optimiser.graph.node for each in node.attribute):
        if attribute.name == "adam_mode":
            attribute.i = 0
    onnx.save(optimiser, folder / "optimizer_model.onnx")

    training = onnx.load(folder / "training_model.onnx")
    _, backward = (
        node for node in training.graph.node if "unchanged" in node.input and node.op_type == "Mul"
    )
    backward.input[list(backward.input).index("unchanged")] = "reversal"
    training.graph.initializer.append(
        onnx.numpy_helper.from_array(np.array([-reversal], "f4"), "reversal")
    )
    onnx.save(training, folder / "training_model.onnx")


def main() -> None:
    packages, place, rate, reversal, checked, count = sys.argv[1:]
    sys.path.insert(0, packages)
    folder = Path(place)
    arrays = list(np.load(folder / "problem.npz").values())
    weights = {f"w{k}": weight for k, weight in enumerate(arrays[: -len(BATCH)])}
    write_artifacts(weights, float(reversal), folder)

    api = importlib.import_module("onnxruntime.training.api")
    options = importlib.import_module("onnxruntime").SessionOptions()
    options.intra_op_num_threads = 1
    state = api.CheckpointState.load_checkpoint(folder / "checkpoint")
    module = api.Module(folder / "training_model.onnx", state, session_options=options)
    optimiser = api.Optimizer(folder / "optimizer_model.onnx", module)
    optimiser.set_learning_rate(float(rate))

    def step() -> int:
        start = time.perf_counter_ns()
        module(*arrays[-len(BATCH) :])
        optimiser.step()
        module.lazy_reset_grad()
        return time.perf_counter_ns() - start

    for _ in range(int(checked)):
        step()
    np.save(
        folder / "weights.npy", np.concatenate([state.parameters[n].data.ravel() for n in weights])
    )
    for _ in sys.stdin:
        print(np.median([step() for _ in range(int(count))]) / 1000, flush=True)


if __name__ == "__main__":
    main()
