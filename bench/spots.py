"""The contents of single shots and of spots, under models of single shots and of averages.

python -m bench.spots [--site 54] [--channels 1024 4096]
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import libsadapt
from bench.few_standards import scores
from libsadapt.simulation import Site, Survey, even_axis, simulate
from libsadapt.spectra import Spectra

STANDARDS, TESTED, SHOTS = 60, 200, 10


def averaged(spots: Spectra) -> Spectra:
    """One mean spectrum for each spot."""
    means = spots.rows().reshape(-1, SHOTS, len(spots.wavelength)).mean(axis=1)
    return replace(spots.take(np.arange(0, len(spots), SHOTS)), intensity=means, shot=None)


def measure(standards: Spectra, tested: Spectra, case: str) -> None:
    """Print the scores of each shot, and of each spot."""
    with tempfile.TemporaryDirectory() as folder:
        model = libsadapt.train(replace(standards, label=None), out=Path(folder, "model"))
        for name, count in (("single shots", 1), (f"spots of {SHOTS}", SHOTS)):
            said = libsadapt.predict(model, tested, per_spot=count > 1)
            truth = np.asarray(tested.composition)[::count]
            error, cover, width = scores(np.array([said.content, said.low, said.high]), truth)
            cells = f"{error.mean():.3f} | {cover.mean():.1%} | {width.mean():.2f}"
            print(f"| {case} | {name} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--site", type=int, default=54, help="the simulator's seed")
    parser.add_argument("--channels", type=int, nargs="+", default=[1024, 4096])
    given = parser.parse_args()
    print("| simulated channels | trained on | answering | RMSE/SD | cover | width/SD |")
    for channels in given.channels:
        site = Site(even_axis(240, 850, channels), seed=given.site)
        standards = simulate(site, Survey(STANDARDS * SHOTS, SHOTS, spots=True))
        tested = simulate(site, Survey(TESTED * SHOTS, SHOTS, seed=1, spots=True))
        measure(standards, tested, f"{channels:,} | single shots")
        measure(averaged(standards), tested, f"{channels:,} | averages")


if __name__ == "__main__":
    main()
