"""One raw spectrum of 40,002 channels to its whole answer, at batch 1."""

from dataclasses import replace
from importlib.util import find_spec
from itertools import cycle

import numpy as np
import torch

from bench.speed import answer_peers
from bench.speed.answer_peers import ONNX, ONNX_INT8, Answerer
from bench.speed.pipeline import Pipeline
from bench.speed.race import OURS, Result, Turn, race, timed
from bench.speed.workload import Workload, answer
from libsadapt import Bundle
from libsadapt.arrays import Floats
from libsadapt.bundle.writing import write_bundle
from libsadapt.lowering.model import lower_model
from libsadapt.simulation import FIELD_DRIFT, Survey, simulate

CORRECTING, FLOAT32 = f"{OURS}, correcting a drift", f"{OURS} with float32 weights"
EAGER, PAPER = "eager PyTorch", "umap-learn and an eager MLP, the class alone"
LIMIT = "reading the spectrum and the weights once"
# The drift watch repeats its work in so many shots.
SHOTS = 256


def _ours(work: Workload, bundle: Bundle, spectra: Floats, before: Floats | None = None) -> Turn:
    def turn() -> float:
        def spent() -> float:
            status = session.status()
            return float(status["spectra"] * (status["spectrum_mean_us"] or 0))

        with work.session(bundle, "guarded") as session:
            # The first answers fault the weights in.
            answer(session, spectra if before is None else before)
            if before is not None and not session.status()["drift"]:
                raise SystemExit("the drift caused no correction, so none was timed")
            start = spent()
            for _ in range(SHOTS // len(spectra)):
                answer(session, spectra, size=1)
            return (spent() - start) / SHOTS

    return turn


def _peer(work: Workload, answerer: Answerer, count: int = 64) -> Turn:
    # The runtime finds each spectrum in its cache, having just read it. So does a peer.
    raw, spectra = work.spectra[:1].copy(), cycle(work.spectra)
    turn = timed(lambda: answerer(raw), count, before=lambda: np.copyto(raw[0], next(spectra)))
    return torch.inference_mode()(turn)


def _reading_once(work: Workload, bundle: Bundle) -> Turn:
    read = ("_tiles.i16", "_bins.f32", "density.pte", "composition.pte", "drift_weights.f32")
    files = bundle.manifest["files"]
    size = work.spectra[0].nbytes + sum(files[n]["bytes"] for n in files if n.endswith(read))
    values = np.ones(size // 4, np.float32)
    return timed(lambda: values @ values, SHOTS)


def _agreement(work: Workload, bundle: Bundle, peers: dict[str, Answerer]) -> str:
    """How near each peer's labels, novelty and contents are to ours."""
    with work.session(bundle, "none") as session:
        ours = answer(session, work.spectra)
        contents = ours[:, [session.hello["row"].index(f"content:{n}") for n in bundle.oxides]]
    told = {}
    for name, peer in peers.items():
        rows = [[np.asarray(part)[0] for part in peer(raw[None])] for raw in work.spectra]
        probabilities, novelty, theirs = map(np.array, zip(*rows, strict=True))
        same = int((probabilities.argmax(axis=1) == ours[:, 2]).sum())
        apart = np.abs(novelty[:, 0] - ours[:, 4]).max(), np.abs(theirs - contents).max()
        # A peer's own int8 may lose accuracy, which the note shows; it still races.
        if name != ONNX_INT8 and not (same >= 0.95 * len(ours) and max(apart) < 0.05):
            raise SystemExit(f"{name} gives other answers: {same} labels, {apart}")
        told[name] = f"{same} labels, and contents within {apart[1]:.2g} wt.%"
    shown = "; ".join(f"{name}, {told[name]}" for name in (ONNX, ONNX_INT8) if name in told)
    return f"In common with our {len(ours)} answers: {shown or told[EAGER]}."


def run(work: Workload) -> Result:
    bundle, drift = work.bundle(), replace(FIELD_DRIFT, course="abrupt")
    drifted = simulate(work.site, Survey(400, shots=2, seed=1), drift).rows()
    exact = write_bundle(work.folder / "float32", {}, lower_model(work.fitted, narrow=False))
    turns = {
        OURS: _ours(work, bundle, work.spectra),
        CORRECTING: _ours(work, bundle, drifted[-64:], before=drifted),
        FLOAT32: _ours(work, exact, work.spectra),
    }
    notes = []
    if work.has_peers:
        pipeline = Pipeline(work.fitted)
        peers: dict[str, Answerer] = {}
        if find_spec("onnxruntime"):
            peers |= answer_peers.onnx_runtime(pipeline, work.spectra[:1], work.folder)
        peers[EAGER] = answer_peers.eager(pipeline)
        notes = [_agreement(work, bundle, peers)]
        turns |= {name: _peer(work, peer) for name, peer in peers.items()}
        paper = answer_peers.paper_path(work.training, len(bundle.classes))
        turns |= {PAPER: _peer(work, paper, count=16), LIMIT: _reading_once(work, bundle)}

    result = Result("A raw spectrum to its whole answer", "µs", race(turns), notes)
    result.must_lead(ONNX_INT8, 2.5)
    if ONNX in result.measures:
        alike = result.ratio(ONNX) / result.ratio(FLOAT32)
        result.notes.append(f"Float32 against float32, ONNX Runtime takes {alike:.2g} times ours.")
        result.goals["1.5 times ONNX Runtime, both in float32"] = alike >= 1.5
    return result
