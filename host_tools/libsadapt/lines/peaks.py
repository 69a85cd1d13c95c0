"""The emission peaks of one spectrum."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from libsadapt.arrays import Array, Doubles, Flags, Indices
from libsadapt.preparation.spikes import spikes
from libsadapt.spectra.axis import ascending_channels, gaps

MOST_PEAKS = 400
REACH_NM = 12.0
LEAST_SIGMAS = 4.0
LEAST_SHARE = 0.003
WIDTH_PEAKS = 12
CLEAR_SIGMAS = 40.0
# A line that is wider owes it to the plasma or to a neighbour, and not to the instrument.
WIDEST_NM = 1.4
# Ripples are smoothed away by a Gaussian whose deviation is this share of the lines' width.
SMOOTHING = 0.12
# A peak stands on what is left when everything narrower than this many widths is removed.
FOOT_WIDTHS = 6


@dataclass(frozen=True, eq=False)
class Peaks:
    """P peaks in rising order of position, and the spectrum that they stand on.

    Args:
        position: [P] in nm, on the spectrum's own axis.
        top: [P] the intensity there.
        height: [P] above the continuum and the wings of other lines.
        width: [P] the full width at half the height, in nm.
        wavelength: the rising axis.
        span: the usual width of a line, in channels.
        light: the intensity above the continuum.
        floor: the height under which a peak would be missed, at each channel.
    """

    position: Doubles
    top: Doubles
    height: Doubles
    width: Doubles
    wavelength: Doubles
    span: float
    light: Doubles
    floor: Doubles

    @property
    def resolution(self) -> Doubles:
        """The usual width of a line at each channel, in nm."""
        return self.span * channel_widths(self.wavelength)

    def light_and_floor(self, place: Doubles) -> tuple[Doubles, Doubles]:
        """Both at any places on the axis."""
        both = np.interp(place, self.wavelength, self._both)
        return both.real, both.imag

    @cached_property
    def _both(self) -> Array:
        # As one complex number, the two share the search along the axis.
        return self.light + 1j * self.floor


def channel_widths(rising: Doubles) -> Doubles:
    """Each channel's width in nm, which a gap beside it does not add to."""
    return np.minimum(np.diff(rising, prepend=-np.inf), np.diff(rising, append=np.inf))


