"""Errors and coverage with a handful of standards: measured rocks and alloys, and simulated ores.

python -m bench.few_standards [--draws 12] [--seed 30] [--only rocks ores alloys]

The contents are those of `train`'s default model. Its density is left out, to save most of the
time, so no interval is widened for novelty: a user's intervals cover at least as often.
"""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch

import libsadapt
from bench.ores import ores
from libsadapt.arrays import Doubles, Flags, Floats
from libsadapt.evaluation.coordinates import baseline_coordinates
from libsadapt.evaluation.pls import pls_with_intervals
from libsadapt.lines import strong_lines
from libsadapt.spectra import Preparation, Spectra
from libsadapt.spectra.analytes import element_of
from libsadapt.training.by_sample import deal_folds, specimens
from libsadapt.training.composition.blend import fit_blend
from libsadapt.training.composition.chosen_lines import ChosenLine
from libsadapt.training.composition.contents import Contents
from libsadapt.training.composition.fitting import LEVEL, REPLICAS, calibrate
from libsadapt.training.training_set import TrainingSet, gather

DATA = Path(__file__).resolve().parents[2] / "shared/data"
ORE_SHIFT = 0.5


@torch.no_grad()
def answers(
    data: TrainingSet, prepared: Floats, lines: Mapping[str, Sequence[ChosenLine]] | None = None
) -> Floats:
    """[3, N, K] contents, lows and highs, at no novelty."""
    rng = np.random.default_rng(0)
    contents = Contents.of(data, rng)
    blend = fit_blend(data, contents, lines or {}, REPLICAS, rng)
    model = calibrate(blend, data.prepared(contents.rows), contents, LEVEL)[0]
    inputs = prepared, np.zeros((len(prepared), 1), np.float32), blend.readings(prepared)
    rows: Floats = model(*map(torch.from_numpy, inputs)).reshape(5, len(prepared), -1)[:3].numpy()
    return rows


def rmse(content: Floats | Doubles, truth: Floats) -> Doubles:
    """[K]."""
    return np.asarray(np.sqrt(np.square(content - truth).mean(axis=0)), np.float64)


def scores(answer: Floats | Doubles, truth: Floats) -> Doubles:
    """[3, K] RMSE over the standard deviation, coverage, and width over the same."""
    content, low, high = answer
    covered, spread = ((low <= truth) & (truth <= high)).mean(axis=0), truth.std(axis=0)
    return np.array([rmse(content, truth) / spread, covered, (high - low).mean(axis=0) / spread])


def draw(data: TrainingSet, standards: int, rng: np.random.Generator) -> Flags:
    """The rows of so many samples, at random."""
    return np.isin(data.sample, rng.choice(np.unique(data.sample), standards, replace=False))


def single_line_errors(standards: Spectra, tested: Spectra, analyte: int) -> Doubles:
    """The RMSE of a straight line on each of an element's lines, raw or over the total light.

    The lines' true places are known here, and their background is the least within 1 nm.
    """
    axis, both = standards.wavelength, np.vstack([standards.rows(), tested.rows()])
    assert standards.composition is not None
    assert tested.composition is not None
    known, truth = standards.composition[:, analyte], tested.composition[:, analyte]
    errors = []
    for line in strong_lines(element_of(standards.oxides[analyte]) or "", axis, 30):
        away = np.abs(axis - line.wavelength - ORE_SHIFT)
        if (away < 0.2).any():
            background = np.quantile(both[:, away < 1], 0.1, axis=1, keepdims=True)
            area = (both[:, away < 0.2] - background).sum(axis=1)
            for signal in (area, area / both.sum(axis=1)):
                fitted = np.polyfit(signal[: len(known)], known, 1)
                errors.append(rmse(np.polyval(fitted, signal[len(known) :]), truth))
    return np.array(errors)


