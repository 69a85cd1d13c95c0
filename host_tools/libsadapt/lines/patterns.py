"""Each element's lines as one instrument would show them, with those that it cannot part merged."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from libsadapt.arrays import Array, Doubles, Flags, Indices
from libsadapt.lines.catalogue import PLASMAS, catalogue, on_axis
from libsadapt.lines.peaks import channel_widths

NEIGHBOURS = 10
FAINTEST = 0.01
MOST_BLENDS = 150
# The patterns of so many elements are worked out together, which bounds the memory.
ELEMENTS_AT_ONCE = 6
# Widths are rounded to powers of this, so that an instrument's spectra share their patterns.
WIDTH_STEP = 1.2


@dataclass(frozen=True, eq=False)
class Patterns:
    """B blends, by pattern and then by wavelength. A pattern is one element in one plasma.

    Args:
        pattern: [B] the element's number times the number of plasmas, plus the plasma's.
        centre: [B] in air, in nm.
        strength: [B] the logarithm of its height over its pattern's highest.
        rank: [B] its place by height in its pattern, from 0.
        line: [B] the catalogue's line that gives it most of its light.
        width: [B] the instrument's line width there, in nm.
        reach: [B] its pattern's highest blend, beside the element's strongest line anywhere.
        estimated: [B] the share of its light whose strength is only estimated.
    """

    pattern: Indices
    centre: Doubles
    strength: Doubles
    rank: Indices
    line: Indices
    width: Doubles
    reach: Doubles
    estimated: Doubles

    @classmethod
    def joined(cls, several: Sequence["Patterns"]) -> "Patterns":
        """The blends of each in turn."""
        names = vars(several[0])
        return cls(**{n: np.concatenate([vars(one)[n] for one in several]) for n in names})

    def take(self, chosen: Array) -> "Patterns":
        """The blends that a mask or indices choose."""
        return Patterns(**{name: column[chosen] for name, column in vars(self).items()})


def patterns_on(rising: Doubles, span: float) -> Patterns:
    """For an instrument with this axis, whose lines are `span` channels wide."""
    return _patterns(rising.tobytes(), WIDTH_STEP ** round(np.log(span) / np.log(WIDTH_STEP)))


@lru_cache(maxsize=8)
def _patterns(axis: bytes, span: float) -> Patterns:
    rising, (lines, strengths) = np.frombuffer(axis), catalogue()
    widths, shown = (
        span * channel_widths(rising),
        on_axis(rising, lines.wavelength) & (strengths > 0),
    )
    group = lines.element // ELEMENTS_AT_ONCE
    return Patterns.joined(
        [_blended(shown & (group == k), rising, widths) for k in range(group.max() + 1)]
    )


def _blended(shown: Flags, rising: Doubles, widths: Doubles) -> Patterns:
    """Of some of the catalogue's [plasmas, lines], for lines of these widths along the axis."""
    lines, strengths = catalogue()
    plasma, line = np.nonzero(shown)
    pattern = lines.element[line] * len(PLASMAS) + plasma
    order = np.lexsort((lines.wavelength[line], pattern))
    pattern, line, own = pattern[order], line[order], strengths[plasma, line][order]
    centre = lines.wavelength[line]
    width = np.interp(centre, rising, widths)

    def around(column: Array) -> Array:
        padded = np.zeros(len(column) + 2 * NEIGHBOURS + 1, column.dtype)
        padded[NEIGHBOURS : -NEIGHBOURS - 1] = column
        return sliding_window_view(padded, 2 * NEIGHBOURS + 1)[:-1]

    apart = np.abs(around(centre) - centre[:, None]) / width[:, None]
    apart[around(pattern) != pattern[:, None]] = 10
    light = around(own) * np.exp(-2.77 * np.minimum(apart, 4) ** 2)
    height = light.sum(axis=1)
    summit = height >= (around(height) * (apart < 0.9)).max(axis=1, initial=0)
    highest = np.zeros(pattern.max(initial=0) + 1)
    np.maximum.at(highest, pattern, height)
    kept = np.flatnonzero(summit & (height > FAINTEST * highest[pattern]))
    pattern, light, height = pattern[kept], light[kept], height[kept]
    rank = np.lexsort((-height, pattern)).argsort() - np.searchsorted(pattern, pattern)
    blends = Patterns(
        pattern,
        (light * around(centre)[kept]).sum(axis=1) / height,
        np.log(height / highest[pattern]),
        rank,
        around(line)[kept, light.argmax(axis=1)],
        width[kept],
        highest[pattern].clip(max=1),
        (light * around(lines.estimated[line])[kept]).sum(axis=1) / height,
    )
    return blends.take(rank < MOST_BLENDS)
