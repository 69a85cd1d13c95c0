"""How much better each element's pattern explains a spectrum's peaks than chance does.

By chance, peaks fall at random, as densely as the spectrum's own peaks of about their height. If
an element is there, each of its blends makes a peak near its place and of about its height, or is
hidden under other light. The evidence is the logarithm of the ratio of those two likelihoods.
The instrument's response is unknown, so a pattern's amplitude may wander along the axis: it is
the state of a hidden Markov chain.
"""

from copy import copy
from functools import lru_cache

import numpy as np

from libsadapt.arrays import Doubles, Flags, Floats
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


@lru_cache(maxsize=4)
def _alike(peaks: Peaks) -> Doubles:
    """[P, P] what each other peak adds to the density of peaks like each."""
    height, length = np.log(peaks.height), np.ptp(peaks.wavelength)
    # A peak is no rarer than those that are higher.
    excess = np.maximum(height[:, None] - height, 0.5 * (height - height[:, None]))
    alike = np.exp(-0.5 * (excess / CLUTTER_HEIGHTS) ** 2) / (2.5 * CLUTTER_HEIGHTS)
    np.fill_diagonal(alike, 0)
    apart = np.abs(peaks.position[:, None] - peaks.position)
    near = sum(np.exp(-apart / nm) / min(2 * nm, length) for nm in CLUTTER_NM) / len(CLUTTER_NM)
    return np.asarray(alike * near)


def clutter(peaks: Peaks, unexplained: Doubles) -> Doubles:
    """[P] the density of chance peaks like each, in 1 nm and 1 unit of log height."""
    density = _alike(peaks) @ unexplained + 0.5 / np.ptp(peaks.wavelength)
    # A peak with much of the light is seldom one that the table lacks, unless noise made it.
    floor = np.interp(peaks.position, peaks.wavelength, peaks.floor)
    clear = (1 - NOISY_FLOORS * floor / peaks.height).clip(0)
    density /= 1 + DOMINANCE * clear * peaks.height / peaks.height.sum()
    return np.asarray(density + NOISE_PEAKS * (1 - clear) ** 2)


