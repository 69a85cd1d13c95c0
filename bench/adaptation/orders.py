"""Adaptation in every order of work, with and without strangers, by shot and by spot.

Every lit shot of a stream is scored, from its first. A stranger with no warning counts as wrong.

python -m bench.adaptation.orders ../shared/data
"""

import argparse
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from bench.adaptation import streams
from bench.adaptation.methods import METHODS, streamed, trained
from bench.adaptation.streams import SPOT_SHOTS, Stream
from libsadapt.bundle import Bundle
from libsadapt.evaluation.stream.prequential import PAPER_CHUNK
from libsadapt.simulation import Site

SETS = ("alloys", "strangers", "pellets", "rocks")
UNITS = ("shot", "spot")


@dataclass(frozen=True)
class Score:
    """Percentages of one run.

    Args:
        frozen: right among the trained materials' answers, under generation 0.
        right: the same, adapted.
        unwarned: the share of those answers that have no warning.
        wrong: among all answers with no warning, the strangers' too.
        gain: over frozen, for the stream or for the watched class, whichever is less.
    """

    frozen: float
    right: float
    unwarned: float
    wrong: float
    gain: float


def score(stream: Stream, bundle: Bundle, method: str, unit: str) -> Score:
    """A spot counts as lit if half of its shots are."""
    shots = stream.shots.in_spots() if unit == "spot" else stream.shots
    result = streamed(bundle, shots.spectra, method, PAPER_CHUNK, per_spot=unit == "spot")
    first = np.flatnonzero(shots.number % (SPOT_SHOTS if unit == "spot" else 1) == 0)
    lit = 2 * np.add.reduceat(1 * shots.lit, first) >= np.diff(first, append=len(shots.lit))
    truth = shots.label[first]
    frozen, right = (np.asarray(each.label) == truth for each in (result.frozen, result.answers))
    known = lit & np.isin(truth, bundle.classes)
    watched = known if stream.watched is None else known & stream.watched[first]
    gains = [right[rows].mean() - frozen[rows].mean() for rows in (known, watched) if np.any(rows)]
    unwarned = lit & (np.asarray(result.answers.warning) == "")
    if stream.order == streams.LONG_RUN_ORDER:
        known, unwarned = watched, unwarned & watched
    wrong = (~right)[unwarned].mean() if unwarned.any() else 0
    shares = frozen[known].mean(), right[known].mean(), unwarned[known].mean(), wrong, min(gains)
    return Score(*(100 * float(share) for share in shares))


def chosen_streams(options: argparse.Namespace) -> Iterator[Stream]:
    """Those of the sets and orders that were asked for."""
    chemicam, site = options.data / "chemicam", Site(seed=options.site)
    sets = {
        "alloys": [streams.known_alloys(chemicam)],
        "strangers": [streams.strange_alloys(chemicam, draw) for draw in options.draws],
        "pellets": [streams.pellets(chemicam)],
        "rocks": [
            streams.rocks(site),
            streams.rocks(site, strangers=0.25),
            streams.neighbours(site, ("andesite", "basalt")),
        ],
    }
    for name in options.sets:
        for stream in (stream for each in sets[name] for stream in each):
            if not options.orders or stream.order in options.orders:
                yield stream


def model_for(stream: Stream, seed: int, folder: Path) -> Bundle:
    """The training set is made only if the model is not in `folder` yet."""
    path = folder / f"seed {seed}" / stream.model
    return Bundle.open(path) if path.exists() else trained(stream.training(), path, seed=seed)


def main() -> None:
    """Print a row for each set, order and unit: the mean of its runs, and the worst gain."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--orders", nargs="+", help="only these")
    parser.add_argument("--units", nargs="+", choices=UNITS, default=UNITS)
    parser.add_argument("--draws", type=int, nargs="+", default=[0], help="of untrained alloys")
    parser.add_argument("--site", type=int, default=41, help="the seed of the simulated rocks")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0], help="of `train`")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["guarded"])
    parser.add_argument("--models", type=Path, help="keep the models here, and use those found")
    options = parser.parse_args()
    scores: dict[tuple[str, ...], list[Score]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for stream in chosen_streams(options):
            for seed in options.seeds:
                bundle = model_for(stream, seed, Path(options.models or scratch))
                for method, unit in product(options.methods, options.units):
                    row = method, stream.data, stream.order, unit
                    scores[row].append(score(stream, bundle, method, unit))
    figures = ("frozen", "right", "unwarned", "wrong")
    print("| method | set | order | by | runs |", " | ".join(figures), "| worst gain |")
    for names, runs in scores.items():
        means = (f"{np.mean([getattr(run, name) for run in runs]):.1f}" for name in figures)
        worst = f"{min(run.gain for run in runs):+.1f}"
        print("|", " | ".join([*names, str(len(runs)), *means, worst]), "|")


if __name__ == "__main__":
    main()