def ore_ratios(instrument: int, shots: int) -> tuple[Doubles, Doubles]:
    """[K] our RMSE over the best line's, chosen in hindsight, and our `scores`."""
    standards, tested = (
        ores(count, seed, instrument=instrument, shots=each, averaged=shots)
        for count, seed, each in ((7, 0, 10 if shots == 1 else 3), (30, 1, 1))
    )
    data = gather(standards, Preparation())
    assert tested.composition is not None
    answer = answers(data, data.front_end.prepare(data.front_end.bin(tested.rows())))
    best = [single_line_errors(standards, tested, k).min() for k in range(len(standards.oxides))]
    return rmse(answer[0], tested.composition) / best, scores(answer, tested.composition)


def _rocks(draws: int, seed: int) -> None:
    rocks = libsadapt.read(DATA / "csa_planetary/csa_planetary.npz")
    assert rocks.composition is not None
    rocks = rocks.take(np.flatnonzero(np.isfinite(rocks.composition).all(axis=1)))
    data, rng = gather(rocks, Preparation()), np.random.default_rng(seed)
    axis, truth = data.front_end.wavelength, data.composition
    coordinates = baseline_coordinates(rocks.take(data.origin), axis, data.answer_numbers)
    for count in (5, 8, 16):
        ours, theirs = [], []
        for rows in (draw(data, count, rng) for _ in range(draws)):
            ours.append(scores(answers(data.take(rows), data.prepared(~rows)), truth[~rows]))
            pls = pls_with_intervals(coordinates, truth.astype(float), data.sample, rows, LEVEL, 0)
            theirs.append(scores(pls[:, ~rows], truth[~rows]))
        for name, each in (("model", ours), ("PLS", theirs)):
            _print(f"{count} rocks, {name}", np.mean(each, axis=0))
    runs = []
    for _ in range(max(1, draws // 4)):
        fold, both = deal_folds(data.sample, 5, rng), np.empty((2, 3, *truth.shape))
        for held in (fold == each for each in range(5)):
            both[0][:, held] = answers(data.take(~held), data.prepared(held))
            pls = pls_with_intervals(coordinates, truth.astype(float), data.sample, ~held, LEVEL, 0)
            both[1][:, held] = pls[:, held]
        runs.append([scores(answer, truth) for answer in both])
    for name, figures in zip(("model", "PLS"), np.mean(runs, axis=0), strict=True):
        _print(f"all rocks in 5 folds, {name}", figures)


def _ores(draws: int, seed: int) -> None:
    for shots in (1, 10):
        runs = [ore_ratios(instrument, shots) for instrument in range(seed, seed + draws // 2)]
        ratios, figures = (np.mean(each, axis=0) for each in zip(*runs, strict=True))
        _print(f"7 simulated ores, spectra of {shots} shots", figures)
        print(f"  RMSE over the best line's: {ratios.mean():.2f}, by analyte {ratios.round(2)}")


def _alloys() -> None:
    first, later = (
        gather(libsadapt.read(DATA / f"chemicam/alloys_{part}.npz"), Preparation())
        for part in ("first", "later")
    )
    zinc = first.oxides.index("Zn")
    first, later = (each.take(np.isfinite(each.composition[:, zinc])) for each in (first, later))
    alloy, left_out = specimens(first), np.empty((3, *first.composition.shape))
    for held in (alloy == each for each in np.unique(alloy)):
        left_out[:, held] = answers(first.take(~held), first.prepared(held))
    _print("Zn, each alloy left out", scores(left_out, first.composition)[:, [zinc]])
    drifted = answers(first, first.front_end.prepare(later.binned))
    _print("Zn, later shots of the same alloys", scores(drifted, later.composition)[:, [zinc]])


def _print(case: str, figures: Doubles) -> None:
    error, coverage, width = figures.mean(axis=1)
    least = f" (least {figures[1].min():.1%})" if figures.shape[1] > 1 else ""
    print(
        f"{case}: RMSE/SD {error:.3f}, cover {coverage:.1%}{least}, width/SD {width:.2f}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=12)
    parser.add_argument("--seed", type=int, default=30)
    parser.add_argument("--only", nargs="+", default=["rocks", "ores", "alloys"])
    args = parser.parse_args()
    if "alloys" in args.only:
        _alloys()
    if "rocks" in args.only:
        _rocks(args.draws, args.seed)
    if "ores" in args.only:
        _ores(args.draws, args.seed)


if __name__ == "__main__":
    main()
