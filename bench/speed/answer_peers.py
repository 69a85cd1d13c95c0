"""Other ways from a raw spectrum [1, channels] to an answer."""

from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.decomposition import NMF
from sklearn.preprocessing import minmax_scale
from torch import Tensor, nn

from bench.speed.pipeline import Pipeline
from libsadapt import Spectra
from libsadapt.arrays import Floats
from libsadapt_models.mlp import FEATURES, MlpLibs
from libsadapt_models.nmf import NmfProjection

Answerer = Callable[[Floats], Any]


def eager(pipeline: Pipeline) -> Answerer:
    return lambda raw: pipeline(torch.from_numpy(raw))


class _ScikitProjection(nn.Module):
    def __init__(self, basis: Floats) -> None:
        super().__init__()
        self.nmf = NMF(len(basis), init="random", max_iter=1, tol=1e9).fit(basis)
        self.nmf.set_params(max_iter=200, tol=1e-4).components_ = basis

    def forward(self, spectra: Tensor) -> Tensor:
        return torch.from_numpy(self.nmf.transform(spectra.numpy()))


def with_scikit_learn(pipeline: Pipeline) -> Answerer:
    """The projection onto the NMF basis is scikit-learn's, and the rest is eager PyTorch."""
    pipeline = deepcopy(pipeline)
    for parent in list(pipeline.modules()):
        for name, child in parent.named_children():
            if isinstance(child, NmfProjection):
                setattr(parent, name, _ScikitProjection(child.basis.detach().numpy()))
    return eager(pipeline)


def onnx_runtime(pipeline: Pipeline, example: Floats, folder: Path) -> dict[str, Answerer]:
    """Fully optimised, in float32 and with the wide layer in dynamic int8."""
    import onnx
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    exact, int8 = folder / "float32.onnx", folder / "int8.onnx"
    torch.onnx.export(
        pipeline, (torch.from_numpy(example),), exact, input_names=["raw"], verbose=False
    )
    model = onnx.load(exact)
    model.graph.ClearField("value_info")
    wide = next(node.name for node in model.graph.node if node.op_type == "Gemm")
    quantize_dynamic(
        model, int8, per_channel=True, reduce_range=True, nodes_to_quantize=[wide, f"{wide}_MatMul"]
    )

    def answerer(path: Path) -> Answerer:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        return lambda raw: session.run(None, {"raw": raw})

    return {"ONNX Runtime": answerer(exact), "ONNX Runtime, int8": answerer(int8)}


def paper_path(training: Spectra, classes: int) -> Answerer:
    """Min-max, umap-learn's `transform` and an eager MLP. Its weights do not affect its time."""
    import umap

    scaled = minmax_scale(training.rows(), axis=1, copy=False)
    reducer, network = (
        umap.UMAP(n_components=FEATURES, n_jobs=1).fit(scaled),
        MlpLibs(classes).eval(),
    )

    def answerer(raw: Floats) -> Tensor:
        features = reducer.transform((raw - raw.min()) / np.ptp(raw))
        logits: Tensor = network(torch.from_numpy(features))
        return logits

    return answerer
