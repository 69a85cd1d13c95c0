"""Accuracy and coverage on the measured rocks of the Canadian Space Agency, beside PLS.

python -m bench.oxides [--preset paper] [--repeats 10] [--seed 100] [--through-runtime 5]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import libsadapt
from libsadapt.evaluation.result import Estimates, Evaluation
from libsadapt.jobs.evaluate import evaluate
from libsadapt.jobs.train import Preset
from libsadapt.reports.evaluation.contents import score_table
from libsadapt.spectra import Spectra

ROCKS = Path(__file__).resolve().parents[2] / "shared/data/csa_planetary/csa_planetary.npz"


def print_scores(evaluation: Evaluation) -> None:
    """A Markdown table of the oxides, and the means over them."""
    table = score_table(evaluation)
    print(f"\n{evaluation.preset}: {evaluation.design}\n")
    for row in (table.head, ["---"] * len(table.head), *table.rows):
        print("|", " | ".join(map(str, row)), "|")
    print()
    for figure in ("relative_rmse", "r2", "coverage", "relative_width"):
        ours, theirs = (evaluation.mean(method, figure) or np.nan for method in evaluation.scores)
        print(f"{figure}: {ours:.3f}, PLS {theirs:.3f}, ratio {ours / theirs:.3f}")


def ratios(evaluation: Evaluation) -> list[float]:
    """Each assignment's mean relative RMSE over the baseline's."""

    def mean_error(each: Estimates, repeat: int) -> float:
        rmse = np.sqrt(np.square(each.content[repeat] - evaluation.truth).mean(axis=0))
        return float((rmse / evaluation.truth.std(axis=0)).mean())

    return [
        mean_error(evaluation.estimates["model"], repeat)
        / mean_error(evaluation.estimates["baseline"], repeat)
        for repeat in range(len(evaluation.fold))
    ]


def runtime_gap(
    rocks: Spectra, evaluation: Evaluation, preset: Preset, seed: int, at: int
) -> float:
    """The most that `train` and `predict` differ from the evaluation on its fold `at`, in wt.%."""
    repeat, number = divmod(at, int(evaluation.fold.max()) + 1)
    held = evaluation.fold[repeat] == number
    with tempfile.TemporaryDirectory() as folder:
        trained = rocks.take(evaluation.row[~held])
        model = libsadapt.train(trained, out=Path(folder, "model"), preset=preset, seed=seed)
        answers = libsadapt.predict(model, rocks.take(evaluation.row[held]))
    return max(
        float(np.abs(getattr(answers, field) - expected[repeat, held]).max())
        for field, expected in vars(evaluation.estimates["model"]).items()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rocks", nargs="?", type=Path, default=ROCKS)
    parser.add_argument("--preset", choices=["field", "paper"], default="field")
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--through-runtime", type=int, default=5, help="folds to train again")
    parser.add_argument("--out", type=Path, help="a folder for the report")
    args = parser.parse_args()

    rocks = libsadapt.read(args.rocks)
    if rocks.composition is not None:
        rocks = rocks.take(np.flatnonzero(np.isfinite(rocks.composition).all(axis=1)))
    evaluation = evaluate(
        rocks, out=args.out, repeats=args.repeats, preset=args.preset, seed=args.seed, classes=False
    )
    print_scores(evaluation)
    each = ratios(evaluation)
    print(f"one assignment's ratio of RMSEs: {min(each):.3f} to {max(each):.3f}", flush=True)
    for at in range(min(args.through_runtime, 5 * args.repeats)):
        gap = runtime_gap(rocks, evaluation, args.preset, args.seed, at)
        print(f"fold {at} through train and predict: within {gap:.1e} wt.%", flush=True)


if __name__ == "__main__":
    main()
