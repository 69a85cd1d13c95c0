"""One whole adaptation, with an LLTM of 18,000 at 13,490 channels."""

import time
from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch

from bench.speed.eager_dann import retrain
from bench.speed.race import OURS, Result, race
from bench.speed.workload import PAPER_LLTM, SITE_SEED, Workload, answer
from libsadapt import Preparation
from libsadapt.bundle.writing import write_bundle
from libsadapt.lowering.model import lower_model
from libsadapt.simulation import FIELD_DRIFT, Site, Survey, even_axis, simulate
from libsadapt.training.model import fit_model
from libsadapt.training.training_set import gather
from libsadapt_models.mlp import MlpLibsAdapt

CHUNK, USTM = 600, 100
EAGER = "ten epochs of DANN in eager PyTorch"


def run(work: Workload) -> Result:
    site = Site(even_axis(240, 850, 13_490), seed=SITE_SEED)
    training = replace(simulate(site, Survey(PAPER_LLTM, shots=30)), composition=None, oxides=())
    fitted = fit_model(gather(training, Preparation()))
    bundle = write_bundle(work.folder / "adaptation", {}, lower_model(fitted))
    classifier, front_end = fitted.classifier, fitted.data.front_end
    assert classifier

    # The drift is whole after the first fifth: one chunk to adapt on, and three to be scored on.
    stream = simulate(
        site, Survey(5 * CHUNK, shots=2, seed=1), replace(FIELD_DRIFT, course="abrupt")
    )
    assert stream.label is not None
    seen, scored = stream.rows(CHUNK, 2 * CHUNK), stream.rows(2 * CHUNK)
    truth = np.searchsorted(classifier.classes, stream.label[2 * CHUNK :])
    scores: dict[str, list[float]] = {OURS: [], EAGER: []}

    def ours() -> float:
        with work.session(bundle, "guarded") as session:
            answer(session, seen)
            session.adapt()
            status = session.status()
            if status["step_us"] is None:
                raise SystemExit("the drift caused no retraining, so this was no whole adaptation")
            # Calibrations within the chunk count as part of the adaptation.
            spent = sum(decision["milliseconds"] for decision in status["decisions"])
            session.request("hold", held=True)
            scores[OURS].append(float(np.mean(answer(session, scored)[:, 2] == truth)))
            return float(spent)

    with torch.no_grad():
        prepared = (front_end.prepare(front_end.bin(rows)) for rows in (seen[-USTM:], scored))
        ustm, features = (classifier.encoder(torch.from_numpy(rows)) for rows in prepared)
        frozen = np.mean(classifier.network.eval()(features).argmax(1).numpy() == truth)
    lltm, label = (
        torch.from_numpy(classifier.lltm_features),
        torch.from_numpy(classifier.lltm_label),
    )

    def eager() -> float:
        network, start = MlpLibsAdapt(deepcopy(classifier.network)), time.perf_counter()
        retrain(network, lltm, label, ustm)
        spent = 1000 * (time.perf_counter() - start)
        scores[EAGER].append(
            float(np.mean(network.classifier(features).argmax(1).numpy() == truth))
        )
        return spent

    turns = {OURS: ours, EAGER: eager} if work.has_peers else {OURS: ours}
    result = Result("One whole adaptation, LLTM of 18,000, 13,490 channels", "ms", race(turns, 5))
    accuracy = {name: float(np.median(scores[name])) for name in turns}
    after = ", ".join(f"{value:.1%} after {name}" for name, value in accuracy.items())
    result.notes.append(
        f"Accuracy on the next {len(truth):,} spectra: {frozen:.1%} frozen, {after}."
    )
    if work.has_peers:
        result.must_lead(EAGER, 20)
        result.goals["more accurate"] = accuracy[OURS] > accuracy[EAGER]
    return result
