"""One whole adaptation, with an LLTM of 18,000 at 13,490 channels."""

import time
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import islice

import numpy as np
import torch

from bench.speed.eager_dann import epochs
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
EAGER = "DANN in eager PyTorch, to its best epoch"
RATES = (1e-4, 3e-4, 1e-3)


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
    scores = []

    def ours() -> float:
        with work.session(bundle, "guarded") as session:
            answer(session, seen)
            session.adapt()
            status = session.status()
            if status["step_us"] is None:
                raise SystemExit("the drift caused no retraining, so this was no whole adaptation")
            # Drift corrections within the chunk count as part of the adaptation.
            spent = sum(decision["milliseconds"] for decision in status["decisions"])
            session.request("hold", held=True)
            scores.append(float(np.mean(answer(session, scored)[:, 2] == truth)))
            return float(spent)

    with torch.no_grad():
        prepared = (front_end.prepare(front_end.bin(rows)) for rows in (seen[-USTM:], scored))
        ustm, features = (classifier.encoder(torch.from_numpy(rows)) for rows in prepared)
        frozen = np.mean(classifier.network.eval()(features).argmax(1).numpy() == truth)
    lltm, label = (
        torch.from_numpy(classifier.lltm_features),
        torch.from_numpy(classifier.lltm_label),
    )

    def dann(rate: float) -> Iterator[tuple[float, float]]:
        """After each epoch, the accuracy and the milliseconds spent on training so far."""
        torch.manual_seed(0)
        network = MlpLibsAdapt(deepcopy(classifier.network))
        spent, start = 0.0, time.perf_counter()
        for _ in epochs(network, lltm, label, ustm, rate):
            spent += 1000 * (time.perf_counter() - start)
            yield float(np.mean(network.classifier(features).argmax(1).numpy() == truth)), spent
            start = time.perf_counter()

    turns, best = {OURS: ours}, None
    if work.has_peers:
        # Its rate and its last epoch are chosen on the scored spectra, which favours it.
        tried = [
            (accuracy, epoch, rate)
            for rate in RATES
            for epoch, (accuracy, _) in enumerate(dann(rate))
        ]
        best, last, rate = max(tried, key=lambda each: (each[0], -each[1]))
        turns[EAGER] = lambda: next(islice(dann(rate), last, None))[1]
    result = Result("One whole adaptation, at 13,490 channels", "ms", race(turns, 5))
    accuracy = float(np.median(scores))
    note = f"In that time accuracy goes from {frozen:.1%} to {accuracy:.1%}"
    result.notes.append(f"{note}, and with DANN to {best:.1%}." if best else f"{note}.")
    result.goals["at most 250 ms"] = result.measures[OURS].median <= 250
    if best:
        result.goals["more accurate"] = accuracy > best
    return result
