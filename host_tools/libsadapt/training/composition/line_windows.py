"""Where the analytes' lines lie in the standards' spectra, and how their net areas are read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.ndimage import uniform_filter1d

from libsadapt.arrays import Doubles, Flags, Floats, Indices
from libsadapt.lines import Line, NamedLine, identify, strong_lines
from libsadapt.lines.peaks import find_peaks
from libsadapt.preparation.front_end import FrontEnd

LINES_OF_A_STAGE = 15
# An axis's error changes from one detector to the next, so it is taken from named lines this near.
NEIGHBOURHOOD_NM = 4.0
# The error to expect of an axis on which no line could be named.
UNKNOWN_OFFSET_NM = 0.3
SAME_LINE_NM = 0.06
# A background is sought within this many line widths.
BACKGROUND_WIDTHS = 3
# The noise at a line is that of so many bins on each side.
NOISE_BINS = 40
CONTINUUM_BINS = 64
INTERNAL_STANDARDS = 3
# The most that an internal standard's share of the light varies, as a relative deviation.
STEADY = 0.2


@dataclass(frozen=True, eq=False)
class Window:
    """A weighted sum of a spectrum's bins: a line's area less its background, or a reference.

    Args:
        name: such as `Na I 819.48`.
        position: the peak's place on the model's axis, in nm.
        bins: which it reads.
        weights: one for each of those.
        prior: how likely it is to serve, beside its element's other lines.
        clipped: whether the detector clipped on it in training.
    """

    name: str
    position: float
    bins: Indices
    weights: Doubles
    prior: float = 1.0
    clipped: bool = False

    def read(self, light: Floats | Doubles) -> Doubles:
        """[N] from [N, bins]."""
        return np.asarray(light[:, self.bins] @ self.weights, np.float64)

    def noise(self, light: Floats | Doubles) -> Doubles:
        """[N] the standard deviation of a reading, from how rough the spectra are around it."""
        around = light[:, max(0, self.bins.min() - NOISE_BINS) : self.bins.max() + NOISE_BINS]
        # The lower quartile passes over other lines. Of white noise, it is 0.78 deviations.
        rough = np.quantile(np.abs(np.diff(around, 2)), 0.25, axis=1) / 0.78
        return np.asarray(rough * np.linalg.norm(self.weights), np.float64)


EMPTY = Window("", np.nan, np.empty(0, np.int64), np.empty(0))


def light_of(prepared: Floats, front_end: FrontEnd) -> Floats:
    """Prepared spectra in proportion to their counts."""
    return np.square(prepared) if front_end.preparation.normalisation == "root" else prepared


def by_stage(lines: Sequence[Line]) -> list[list[Line]]:
    """The first of an element's lines that are its atom's, and the first that are its ion's."""
    stages = ([each for each in lines if each.species.endswith(end)] for end in (" I", " II"))
    return [stage[:LINES_OF_A_STAGE] for stage in stages]


