"""Whether two methods differ by more than the choice of samples could explain."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import stdtrit

from libsadapt.arrays import Doubles, Flags, Names

LEVEL = 0.95


@dataclass(frozen=True)
class Difference:
    """One method's figure less another's, on the same spectra.

    Args:
        method: the one that is judged.
        against: the one that it is held against.
        figure: `accuracy`, from 0 to 1, or an analyte's `rmse`, in its unit.
        analyte: which, or None for accuracy.
        change: `method`'s figure less `against`'s.
        low: the lower end of its 95% interval, or None if there is only one sample.
        high: the upper end. The intervals of all the analytes hold together.
        samples: how many it rests on.
        verdict: what the interval shows of `method`.
    """

    method: str
    against: str
    figure: Literal["accuracy", "rmse"]
    analyte: str | None
    change: float
    low: float | None
    high: float | None
    samples: int
    verdict: Literal["better", "worse", "unclear"]


def accuracy_difference(
    names: tuple[str, str], right: Flags, against: Flags, sample: Names
) -> Difference:
    """From whether each of the two was right in each of N answers."""
    gain = right.astype(np.float64) - against
    change, samples = float(gain.mean()), len(np.unique(sample))
    if samples < 2:
        return Difference(*names, "accuracy", None, change, None, None, samples, "unclear")
    low, high = np.clip(mean_interval(gain, sample, LEVEL), -1, 1).tolist()
    return Difference(*names, "accuracy", None, change, low, high, samples, _verdict(low, high))


def rmse_difference(
    names: tuple[str, str],
    analyte: str,
    error: Doubles,
    against: Doubles,
    sample: Names,
    analytes: int,
) -> Difference:
    """From each of the two's errors in N answers, for one of so many `analytes`."""
    before, samples = float(np.square(against).mean()), len(np.unique(sample))
    change = float(np.square(error).mean() ** 0.5 - before**0.5)
    if samples < 2:
        return Difference(*names, "rmse", analyte, change, None, None, samples, "unclear")
    # Bonferroni's share, or among eight analytes one would often seem to differ by chance.
    ends = mean_interval(np.square(error) - np.square(against), sample, 1 - (1 - LEVEL) / analytes)
    low, high = (max(before + end, 0) ** 0.5 - before**0.5 for end in ends)
    return Difference(*names, "rmse", analyte, change, low, high, samples, _verdict(-high, -low))


def mean_interval(values: Doubles, sample: Names, level: float) -> tuple[float, float]:
    """Student's interval for the mean of differences, taking each sample's rows as one draw.

    Two samples are added, one for each side, as large as those that differ. Without them, three
    samples that agree would prove a difference, and no difference would prove equality. For
    single answers that are right or wrong, this is the adjustment of Bonett and Price (2012).
    """
    number = np.unique(sample, return_inverse=True)[1]
    totals, rows = np.bincount(number, values), np.bincount(number).astype(np.float64)
    usual = np.square(totals[totals != 0]).mean() ** 0.5 if totals.any() else rows.mean()
    factor = stdtrit(len(rows) - 1, (1 + level) / 2)
    totals, rows = np.append(totals, [usual, -usual]), np.append(rows, [rows.mean()] * 2)
    centre = totals.sum() / rows.sum()
    half = factor * np.linalg.norm(totals - centre * rows) / rows.sum()
    return float(min(centre - half, values.mean())), float(max(centre + half, values.mean()))


def _verdict(least_gain: float, most_gain: float) -> Literal["better", "worse", "unclear"]:
    return "better" if least_gain > 0 else "worse" if most_gain < 0 else "unclear"
