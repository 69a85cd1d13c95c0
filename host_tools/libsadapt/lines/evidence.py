"""How much better each element's pattern explains a spectrum's peaks than chance does.

By chance, peaks fall at random, as densely as the spectrum's own peaks of about their height. If
an element is there, each of its blends makes a peak near its place and of about its height, or is
hidden under other light. The evidence is the logarithm of the ratio of those two likelihoods.
The instrument's response is unknown, so a pattern's amplitude may wander along the axis: it is
the state of a hidden Markov chain.
"""

from collections.abc import Callable
from copy import copy
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from libsadapt.arrays import Doubles, Flags, Floats, Indices
from libsadapt.lines.detectors import Cells
from libsadapt.lines.patterns import Patterns
from libsadapt.lines.peaks import Peaks

# Heights and amplitudes are natural logarithms. Their errors are logistic, of these scales.
HEIGHT_SCALE = 0.4
WANDER_SCALE = 0.4
AMPLITUDE_STEP = 0.7
# How far from the expected amplitude a short stretch of the axis may have its own.
EXPECTED_SCALE = 1.2
# The amplitude is constant over this share of the wavelength, and may jump between detectors.
ZONE = 0.08
JUMP = 0.02
# The chance that a line is missing for no reason that is modelled.
MISSING, MISSING_IF_ESTIMATED, MISSING_OUTSIDE = 0.04, 0.35, 0.7
HIDING_SHARE = 0.4
LEAST_ERROR_NM, ERROR_WIDTHS = 0.025, 0.15
CLUTTER_NM, CLUTTER_HEIGHTS = (20.0, 70.0), 0.7
DOMINANCE, NOISY_FLOORS, NOISE_PEAKS = 12.0, 2.0, 0.02


Known = TypeVar("Known")


def _once(work: Callable[[Peaks], Known]) -> Callable[[Peaks], Known]:
    """Remember what it gives for some peaks, but only for as long as they are in use."""
    known: WeakKeyDictionary[Peaks, Known] = WeakKeyDictionary()
    return lambda peaks: known[peaks] if peaks in known else known.setdefault(peaks, work(peaks))


@_once
def _alike(peaks: Peaks) -> Floats:
    """[P, P] what each other peak adds to the density of peaks like each."""
    height, length = np.log(peaks.height).astype(np.float32), float(np.ptp(peaks.wavelength))
    # A peak is no rarer than those that are higher.
    excess = np.maximum(height[:, None] - height, 0.5 * (height - height[:, None]))
    alike = np.exp(-0.5 * (excess / CLUTTER_HEIGHTS) ** 2) / (2.5 * CLUTTER_HEIGHTS)
    np.fill_diagonal(alike, 0)
    position = peaks.position.astype(np.float32)
    apart = np.abs(position[:, None] - position)
    near = sum(np.exp(-apart / nm) / min(2 * nm, length) for nm in CLUTTER_NM) / len(CLUTTER_NM)
    return np.asarray(alike * near)


def clutter(peaks: Peaks, unexplained: Doubles) -> Doubles:
    """[P] the density of chance peaks like each, in 1 nm and 1 unit of log height."""
    density = _alike(peaks) @ unexplained.astype(np.float32) + 0.5 / np.ptp(peaks.wavelength)
    # A peak with much of the light is seldom one that the table lacks, unless noise made it.
    floor = np.interp(peaks.position, peaks.wavelength, peaks.floor)
    clear = (1 - NOISY_FLOORS * floor / peaks.height).clip(0)
    density /= 1 + DOMINANCE * clear * peaks.height / peaks.height.sum()
    return np.asarray(density + NOISE_PEAKS * (1 - clear) ** 2)


@_once
def _amplitudes(peaks: Peaks) -> tuple[Floats, Floats]:
    """The [A] amplitudes that a pattern may have, and the chances [to, from] between two zones."""
    lowest, highest = np.log(peaks.floor.min()) - 1, np.log(peaks.height.max()) + 3
    amplitudes = np.arange(lowest, highest, AMPLITUDE_STEP).astype(np.float32)
    kernel = np.exp(-np.abs(amplitudes[:, None] - amplitudes) / WANDER_SCALE)
    return amplitudes, (1 - JUMP) * kernel / kernel.sum(axis=0) + JUMP / len(kernel)