class LineFinder:
    """Finds lines in the standards' `light` [N, bins], of which the channels `clipping` clipped."""

    def __init__(self, front_end: FrontEnd, light: Floats, clipping: Flags) -> None:
        self.light, self.axis = light, front_end.bin_wavelength
        self._clipped_nm = front_end.wavelength[clipping]
        self._mean = light.mean(axis=0, dtype=np.float64)
        self.identified = identify(self.axis, self._mean)
        steps = np.diff(self.axis)
        self._step = np.minimum(np.append(steps, np.inf), np.append(np.inf, steps))
        peaks = find_peaks(self.axis, self._mean)
        self._width = np.maximum(2 * self._step, peaks.resolution if peaks else 0)

    def lines_of(self, element: str, contents: Doubles) -> list[Window]:
        """The peaks that may be an element's, likeliest first, given its [N] contents or NaN."""
        wanted = [
            (str(line), *self.place(line.wavelength), line.strength**0.5)
            for stage in by_stage(strong_lines(element, self.axis))
            for line in stage
        ]
        return self._windows(wanted, contents)

    def chosen(self, element: str, wavelength: float, contents: Doubles) -> list[Window]:
        """The peak that a user means, by its tabulated wavelength or as this axis shows it."""
        tabulated = (
            line
            for line in strong_lines(element)
            if abs(line.wavelength - wavelength) < SAME_LINE_NM
        )
        line, (centre, error) = next(tabulated, None), self.place(wavelength)
        places = [centre] if line else [centre, wavelength]
        name = str(line or f"{element} {wavelength:.2f}")
        return self._windows([(name, place, error, 1.0) for place in places], contents)

    def chosen_standard(self, element: str, wavelength: float) -> Window | None:
        """The highest peak that a user may mean as an internal standard."""
        found = self.chosen(element, wavelength, np.ones(len(self.light)))
        height = {each: each.prior * each.read(self._mean[None])[0] for each in found}
        best = max(found, key=height.__getitem__, default=None)
        return best if best and height[best] > 0 else None

    def internal_standards(self, element: str | None) -> list[Window]:
        """The steadiest lines of other elements, one for each."""
        return [window for of, window in self._steadiest if of != element][:INTERNAL_STANDARDS]

    @cached_property
    def _steadiest(self) -> list[tuple[str, Window]]:
        """Each element's steadiest line, the steadiest of them first."""
        steadiest: dict[str, tuple[float, Window]] = {}
        for line in self.identified.lines:
            window = self.window_on(line)
            if window is None or window.clipped:
                continue
            area = window.read(self.light)
            if area.std() < steadiest.get(line.element, (STEADY,))[0] * area.mean():
                steadiest[line.element] = float(area.std() / area.mean()), window
        ranked = sorted(steadiest, key=lambda element: steadiest[element][0])
        return [(element, steadiest[element][1]) for element in ranked]

    def window_on(self, line: NamedLine) -> Window | None:
        """None at the very end of the axis."""
        top = int(np.abs(self.axis - line.position).argmin())
        return self._window(str(line), top, self._mean, 1.0)

    def richest(self, contents: Doubles) -> Doubles:
        """The mean spectrum, weighted by [N] contents or NaN: a trace's lines stand out in it."""
        richness = np.nan_to_num(contents) + 1e-12
        return np.asarray((richness / richness.sum()).astype(np.float32) @ self.light, np.float64)

    def width_at(self, wavelength: float) -> float:
        """Of a line, in nm."""
        return float(np.interp(wavelength, self.axis, self._width))

    def continuum(self) -> Window:
        """Valleys along the whole axis."""
        stretches = np.array_split(np.arange(len(self._mean)), min(CONTINUUM_BINS, len(self._mean)))
        bins = np.array([each[self._mean[each].argmin()] for each in stretches])
        return Window("the continuum", np.nan, bins, np.ones(len(bins)))

    def place(self, wavelength: float) -> tuple[float, float]:
        """Where a line lies on this axis, and the standard error of that."""
        least = 0.35 * self.width_at(wavelength)
        if not self.identified.lines:
            return wavelength, float(np.hypot(least, UNKNOWN_OFFSET_NM))
        at, offsets = self._offsets
        near = (1 + ((at - wavelength) / NEIGHBOURHOOD_NM) ** 2) ** -1.5
        near /= near.sum()
        offset = float(offsets[near.cumsum().searchsorted(0.5)])
        scatter = (near @ np.square(offsets - offset)) ** 0.5
        return wavelength + offset, float(np.hypot(least, scatter))

    @cached_property
    def _offsets(self) -> Doubles:
        """[2, lines] each named line's wavelength and how far off it lies, rising in that."""
        lines = sorted(self.identified.lines, key=lambda line: line.position - line.wavelength)
        return np.array([(line.wavelength, line.position - line.wavelength) for line in lines]).T

    def _windows(
        self, wanted: Sequence[tuple[str, float, float, float]], contents: Doubles
    ) -> list[Window]:
        """A window on each peak near a wanted (name, place, its error, prior)."""
        rich = self.richest(contents)
        tops = np.flatnonzero((rich[1:-1] > rich[:-2]) & (rich[1:-1] >= rich[2:])) + 1
        likeliest: dict[int, tuple[float, str]] = {}
        for name, place, error, prior in wanted:
            miss = np.abs(self.axis[tops] - place) / error
            for top, away in zip(tops[miss < 2].tolist(), miss[miss < 2], strict=True):
                found = prior * float(np.exp(-0.5 * away**2)), name
                likeliest[top] = max(likeliest.get(top, found), found)
        windows = (self._window(name, top, rich, prior) for top, (prior, name) in likeliest.items())
        return sorted(filter(None, windows), key=lambda window: -window.prior)

    def _window(self, name: str, top: int, spectrum: Doubles, prior: float) -> Window | None:
        """A peak's width of bins, less a straight background between the valleys on its sides."""
        width = self._width[top] / self._step[top]
        half, reach = round(width / 2), int(np.ceil(BACKGROUND_WIDTHS * width))
        sides = (
            np.arange(max(1, top - reach), top - half),
            np.arange(top + half + 1, min(len(spectrum) - 1, top + reach + 1)),
        )
        if not all(map(len, sides)):
            return None
        smooth = uniform_filter1d(spectrum, 3)
        left, right = (side[smooth[side].argmin()] for side in sides)
        peak, three = np.arange(top - half, top + half + 1), np.arange(-1, 2)
        shares = np.array([right - top, top - left]) / (right - left)
        weights = np.append(np.ones(len(peak)), np.repeat(-len(peak) / 3 * shares, 3))
        bins = np.concatenate([peak, left + three, right + three])
        clipped = np.abs(self._clipped_nm - self.axis[top]) <= (half + 0.5) * self._step[top]
        return Window(name, float(self.axis[top]), bins, weights, prior, bool(clipped.any()))