def find_peaks(wavelength: Doubles, intensity: Array) -> Peaks | None:
    """The peaks that stand clear of the noise, or None if there is none."""
    channels = ascending_channels(wavelength)
    channels = channels[np.isfinite(intensity[channels])]
    if len(channels) < 16:
        return None
    axis, recorded = wavelength[channels], intensity[channels].astype(np.float64)
    # One spike would set the width of a line, and the height below which peaks are ignored.
    spiked = spikes(recorded)
    recorded[spiked] = (recorded[spiked - 1] + recorded[spiked + 1]) / 2
    step, inside = float(np.median(np.diff(axis))), ~gaps(axis)
    reach = int(np.clip(REACH_NM / step, 8, 400))
    continuum = _running(recorded, reach, 15)
    if (span := _span(inside, recorded, continuum, reach)) is None:
        return None
    span = float(np.clip(span, 1.5, max(2.5, WIDEST_NM / step)))
    counts = _smoothed(recorded, SMOOTHING * span)
    # An intensifier's noise is shared by neighbouring channels, so it is measured further apart.
    lag = int(np.clip(span / 5, 1, len(axis) // 4))
    noise = _running(_roughness(recorded, lag), reach, 50) / np.sqrt(max(1, span / 8))
    light = counts - continuum
    floor = np.maximum(LEAST_SIGMAS * noise, LEAST_SHARE * light.max())
    height = counts - _opened(counts, int(min(FOOT_WIDTHS * span / 2, reach)))
    summits, prominence = _summits(inside, counts, height - floor, reach, 4 * MOST_PEAKS)
    clear = prominence > 0.5 * floor[summits]
    summits, prominence = summits[clear], prominence[clear]
    if len(summits) > MOST_PEAKS:
        floor = np.maximum(floor, prominence[MOST_PEAKS])
    order = np.argsort(summits[:MOST_PEAKS])
    summits, prominence = summits[order], prominence[order]
    if not len(summits):
        return None
    # The middle of the very top, which holds for a clipped line and for one of a doublet.
    drop = np.clip(0.5 * floor[summits], 0.06 * prominence, 0.3 * prominence)
    middle = _across(counts, summits, drop, reach)[0]
    spans = _spans(counts, summits, prominence, reach)
    position = np.interp(middle, np.arange(len(axis)), axis)
    top = sliding_window_view(np.pad(recorded, lag, "edge"), 2 * lag + 1)[summits].max(axis=1)
    columns = position, top, height[summits], spans * channel_widths(axis)[summits]
    position, top, height, width = (column[np.argsort(position)] for column in columns)
    return Peaks(position, top, height, width, axis, span, light.clip(0), floor)


def _span(inside: Flags, recorded: Doubles, continuum: Doubles, reach: int) -> float | None:
    """The width of the most prominent lines in channels, smoothed until they stand clear."""
    noise = np.median(_roughness(recorded, 1))
    for sigma in (0.3, 1, 2, 4):
        counts = _smoothed(recorded, sigma)
        summits, prominence = _summits(inside, counts, counts - continuum, reach, 4 * WIDTH_PEAKS)
        if not len(summits):
            return None
        if prominence[0] > CLEAR_SIGMAS * noise / np.sqrt(3.5 * sigma):
            break
    spans = _spans(counts, summits[:WIDTH_PEAKS], prominence[:WIDTH_PEAKS], reach)
    weights = (prominence[:WIDTH_PEAKS] / prominence[0]) ** 2
    return float(np.quantile(spans, 0.3, method="inverted_cdf", weights=weights))


def _roughness(counts: Doubles, lag: int) -> Doubles:
    """The size of second differences, scaled so that white noise's median is its deviation."""
    padded = np.pad(counts, lag, "reflect")
    return np.abs(padded[2 * lag :] + padded[: -2 * lag] - 2 * counts) / 1.65


def _running(values: Doubles, reach: int, percentile: int) -> Doubles:
    """A percentile of each window, joined by straight lines."""
    windows = sliding_window_view(np.pad(values, reach, "reflect"), 2 * reach + 1)[:: reach // 2]
    middles = np.arange(len(windows)) * (reach // 2)
    # Sorting is vectorised, and so is faster than the selection that `np.percentile` makes.
    ranked, (rank, share) = np.sort(windows, axis=1), divmod(2 * reach * percentile, 100)
    levels = ranked[:, rank] + share / 100 * (ranked[:, rank + 1] - ranked[:, rank])
    return np.interp(np.arange(len(values)), middles, levels)


def _smoothed(counts: Doubles, sigma: float) -> Doubles:
    reach = int(3 * sigma)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.convolve(np.pad(counts, reach, "edge"), taps / taps.sum(), "valid")


def _opened(counts: Doubles, reach: int) -> Doubles:
    """The morphological opening: a rolling minimum, and then a rolling maximum."""
    for extreme in (np.minimum, np.maximum):
        counts, covered = np.pad(counts, reach, "edge"), 1
        # Each pass doubles the window.
        while step := min(covered, 2 * reach + 1 - covered):
            counts, covered = extreme(counts[:-step], counts[step:]), covered + step
    return counts


def _sides(counts: Doubles, summits: Indices, reach: int) -> tuple[Doubles, Doubles]:
    """The counts on the way out from each summit, to the left and to the right."""
    around = sliding_window_view(np.pad(counts, reach, "edge"), 2 * reach + 1)[summits]
    return around[:, reach::-1], around[:, reach:]


def _summits(
    inside: Flags, counts: Doubles, merit: Doubles, reach: int, most: int
) -> tuple[Indices, Doubles]:
    """The local maxima of the highest positive merit, by their prominence, and that prominence.

    `inside` says of each step between two channels that it is no gap.
    """
    slope = np.diff(counts)
    rising, falling = (slope > 0) & inside, (slope <= 0) & inside
    summits = np.flatnonzero(rising[:-1] & falling[1:] & (merit[1:-1] > 0)) + 1
    summits = summits[np.argsort(-merit[summits])[:most]]
    valleys = []
    for side in _sides(counts, summits, reach):
        higher = side > side[:, :1]
        ends = np.where(higher.any(axis=1), higher.argmax(axis=1), reach + 1)
        valleys.append(side.min(axis=1, where=np.arange(reach + 1) < ends[:, None], initial=np.inf))
    prominence = counts[summits] - np.maximum(*valleys)
    order = np.argsort(-prominence)[: np.count_nonzero(prominence > 0)]
    return summits[order], prominence[order]


def _across(
    counts: Doubles, summits: Indices, drop: Doubles, reach: int
) -> tuple[Doubles, Doubles]:
    """Each peak's middle and its width in channels, `drop` below its summit."""
    level, rows, falls = counts[summits] - drop, np.arange(len(summits)), []
    for side in _sides(counts, summits, reach):
        below = (side < level[:, None]).argmax(axis=1)
        last, first = side[rows, below - 1], side[rows, below]
        falls.append(below - (level - first) / (last - first))
    left, right = falls
    return summits + (right - left) / 2, left + right


def _spans(counts: Doubles, summits: Indices, prominence: Doubles, reach: int) -> Doubles:
    """Full widths at half height in channels, from the upper part, which neighbours spoil least."""
    return _across(counts, summits, 0.25 * prominence, reach)[1] / 0.6
