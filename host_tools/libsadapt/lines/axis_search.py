"""Finding a spectrum's lines on an axis that is off by several nm.

Neither the elements nor the error are known. So each element in turn is taken for the main one, and
given the course of the error that suits it best. From the best few, the elements and the course are
improved in turn. The lines that lie on the winning course then get a smooth curve.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import median_filter

from libsadapt.arrays import Doubles, Flags, Indices
from libsadapt.lines.acceptance import Accepted, accept, needed_evidence, shifts_shown
from libsadapt.lines.catalogue import PLASMAS, catalogue
from libsadapt.lines.detectors import Cells, detector_numbers
from libsadapt.lines.error_curve import ErrorCurve
from libsadapt.lines.evidence import evidence_by_shift
from libsadapt.lines.matching import NamedLine
from libsadapt.lines.patterns import patterns_on
from libsadapt.lines.peaks import Peaks
from libsadapt.lines.tracking import SAME_STEPS, USUAL_SLOPE, Course, best_course, best_totals
from libsadapt.spectra.axis import ascending_channels

REACH_NM = 6.0
# Shifts are tried in steps of this share of a line's width, within these bounds in nm.
STEP_WIDTHS, STEP_NM = 0.4, (0.1, 0.25)
SEED_BLENDS, SEEDS, SEED_ELEMENTS = 20, 5, 5
# The main element's strongest line is about so far below the highest peak, as a logarithm.
SEED_AMPLITUDE = -0.7
LEAST_LEAD = 4.0
SLOPE_CELLS = 5
PINNED_NM, PINNED_EVIDENCE = 0.5, 100.0
LEAST_CERTAINTY = 0.7
FEWEST_LINES, DETECTORS_LINES, MOST_LINES = 6, 2, 200
KNOTS = 600

Found = tuple[list[Accepted], Doubles]


@dataclass(frozen=True, eq=False)
class Solution:
    """What the search made of an axis of M channels.

    Args:
        error: [M] how far each channel reads high, in nm.
        doubt: [M] the standard error of that.
        tracked: [M] whether no other error fits the lines around the channel nearly as well.
        lines: the lines that the fit rests on, by their place on the axis.
        residual: for each, its error less what the others foretell for it, in nm.
        spectra: the numbers of those that gave most of the evidence.
        evidence: for the elements of the best spectrum, as a log likelihood ratio against chance.
        rival: the same for the best solution that disagrees with this one, or 0.
    """

    error: Doubles
    doubt: Doubles
    tracked: Flags
    lines: tuple[NamedLine, ...]
    residual: Doubles
    spectra: list[int]
    evidence: float = 0.0
    rival: float = 0.0


class AxisSearch:
    """For the peaks of some spectra on one axis, which is known to be right at `pinned` places.

    An earlier search may have made that axis from a `first` one. The curve is fitted to the whole
    error of the first, so that no line is judged by a curve that has already followed it.
    """

    def __init__(
        self, first: Doubles, axis: Doubles, spectra: Sequence[Peaks], pinned: ArrayLike = ()
    ) -> None:
        self._axis, self._spectra, self._mended = axis, spectra, first - axis
        self._rising = ascending_channels(axis)
        self._detector = detector_numbers(first)
        self._cells = Cells.of(axis[self._rising], self._detector[self._rising])
        width = min(float(np.median(peaks.resolution)) for peaks in spectra)
        self._step = float(np.clip(STEP_WIDTHS * width, *STEP_NM))
        reach = round(REACH_NM / self._step)
        self._shifts = self._step * np.arange(-reach, reach + 1.0)
        self._pins = np.zeros((len(self._cells), len(self._shifts)))
        away = np.abs(self._shifts) > PINNED_NM + self._step
        self._pins[self._cells.at(np.array(pinned))] = -PINNED_EVIDENCE * away

    def from_scratch(self) -> Solution | None:
        """Search every error within reach. None if too few lines are found."""
        seeds = [seed for peaks in self._spectra for seed in self._seeds(peaks)]
        seeds.sort(key=lambda seed: -seed[0])
        tried = [self._grown(peaks, table) for _, peaks, table in seeds[:SEEDS]]
        if not (grown := sorted(filter(None, tried), key=lambda one: -one[0])):
            return None
        evidence, course = grown[0]
        rival = next((total for total, other in grown if self._disagree(course, other)), 0.0)
        solution = self._finished(course)
        return solution and replace(solution, evidence=evidence, rival=rival)

    def from_here(self, tracked: Flags) -> Solution | None:
        """Search from the axis as it is, which should be right in the `tracked` channels."""
        lead = np.where(tracked[self._channel(self._cells.middle)], np.inf, 0)
        return self._finished(Course(np.zeros(len(lead)), lead))

    def _finished(self, course: Course) -> Solution | None:
        course = self._followed(self._spectra, self._on_course(self._spectra, course))
        detector, tracked = self._divided(course)
        found = self._on_course(self._spectra, course)
        for last in (False, True):
            lines, error, scatter = self._lines(found, tracked)
            if len(lines) < FEWEST_LINES:
                return None
            place = np.array([line.position for line in lines])
            channel = self._channel(place)
            error += self._mended[channel]
            curve = ErrorCurve(self._axis, place, detector[channel], error, scatter)
            shift, doubt = self._everywhere(curve, detector)
            if not last:
                found = self._accepted(self._spectra, self._axis, shift, doubt)
        # A detector may step, so its neighbours' lines cannot speak for it.
        own = np.bincount(detector[channel], minlength=detector.max() + 1)
        tracked &= own[detector] >= DETECTORS_LINES
        merit = [sum(one.margin for one in elements) for elements, _ in found]
        telling = [k for k in range(len(merit)) if merit[k] >= max(merit) / 2]
        return Solution(shift, doubt, tracked, lines, curve.residual, telling)

    def _seeds(self, peaks: Peaks) -> list[tuple[float, Peaks, Doubles]]:
        """For each element as the main one: its evidence, and that by cell and shift."""
        blends = patterns_on(peaks.wavelength, peaks.span)
        if not len((blends := blends.take(blends.rank < SEED_BLENDS)).centre):
            return []
        element = np.unique(blends.pattern) // len(PLASMAS)
        amplitude = np.log(peaks.height.max()) + SEED_AMPLITUDE
        expected = np.full((len(element), len(self._cells)), amplitude)
        tables = evidence_by_shift(peaks, blends, expected, self._cells, self._shifts)
        elements, firsts = np.unique(element, return_index=True)
        tables = np.maximum.reduceat(tables, firsts) + self._pins
        totals = best_totals(tables, self._cells, self._shifts) - needed_evidence()[elements]
        return [(totals[k], peaks, tables[k]) for k in np.argsort(-totals)[:SEEDS]]

    def _grown(self, peaks: Peaks, table: Doubles) -> tuple[float, Course] | None:
        """The course that a seed leads to, with the evidence for the elements on it."""
        course = best_course(table, self._cells, self._shifts)
        if not (found := self._on_course([peaks], course, SEED_ELEMENTS))[0][0]:
            return None
        course = self._followed([peaks], found)
        elements = self._on_course([peaks], course, SEED_ELEMENTS)[0][0]
        return sum(one.margin for one in elements), course

    def _disagree(self, one: Course, other: Course) -> bool:
        """Whether two courses differ in most of the cells that the first is sure of."""
        apart = np.abs(one.shift - other.shift) > SAME_STEPS * self._step
        return bool(2 * apart[one.lead > LEAST_LEAD].sum() > (one.lead > LEAST_LEAD).sum())

    def _followed(self, spectra: Sequence[Peaks], found: Sequence[Found]) -> Course:
        tables = defaultdict(list)
        for peaks, (elements, total) in zip(spectra, found, strict=True):
            if elements:
                shown = shifts_shown(peaks, elements, total, self._cells, self._shifts)
                for symbol, table in shown.items():
                    tables[symbol].append(table)
        # An element's lines are the same evidence in every spectrum that has it.
        evidence = sum((np.mean(own, axis=0) for own in tables.values()), self._pins)
        return best_course(evidence, self._cells, self._shifts)

    def _on_course(self, spectra: Sequence[Peaks], course: Course, most: int = 30) -> list[Found]:
        ends = np.column_stack([self._cells.start, self._cells.stop - 1e-6]).ravel()
        doubt = np.where(course.lead > LEAST_LEAD, 0.5, 2) * self._step
        return self._accepted(spectra, ends, course.shift.repeat(2), doubt.repeat(2), most)

    def _accepted(
        self,
        spectra: Sequence[Peaks],
        place: Doubles,
        error: Doubles,
        doubt: Doubles,
        most: int = 30,
    ) -> list[Found]:
        """Each spectrum's elements, given the error and its doubt at some places on the axis."""
        kept, found = ascending_channels(true := place - error), []
        for peaks in spectra:
            blends = patterns_on(peaks.wavelength, peaks.span)
            at = (np.interp(blends.centre, true[kept], values[kept]) for values in (error, doubt))
            found.append(accept(peaks, blends, next(at), next(at), most))
        return found

    def _divided(self, course: Course) -> tuple[Indices, Flags]:
        """Each channel's detector, counting those that only a jump shows, and if it is tracked."""
        cells, sure = self._cells, course.lead > LEAST_LEAD
        hidden, kept = np.zeros(len(cells), bool), np.flatnonzero(sure)
        rise = np.diff((course.shift + self._mended[self._channel(cells.middle)])[kept])
        run = np.diff(cells.middle[kept])
        unforeseen = np.abs(rise - run * median_filter(rise / run, SLOPE_CELLS, mode="mirror"))
        jumps = unforeseen > (SAME_STEPS + 0.5) * self._step + USUAL_SLOPE * run
        for k in np.flatnonzero(jumps & (np.diff(cells.detector[kept]) == 0)):
            hidden[(kept[k] + kept[k + 1] + 1) // 2] = True
            # Such a seam may lie anywhere in the cells on either side.
            sure[kept[k] : kept[k + 1] + 1] = False
        # The channels that a bluer detector overlaps go with the first cell of their own.
        cell, first = cells.at(self._axis), np.zeros(self._detector.max() + 1, np.int64)
        numbers, firsts = np.unique(cells.detector, return_index=True)
        first[numbers] = firsts
        cell = np.maximum(cell, first[self._detector])
        return self._detector * len(cells) + np.cumsum(hidden)[cell], sure[cell]

    def _channel(self, place: Doubles) -> Indices:
        rising = self._axis[self._rising]
        return self._rising[np.searchsorted((rising[1:] + rising[:-1]) / 2, place)]

    def _lines(
        self, found: Sequence[Found], tracked: Flags
    ) -> tuple[tuple[NamedLine, ...], Doubles, Doubles]:
        """The surest lines by their place, each once, with its error and its likely scatter."""
        table = catalogue()[0]
        best: dict[int, tuple[NamedLine, float, float]] = {}
        for peaks, (elements, total) in zip(self._spectra, found, strict=True):
            for one in elements:
                peak, blends = one.comparison.peak, one.comparison.blends
                certainty, place = one.density / total[peak], peaks.position[peak]
                usable = (certainty > LEAST_CERTAINTY) & tracked[self._channel(place)]
                faint = np.interp(place, peaks.wavelength, peaks.floor) / peaks.height[peak]
                # Where a blend's middle lies depends on the plasma.
                mixed = blends.centre - table.wavelength[blends.line]
                width = np.maximum(peaks.width[peak], blends.width)
                scatter = np.hypot(0.02 + 0.15 * width * (1 + faint), mixed)
                for k in np.flatnonzero(usable).tolist():
                    line, seen = int(blends.line[k]), (float(place[k]), float(peaks.top[peak[k]]))
                    named = NamedLine(table.species(line), float(table.wavelength[line]), *seen)
                    doubt = scatter[k] / certainty[k] ** 2
                    if line not in best or doubt < best[line][2]:
                        best[line] = named, place[k] - blends.centre[k], doubt
        rows = sorted(best.values(), key=lambda row: row[0].position)
        # Where there are too many, the lines with the closest neighbours are spared most easily.
        while len(rows) > MOST_LINES:
            k = int(np.diff([row[0].position for row in rows]).argmin())
            del rows[k + (rows[k + 1][2] > rows[k][2])]
        error, scatter = np.array([row[1:] for row in rows]).reshape(-1, 2).T
        return tuple(row[0] for row in rows), error, scatter

    def _everywhere(self, curve: ErrorCurve, detector: Indices) -> tuple[Doubles, Doubles]:
        """The curve and its doubt at every channel, by way of a few on each detector."""
        channels, seams = np.arange(len(self._axis)), np.flatnonzero(np.diff(detector))
        knots = np.unique(
            np.r_[channels[:: 1 + len(channels) // KNOTS], seams, seams + 1, channels[-1]]
        )
        error, doubt = curve(self._axis[knots], detector[knots])
        return np.interp(channels, knots, error) - self._mended, np.interp(channels, knots, doubt)
