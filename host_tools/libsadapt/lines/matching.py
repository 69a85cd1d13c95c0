"""The elements of a spectrum, and names for its peaks. Only those elements' lines name peaks."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from libsadapt.arrays import Array, Doubles
from libsadapt.lines.acceptance import Accepted, accept, margins, shifts_shown
from libsadapt.lines.catalogue import catalogue
from libsadapt.lines.detectors import Cells, detector_numbers
from libsadapt.lines.evidence import Comparison, clutter
from libsadapt.lines.patterns import Patterns, patterns_on
from libsadapt.lines.peaks import Peaks, find_peaks
from libsadapt.lines.table import TABLE_NM

MOST_OFFSET_NM = 1.0
USUAL_OFFSET_NM = 0.5
SCAN_BLENDS, SCAN_OFFSETS = 16, 21
# All patterns are tried at so many offsets, and so many of the best at all the offsets.
ROUGH_OFFSETS, SCAN_PATTERNS = 4, 24
# The axis's error is smooth over about this many nm.
OFFSET_REACH_NM = 20.0
UNMATCHED_DOUBT_NM = 0.15
# One detector may be off by so much more than the others, given this much evidence.
STEPS_NM, STEP_EVIDENCE = np.linspace(-1.5, 1.5, 21), 4.0
LEAST_EXPLAINED, NARROW_MARGIN, BEYOND_DOUBT = 0.3, 1.0, 8.0
# Faint peaks are the likeliest to be unlisted lines, so an element with only those needs more.
TRACE, TRACE_MARGIN = 0.03, 2.5
LEAST_CERTAINTY = 0.7
FURTHEST_NM = 0.35
# So many peaks in each third of the axis count as strong, if they are so far above the faintest.
STRONG_PEAKS, STRONG_FLOORS = 7, 4.0


@dataclass(frozen=True)
class NamedLine:
    """A peak, and the line that most likely made it.

    Args:
        species: such as `Ca II`.
        wavelength: the line's, in air, in nm.
        position: the peak's, on the spectrum's own axis.
        intensity: the spectrum's value there.
    """

    species: str
    wavelength: float
    position: float
    intensity: float

    @property
    def element(self) -> str:
        return self.species.split()[0]

    def __str__(self) -> str:
        return f"{self.species} {self.wavelength:.2f}"


@dataclass(frozen=True, eq=False)
class AxisError:
    """How far an axis reads high: `usual` nm, but for what some matched lines show near them.

    Each detector adds one of `steps`, and `seams` are the wavelengths in air between them.
    """

    usual: float = 0.0
    wavelength: Doubles = field(default_factory=lambda: np.empty(0))
    error: Doubles = field(default_factory=lambda: np.empty(0))
    weight: Doubles = field(default_factory=lambda: np.empty(0))
    seams: Doubles = field(default_factory=lambda: np.empty(0))
    steps: Doubles = field(default_factory=lambda: np.zeros(1))

    def __call__(self, wavelength: Doubles) -> Doubles:
        pull, support = self._near(wavelength)
        return (pull + self.usual) / (support + 1) + self.step(wavelength)

    def step(self, wavelength: Doubles) -> Doubles:
        """The part that each wavelength's detector adds."""
        return self.steps[np.searchsorted(self.seams, wavelength)]

    def doubt(self, wavelength: Doubles) -> Doubles:
        """The standard error of the offset, which is least among matched lines."""
        return UNMATCHED_DOUBT_NM / np.sqrt(self._near(wavelength)[1] + 1)

    def _near(self, wavelength: Doubles) -> tuple[Doubles, Doubles]:
        """The weighted sum of the errors near each wavelength, and the sum of their weights."""
        knots, pull, support = self._on_knots
        return np.interp(wavelength, knots, pull), np.interp(wavelength, knots, support)

    @cached_property
    def _on_knots(self) -> tuple[Doubles, Doubles, Doubles]:
        knots = np.arange(*TABLE_NM, OFFSET_REACH_NM / 4, dtype=np.float64)
        apart = (knots[:, None] - self.wavelength).astype(np.float32) / OFFSET_REACH_NM
        near = 1 / np.square(1 + apart * apart)
        pull, support = (near @ np.array([self.weight * self.error, self.weight], np.float32).T).T
        return knots, pull.astype(np.float64), support.astype(np.float64)


