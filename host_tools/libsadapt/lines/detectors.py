"""Where one detector ends and the next begins, as the spacing of an axis shows it."""

from dataclasses import dataclass

import numpy as np

from libsadapt.arrays import Doubles, Indices

# At a seam the spacing changes by this share, and by this many times what it does elsewhere.
LEAST_JOLT, USUAL_JOLTS = 0.1, 3.0
CELL_NM = 8.0
MOST_CELLS = 200


def detector_numbers(axis: Doubles) -> Indices:
    """Each channel's detector, from 0. A gap, an overlap or one odd step begins the next."""
    steps = np.diff(axis)
    if len(steps) < 2:
        return np.zeros(len(axis), np.int64)
    jolt = np.abs(np.diff(steps))
    rounded = (10.0**-n for n in range(4) if np.abs(axis.round(n) - axis).max() < 1e-4)
    least = max(USUAL_JOLTS * np.quantile(jolt, 0.98), 1.5 * next(rounded, 0))
    odd = jolt > np.maximum(least, LEAST_JOLT * np.abs(steps[1:]))
    # An odd step jolts the spacing twice, and is one seam.
    seams = odd & ~np.r_[False, odd[:-1]]
    return np.asarray(np.r_[0, 0, np.cumsum(seams)], np.int64)


@dataclass(frozen=True, eq=False)
class Cells:
    """C stretches of a rising axis, each so short that its lines are all off by the same.

    Args:
        start: [C] in nm.
        stop: [C] in nm.
        detector: [C] the one that it lies on.
    """

    start: Doubles
    stop: Doubles
    detector: Indices

    @classmethod
    def of(cls, rising: Doubles, detector: Indices) -> "Cells":
        """For an axis, and each of its channels' detector."""
        length, columns = max(CELL_NM, np.ptp(rising) / MOST_CELLS), []
        for run in np.split(np.arange(len(rising)), np.flatnonzero(np.diff(detector)) + 1):
            first, last = rising[run[[0, -1]]]
            edges = np.linspace(first, last, 1 + max(1, round((last - first) / length)))
            columns.append([edges[:-1], edges[1:], np.full(len(edges) - 1, detector[run[0]])])
        start, stop, number = np.concatenate(columns, axis=1)
        return cls(start, stop, number.astype(np.int64))

    def __len__(self) -> int:
        return len(self.start)

    @property
    def middle(self) -> Doubles:
        return (self.start + self.stop) / 2

    def at(self, place: Doubles) -> Indices:
        """The last cell that starts at or before each place, or else the first."""
        return (np.searchsorted(self.start, place, side="right") - 1).clip(0)
