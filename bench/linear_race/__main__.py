"""The default classifier against five tuned linear models, on the same prepared spectra.

python -m bench.linear_race ../shared/data [--sets Aceh alloys] [--sites 52 53]
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch

from bench.linear_race.peers import PEERS, tuned_answers
from bench.linear_race.sets import Splits, contests
from libsadapt.spectra import Preparation
from libsadapt.spectra.axis import Resampler
from libsadapt.training.classifier.fitting import fit_classifier
from libsadapt.training.threads import one_thread
from libsadapt.training.training_set import gather


def race(splits: Splits, seed: int) -> list[float]:
    """The percentage of all test spectra that ours names rightly, and then each peer."""
    right: defaultdict[str, list[bool]] = defaultdict(list)
    for training, test in splits:
        data = gather(training, Preparation())
        front_end, fitted = data.front_end, fit_classifier(data, "field", seed)
        resampled = Resampler.between(test.wavelength, front_end.wavelength)(test.rows())
        asked = front_end.prepare(front_end.bin(resampled))
        ours = fitted.network(fitted.encoder(torch.from_numpy(asked))).argmax(dim=1).numpy()
        peers = tuned_answers(data.prepared(), data.label, data.sample, asked)
        for name, said in {"ours": ours, **peers}.items():
            right[name] += list(np.array(data.classes)[said] == test.label)
    return [100 * float(np.mean(each)) for each in right.values()]


@one_thread()
def main() -> None:
    """Print a row for each set, and their mean, as Markdown."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--sets", nargs="+", default=[""], help="words in the names of those to run"
    )
    parser.add_argument("--sites", type=int, nargs="+", default=[51], help="simulator seeds")
    parser.add_argument("--seed", type=int, default=0, help="of training")
    options = parser.parse_args()

    def show(name: str, row: list[float]) -> None:
        cells = " | ".join(f"{share:.1f}" for share in row[:-1])
        print(f"| {name} | {cells} | {row[-1]:+.1f} |", flush=True)

    print(f"| set | ours | {' | '.join(PEERS)} | over the best |")
    rows = []
    for name, splits in contests(options.data, options.sites).items():
        if any(word in name for word in options.sets):
            ours, *peers = race(splits(), options.seed)
            rows.append([ours, *peers, ours - max(peers)])
            show(name, rows[-1])
    show("mean", np.mean(rows, axis=0).tolist())


if __name__ == "__main__":
    main()