@dataclass(frozen=True)
class Identification:
    """What one spectrum shows.

    Args:
        elements: the symbols of those found, the surest first.
        lines: the peaks that have a name, the highest first.
        offset: gives how far above a wavelength in air its line lies on the axis, in nm.
        strong: the places of the strongest peaks along the axis, named or not, the highest first.
    """

    elements: tuple[str, ...] = ()
    lines: tuple[NamedLine, ...] = ()
    offset: AxisError = field(default_factory=AxisError)
    strong: tuple[float, ...] = ()

    @property
    def unnamed(self) -> list[float]:
        """The places of the strong peaks that have no name."""
        named = {line.position for line in self.lines}
        return [place for place in self.strong if place not in named]

    def line_at(self, position: float, within: float) -> NamedLine | None:
        """The highest named peak no further than `within` nm from a place on the axis."""
        return next((line for line in self.lines if abs(line.position - position) <= within), None)


def identify(
    wavelength: Doubles, intensity: Array, offset: AxisError | None = None
) -> Identification:
    """The elements and lines of one spectrum. Its axis may be in vacuum, or off by up to 1 nm.

    The `offset` that another spectrum on this axis showed saves most of the search, if it fits.
    """
    # One line proves little.
    if (peaks := find_peaks(wavelength, intensity)) is None or len(peaks.top) < 2:
        return Identification()
    clear = peaks.height > STRONG_FLOORS * np.interp(peaks.position, peaks.wavelength, peaks.floor)
    highest = peaks.position[clear][np.argsort(-peaks.height[clear])]
    third = (3 * (highest - peaks.wavelength[0]) / np.ptp(peaks.wavelength)).astype(np.int64)
    strong = highest[np.tril(third[:, None] == third).sum(axis=1) <= STRONG_PEAKS]
    found = replace(_identified(peaks, offset), strong=tuple(strong.tolist()))
    if offset and 2 * len(found.unnamed) >= len(strong):
        found = replace(_identified(peaks, None), strong=found.strong)
    return found


def _identified(peaks: Peaks, offset: AxisError | None) -> Identification:
    if not len((blends := patterns_on(peaks.wavelength, peaks.span)).centre):
        return Identification()
    if offset:
        found, total = accept(peaks, blends, offset(blends.centre), offset.doubt(blends.centre))
    else:
        offset = _scan(peaks, blends.take(blends.rank < SCAN_BLENDS))
        offset, found, total = _settled(peaks, blends, offset)
        if found and (stepped := _stepped(peaks, found, total, offset.usual)):
            offset, found, total = _settled(peaks, blends, stepped)
    if not found:
        return Identification()
    offset = _refitted(peaks, found, total, offset)
    light = np.square(peaks.height) / np.square(peaks.height).sum() / total
    share = {one.symbol: float(one.density @ light[one.comparison.peak]) for one in found}
    # Where most of the light has no name, it is not that of these elements, and a match is chance.
    if found[0].margin < (NARROW_MARGIN if sum(share.values()) > LEAST_EXPLAINED else BEYOND_DOUBT):
        return Identification()
    found = [one for one in found if share[one.symbol] > TRACE or one.margin > TRACE_MARGIN]
    found.sort(key=lambda one: -(one.margin + TRACE_MARGIN) * np.sqrt(share[one.symbol]))
    lines = _named(peaks, found, total, offset)
    return Identification(tuple(one.symbol for one in found), lines, offset)


def _scan(peaks: Peaks, blends: Patterns) -> AxisError:
    """The constant offset under which the patterns fit best."""
    step = max(2 * MOST_OFFSET_NM / (SCAN_OFFSETS - 1), 0.2 * float(np.median(blends.width)))
    reach = int(MOST_OFFSET_NM / step)
    offsets, density = step * np.arange(-reach, reach + 1), clutter(peaks, np.ones(len(peaks.top)))
    # The copies below are told apart by where the pattern changes.
    if len(patterns := np.unique(blends.pattern)) < 2:
        return AxisError()
    rough = 2 * MOST_OFFSET_NM / ROUGH_OFFSETS
    tries = (rough * (k - (ROUGH_OFFSETS - 1) / 2) for k in range(ROUGH_OFFSETS))
    best = [margins(Comparison(peaks, blends, at, 0.4 * rough), density)[1] for at in tries]
    likeliest = patterns[np.argsort(-np.max(best, axis=0))[:SCAN_PATTERNS]]
    kept = blends.take(np.isin(blends.pattern, likeliest))
    # One comparison holds a copy of the patterns for each offset.
    copies = Patterns.joined([kept] * len(offsets))
    shifts = offsets.astype(np.float64).repeat(len(kept.centre))
    comparison = Comparison(peaks, copies, shifts, step, blends.centre.min())
    margin = margins(comparison, density)[1].reshape(len(offsets), -1)
    merits = np.sort(margin)[:, -3:].mean(axis=1) - 0.5 * (offsets / USUAL_OFFSET_NM) ** 2
    return AxisError(float(offsets[np.argmax(merits)]))