class Comparison:
    """Some patterns held against the peaks, on an axis that is off by `offset` at each blend.

    `doubt` is that offset's own standard error, in nm. The zones begin at `origin` nm, or else at
    the first blend. Tables are [amplitudes, blends]: NumPy is several times faster on long rows.
    """

    def __init__(
        self,
        peaks: Peaks,
        blends: Patterns,
        offset: Doubles | float,
        doubt: Doubles | float,
        origin: float | None = None,
    ) -> None:
        self.amplitudes, self._step = _amplitudes(peaks)
        place, position = blends.centre + offset, peaks.position
        self.peak, error, closeness = _likeliest_peaks(peaks, place, blends.width, doubt)
        height = peaks.height[self.peak]

        # A blend shows if it rises over the noise and a part of the light that is there anyway.
        light, floor = peaks.light_and_floor(place)
        ceiling = HIDING_SHARE * np.maximum(light - closeness * height, 0) + floor
        shows = self._chance_over(np.log(ceiling) - blends.strength, 1)
        # Beyond the outermost peaks the instrument may well be blind.
        outside = (place < position[0] - blends.width) | (place > position[-1] + blends.width)
        missing = MISSING + MISSING_IF_ESTIMATED * blends.estimated
        missing[outside] = MISSING_OUTSIDE
        shows *= (1 - missing).astype(np.float32)

        lower = self._chance_over(np.log(height) - blends.strength, -1)
        self.seen = 1 - lower
        self.seen *= lower
        self.seen *= shows
        self.seen *= closeness / (2.67 * HEIGHT_SCALE * error)
        # A blend is unseen unless it shows, and does not lie under a higher peak.
        self.unseen = np.square(lower, out=lower)
        self.unseen *= 0.7 * closeness**0.7
        self.unseen -= 1
        self.unseen *= shows
        self.unseen += 1
        self._arrange(blends, _zones(blends, origin))

    def _chance_over(self, level: Doubles, sign: int) -> Floats:
        """That each amplitude, with its error, is over each level, or for `sign` -1 under it."""
        lowest, rate = self.amplitudes[0], sign / HEIGHT_SCALE
        by_level = np.exp((rate * (level - lowest)).astype(np.float32))
        odds: Floats = np.exp(rate * (lowest - self.amplitudes))[:, None] * by_level
        odds += 1
        return np.divide(1, odds, out=odds)

    def _arrange(self, blends: Patterns, zone: Indices) -> None:
        self.blends, self._zone = blends, zone
        firsts = _changes(blends.pattern)
        self.patterns, self.reach = blends.pattern[firsts], blends.reach[firsts]
        self.row = np.cumsum(firsts) - 1
        # A run is one pattern's blends in one zone. Where there is none, the last column serves.
        self._runs = np.flatnonzero(firsts | _changes(zone))
        self._run_at = np.full((zone.max(initial=0) + 1, len(self.patterns)), len(self._runs))
        self._run_at[zone[self._runs], self.row[self._runs]] = np.arange(len(self._runs))

    def among(self, patterns: Flags) -> "Comparison":
        """That of only these of `patterns`."""
        kept = np.flatnonzero(patterns[self.row])
        return self._part(kept, self.blends.take(kept), self._zone[kept])

    def of_one(self, row: int) -> "Comparison":
        """That of one of `patterns`, as if it had been compared alone."""
        kept = np.arange(*np.searchsorted(self.row, (row, row + 1)))
        return self._part(kept, blends := self.blends.take(kept), _zones(blends))

    def _part(self, kept: Indices, blends: Patterns, zone: Indices) -> "Comparison":
        part = copy(self)
        part.seen, part.unseen = self.seen.take(kept, axis=1), self.unseen.take(kept, axis=1)
        part.peak = self.peak[kept]
        part._arrange(blends, zone)
        return part

    def evidence(self, density: Doubles) -> Doubles:
        """For each of `patterns`, given the density of whatever else could make each peak."""
        zones, scale = self._by_zone(density)
        return scale + self._forward(zones)[0]

    def densities(self, density: Doubles) -> Doubles:
        """[B] the density with which each blend makes its peak, at the likely amplitudes."""
        zones = self._by_zone(density)[0]
        # The way back is taken at the same time, as if by so many more patterns.
        entering = self._forward(np.concatenate([zones, zones[:, ::-1]], axis=2))[1]
        ahead, behind = np.split(np.stack(entering, axis=1), 2, axis=2)
        likely = ahead * behind[:, ::-1] * zones
        likely /= likely.sum(axis=0)
        densities: Doubles = (likely[:, self._zone, self.row] * self.seen).sum(0, np.float64)
        return densities

    def ratios(self, density: Doubles) -> Floats:
        """[amplitudes, B] each blend's log likelihood ratio."""
        odds: Floats = self.seen * (1 / density).astype(np.float32)[self.peak]
        odds += self.unseen
        return np.log(odds, out=odds)

    def _by_zone(self, density: Doubles) -> tuple[Floats, Doubles]:
        """[amplitudes, zones, patterns] likelihood ratios, and the log of each pattern's scale."""
        runs = np.zeros((len(self.amplitudes), len(self._runs) + 1), np.float32)
        np.add.reduceat(self.ratios(density), self._runs, axis=1, out=runs[:, :-1])
        runs -= (top := runs.max(axis=0))
        scale = top[self._run_at].sum(axis=0, dtype=np.float64)
        return np.exp(runs, out=runs).take(self._run_at, axis=1), scale

    def _forward(self, zones: Floats) -> tuple[Doubles, list[Floats]]:
        """Each pattern's evidence, and its amplitude's distribution on entering each zone."""
        count, masses = len(self.amplitudes), []
        step_and_sum = np.vstack([self._step, np.ones(count, np.float32)])
        entering = [np.full((count, zones.shape[2]), 1 / count, np.float32)]
        for zone in zones.swapaxes(0, 1):
            moved = step_and_sum @ (entering[-1] * zone)
            masses.append(moved[-1])
            entering.append(moved[:-1] / moved[-1])
        return np.log(masses).sum(axis=0, dtype=np.float64), entering[:-1]