class Comparison:
    """Some patterns held against the peaks, on an axis that is off by `offset` at each blend.

    `doubt` is that offset's own standard error, in nm.
    """

    def __init__(
        self, peaks: Peaks, blends: Patterns, offset: Doubles | float, doubt: Doubles | float
    ) -> None:
        self.blends = blends
        place, position = blends.centre + offset, peaks.position
        height, axis = np.log(peaks.height), peaks.wavelength
        amplitudes = np.arange(np.log(peaks.floor.min()) - 1, height.max() + 3, AMPLITUDE_STEP)
        self.amplitudes = amplitudes = amplitudes.astype(np.float32)
        expected = blends.strength.astype(np.float32)[:, None] + amplitudes

        after = np.searchsorted(position, place)
        beside = np.clip([after - 1, after], 0, len(position) - 1)
        width = np.clip(peaks.width[beside], blends.width, 2.5 * blends.width)
        error = np.hypot(LEAST_ERROR_NM + ERROR_WIDTHS * width, doubt)
        # Student's t with 4 degrees of freedom, since blends and Stark shifts move some peaks far.
        closeness = (1 + ((position[beside] - place) / error) ** 2 / 4) ** -2.5
        better = (closeness * np.sqrt(peaks.height[beside])).argmax(axis=0), np.arange(len(place))
        self.peak, self.error, closeness = beside[better], error[better], closeness[better]

        over = (height[self.peak].astype(np.float32)[:, None] - expected) / HEIGHT_SCALE
        lower = _logistic(over)
        # A blend shows if it rises over the noise and a part of the light that is there anyway.
        other = np.interp(place, axis, peaks.light) - closeness * peaks.height[self.peak]
        ceiling = np.log(HIDING_SHARE * other.clip(0) + np.interp(place, axis, peaks.floor))
        shows = _logistic((expected - ceiling.astype(np.float32)[:, None]) / HEIGHT_SCALE)
        # Beyond the outermost peaks the instrument may well be blind.
        outside = (place < position[0] - blends.width) | (place > position[-1] + blends.width)
        missing = MISSING + MISSING_IF_ESTIMATED * blends.estimated
        missing[outside] = MISSING_OUTSIDE
        shows *= (1 - missing).astype(np.float32)[:, None]
        on_place = (closeness / (2.67 * self.error * HEIGHT_SCALE)).astype(np.float32)
        self.seen = shows * lower * (1 - lower) * on_place[:, None]
        under_a_higher = lower**2 * (closeness**0.7).astype(np.float32)[:, None]
        self.unseen = 1 - shows * (1 - 0.7 * under_a_higher)

        self.zone = (np.log(blends.centre / blends.centre.min()) / ZONE).astype(np.int64)
        self.patterns, self.row = np.unique(blends.pattern, return_inverse=True)
        kernel = np.exp(-np.abs(amplitudes[:, None] - amplitudes) / WANDER_SCALE)
        self.step = (1 - JUMP) * kernel / kernel.sum(axis=1, keepdims=True) + JUMP / len(kernel)

    def among(self, patterns: Flags) -> "Comparison":
        """That of only these of `patterns`."""
        part, kept = copy(self), patterns[self.row]
        for name in ("peak", "error", "seen", "unseen", "zone"):
            setattr(part, name, getattr(self, name)[kept])
        part.blends = self.blends.take(kept)
        part.patterns, part.row = self.patterns[patterns], np.cumsum(patterns)[self.row[kept]] - 1
        return part

    def evidence(self, density: Doubles) -> Doubles:
        """For each of `patterns`, given the density of whatever else could make each peak."""
        return self._forward(self._by_zone(density))[0]

    def densities(self, density: Doubles) -> Doubles:
        """[B] the density with which each blend makes its peak, at the likely amplitudes."""
        zones = self._by_zone(density)
        ahead, behind = self._forward(zones)[1], self._forward(zones[::-1])[1][::-1]
        likely = ahead * behind * np.exp(zones - zones.max(axis=2, keepdims=True))
        likely /= likely.sum(axis=2, keepdims=True)
        densities: Doubles = (likely[self.zone, self.row] * self.seen).sum(axis=1)
        return densities

    def ratios(self, density: Doubles) -> Floats:
        """[B, amplitudes] each blend's log likelihood ratio."""
        odds: Floats = self.unseen + self.seen / density[self.peak, None].astype(np.float32)
        return np.log(odds)

    def _by_zone(self, density: Doubles) -> Doubles:
        """[zones, patterns, amplitudes] the log likelihood ratios."""
        ratio = self.ratios(density)
        key = self.row * (self.zone.max() + 1) + self.zone
        starts = np.flatnonzero(np.diff(key, prepend=-1))
        zones = np.zeros((self.zone.max() + 1, len(self.patterns), ratio.shape[1]))
        zones[self.zone[starts], self.row[starts]] = np.add.reduceat(ratio, starts)
        return zones

    def _forward(self, zones: Doubles) -> tuple[Doubles, Doubles]:
        """Each pattern's evidence, and its amplitude's distribution on entering each zone."""
        top = zones.max(axis=2)
        total, entering = top.sum(axis=0), np.exp(zones - top[..., None])
        belief = np.full(zones.shape[1:], 1 / zones.shape[2])
        for zone in entering:
            joint = belief * zone
            zone[:] = belief
            mass = joint.sum(axis=1)
            total += np.log(mass)
            belief = joint / mass[:, None] @ self.step
        return total, entering


def evidence_by_shift(
    peaks: Peaks, blends: Patterns, amplitude: Doubles, cells: Cells, shifts: Doubles
) -> Doubles:
    """[patterns, cells, shifts] the evidence within each cell, were the axis off by each shift.

    `amplitude` [patterns, cells] is about how high each pattern is expected to be.
    """
    density, prior = clutter(peaks, np.ones(len(peaks.top))), None
    evidence = np.zeros((amplitude.size, len(shifts)))
    for column, shift in enumerate(shifts):
        comparison = Comparison(peaks, blends, shift, (shifts[1] - shifts[0]) / 2)
        if prior is None:
            apart = np.abs(comparison.amplitudes - amplitude.reshape(-1, 1))
            prior = np.exp(-apart / EXPECTED_SCALE)
            prior /= prior.sum(axis=1, keepdims=True)
        cell = cells.at(place := blends.centre + shift)
        inside = (place >= cells.start[cell]) & (place <= cells.stop[cell])
        key = comparison.row * len(cells) + cell
        starts = np.flatnonzero(np.diff(key, prepend=-1))
        ratio = np.add.reduceat(comparison.ratios(density) * inside[:, None], starts)
        likelihood = (np.exp(ratio, dtype=np.float64) * prior[key[starts]]).sum(axis=1)
        evidence[key[starts], column] = np.log(likelihood)
    return evidence.reshape(*amplitude.shape, -1)


def _logistic(values: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * values))