def _settled(
    peaks: Peaks, blends: Patterns, offset: AxisError
) -> tuple[AxisError, list[Accepted], Doubles]:
    """The offset as the three surest elements show it, and all the elements under that."""
    centre = blends.centre
    found, total = accept(peaks, blends, offset(centre), offset.doubt(centre), most=3)
    if found:
        offset = _refitted(peaks, found, total, offset)
        found, total = accept(peaks, blends, offset(centre), offset.doubt(centre))
    return offset, found, total


def _stepped(peaks: Peaks, found: list[Accepted], total: Doubles, usual: float) -> AxisError | None:
    """The error of an axis on which some detector's lines lie apart from the others', or None."""
    detector = detector_numbers(peaks.wavelength)
    if not detector[-1]:
        return None
    cells = Cells.of(peaks.wavelength, detector)
    by_cell = np.sum([*shifts_shown(peaks, found, total, cells, usual + STEPS_NM).values()], axis=0)
    firsts = np.flatnonzero(np.diff(cells.detector, prepend=-1))
    cost = STEP_EVIDENCE * (STEPS_NM != 0) + 0.5 * (STEPS_NM / USUAL_OFFSET_NM) ** 2
    steps = STEPS_NM[(np.add.reduceat(by_cell, firsts) - cost).argmax(axis=1)]
    # The smooth part of the error can follow a smaller step.
    if np.abs(steps).max() <= UNMATCHED_DOUBT_NM + 1e-6:
        return None
    ends = cells.stop[firsts[1:] - 1] - steps[:-1], cells.start[firsts[1:]] - steps[1:]
    return AxisError(usual, seams=np.sort(np.mean(ends, axis=0)) - usual, steps=steps)


def _refitted(peaks: Peaks, found: list[Accepted], total: Doubles, old: AxisError) -> AxisError:
    """The axis's error, from where the accepted blends' peaks lie."""
    columns = []
    for one in found:
        peak, centre = one.comparison.peak, one.comparison.blends.centre
        weight = (one.density / total[peak]) ** 2 * np.sqrt(peaks.height[peak] / peaks.height.max())
        error = peaks.position[peak] - centre - old.step(centre)
        columns.append([centre, error.clip(-2, 2), 5 * weight])
    centre, error, weight = np.concatenate(columns, axis=1)
    usual = float((weight @ error + old.usual) / (weight.sum() + 1))
    return replace(old, usual=usual, wavelength=centre, error=error, weight=weight)


def _named(
    peaks: Peaks, found: list[Accepted], total: Doubles, offset: AxisError
) -> tuple[NamedLine, ...]:
    """The peaks that one line very likely made."""
    lines, named = catalogue()[0], {}
    for one in found:
        peak, line = one.comparison.peak, one.comparison.blends.line
        air = lines.wavelength[line]
        error = peaks.position[peak] - air
        close = np.abs(error - offset(air)) < FURTHEST_NM
        close &= np.abs(error - offset.step(air)) < abs(offset.usual) + 1.5 * FURTHEST_NM
        certain = np.bincount(peak, one.density)[peak] > LEAST_CERTAINTY * total[peak]
        candidates = np.flatnonzero(close & certain & (one.density > 0.2 * total[peak]))
        # Of an element's blends at one peak, the likeliest comes last and so names it.
        for blend in candidates[np.argsort(one.density[candidates])]:
            place = float(peaks.position[peak[blend]]), float(peaks.top[peak[blend]])
            named[peak[blend]] = NamedLine(lines.species(line[blend]), float(air[blend]), *place)
    return tuple(named[peak] for peak in sorted(named, key=lambda peak: -peaks.height[peak]))