def _likeliest_peaks(
    peaks: Peaks, place: Doubles, least_width: Doubles, doubt: Doubles | float
) -> tuple[Indices, Floats, Floats]:
    """Of the two peaks beside each place: the likelier, its standard error, and its closeness."""
    after = np.searchsorted(peaks.position, place)
    beside = np.array([np.maximum(after - 1, 0), np.minimum(after, len(peaks.position) - 1)])
    width = np.minimum(np.maximum(peaks.width[beside], least_width), 2.5 * least_width)
    variance = (np.square(LEAST_ERROR_NM + ERROR_WIDTHS * width) + doubt**2).astype(np.float32)
    apart = (peaks.position[beside] - place).astype(np.float32)
    # Student's t with 4 degrees of freedom, since blends and Stark shifts move some peaks far.
    share = 4 / (4 + apart * apart / variance)
    closeness = share * share * np.sqrt(share)
    merit = closeness * np.sqrt(peaks.height)[beside]
    better = np.arange(len(place)) + len(place) * (merit[1] > merit[0])
    return beside.take(better), np.sqrt(variance.take(better)), closeness.take(better)


def _zones(blends: Patterns, origin: float | None = None) -> Indices:
    return (np.log(blends.centre / (origin or blends.centre.min())) / ZONE).astype(np.int64)


def _changes(values: Indices) -> Flags:
    """Which differ from the one before. The first does."""
    changes = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:])
    return changes


def evidence_by_shift(
    peaks: Peaks, blends: Patterns, amplitude: Doubles, cells: Cells, shifts: Doubles
) -> Doubles:
    """[patterns, cells, shifts] the evidence within each cell, were the axis off by each shift.

    `amplitude` [patterns, cells] is about how high each pattern is expected to be.
    """
    density = clutter(peaks, np.ones(len(peaks.top)))
    prior = np.exp(-np.abs(_amplitudes(peaks)[0][:, None] - amplitude.ravel()) / EXPECTED_SCALE)
    prior /= prior.sum(axis=0)
    evidence = np.zeros((amplitude.size, len(shifts)))
    for column, shift in enumerate(shifts):
        comparison = Comparison(peaks, blends, shift, (shifts[1] - shifts[0]) / 2)
        cell = cells.at(place := blends.centre + shift)
        inside = (place >= cells.start[cell]) & (place <= cells.stop[cell])
        key = comparison.row * len(cells) + cell
        starts = np.flatnonzero(_changes(key))
        ratio = np.add.reduceat(comparison.ratios(density) * inside, starts, axis=1)
        likelihood = (np.exp(ratio, dtype=np.float64) * prior.take(key[starts], axis=1)).sum(axis=0)
        evidence[key[starts], column] = np.log(likelihood)
    return evidence.reshape(*amplitude.shape, -1)
