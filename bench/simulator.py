"""The simulator's speed, its difficulty for the default classifier, and `train`'s score beside it.

python -m bench.simulator
"""

import time

import numpy as np
import torch

from libsadapt.simulation import FIELD_DRIFT, Drift, Site, Survey, emslibs_axis, even_axis, simulate
from libsadapt.spectra import Preparation
from libsadapt.training.classifier.fitting import fit_classifier
from libsadapt.training.training_set import gather

SITES = range(54, 60)
UNSEEN = Survey(spectra=1200, shots=1, seed=1)


def milliseconds_a_spectrum(site: Site) -> float:
    """The median CPU time of five blocks."""
    spectra, times = simulate(site, Survey(500)), []
    for start in range(0, 500, 100):
        began = time.process_time()
        spectra.rows(start, start + 100)
        times.append(10 * (time.process_time() - began))
    return float(np.median(times))


@torch.no_grad()
def frozen_accuracy(site: Site) -> list[float]:
    """As `train` scores it, and then on unseen samples, without drift and with the field's."""
    with torch.enable_grad():
        fitted = fit_classifier(gather(simulate(site), Preparation()), "field", seed=0)
    scores = [fitted.validation["accuracy"] or np.nan]
    for drift in (Drift(), FIELD_DRIFT):
        unseen = gather(simulate(site, UNSEEN, drift), Preparation())
        logits = fitted.network(fitted.encoder(torch.from_numpy(unseen.prepared())))
        scores.append(float(np.mean(logits.argmax(dim=1).numpy() == unseen.label)))
    return scores


def main() -> None:
    torch.set_num_threads(1)
    for axis in (even_axis(), emslibs_axis()):
        print(f"{len(axis):,} channels: {milliseconds_a_spectrum(Site(axis)):.2f} ms a spectrum")
    print("| simulated site | `train`'s score | unseen samples | under drift |")
    rows = {str(seed): frozen_accuracy(Site(seed=seed)) for seed in SITES}
    for name, row in (rows | {"mean": np.mean(list(rows.values()), axis=0).tolist()}).items():
        print(f"| {name} |", " | ".join(f"{share:.1%}" for share in row), "|")


if __name__ == "__main__":
    main()
