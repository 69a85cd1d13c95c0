"""Which of the peaks near an element's lines are its own, and so what an analyte rests on."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from scipy.special import stdtrit

from libsadapt.arrays import Doubles, Indices
from libsadapt.lines import NamedLine, identify, known_elements, strong_lines
from libsadapt.training.by_sample import sample_weights
from libsadapt.training.composition.detection import Detection, best_detection
from libsadapt.training.composition.line_windows import LineFinder, Window, by_stage

MOST_LINES = 24
# A peak stands this many deviations of the noise above its background.
CLEAR = 3.0
# A stage of ionisation can vouch for an element if it has a line this strong, beside the strongest.
LEADING_STAGE = 0.3
LEADING_LINES = 2
NEIGHBOURS_LINES = 3
NAMED_INTERFERENCES = 5
# An area rises with the content if their correlation is this unlikely by chance, or this high.
CHANCE, PLAIN_CORRELATION = 0.01, 0.7


@dataclass(frozen=True, eq=False)
class Basis:
    """What the spectra hold of one analyte.

    Args:
        lines: those that it may be read from, the likeliest first.
        inferred: why it can only be inferred from the matrix, or "".
        interferences: the strongest of its lines that lie under another element's.
        detection: None if no line shows a limit.
    """

    lines: Sequence[Window] = ()
    inferred: str = ""
    interferences: tuple[str, ...] = ()
    detection: Detection | None = None


def significant_correlation(count: int) -> float:
    """The least that so many samples are unlikely to show by chance."""
    t = float(stdtrit(max(count - 2, 1), 1 - CHANCE))
    return t / float(np.hypot(t, max(count - 2, 1) ** 0.5))


class LineJudge:
    """Judges peaks for an analyte, by the finder's N rows' `contents`, or NaN, and `sample`.

    It finds a limit of detection too, if `limits`.
    """

    def __init__(
        self, finder: LineFinder, contents: Doubles, sample: Indices, *, limits: bool = True
    ) -> None:
        self._known = known = np.isfinite(contents)
        self._finder, self._contents, self._content = finder, contents, contents[known]
        self._samples, self._limits = sample, limits
        self._sample = np.unique(sample[known], return_inverse=True)[1]
        self._weight = sample_weights(self._sample)
        self._rich = finder.richest(contents)
        self._rising = min(PLAIN_CORRELATION, significant_correlation(self._sample.max() + 1))

    def of_element(self, element: str | None) -> Basis:
        """From the peaks that are clear, are no neighbour's, and fit the element's pattern."""
        if not element:
            return Basis(inferred="it names no element")
        if element not in known_elements():
            return Basis(inferred=f"no lines of {element} are tabulated")
        finder = self._finder
        peaks = [each for each in finder.lines_of(element, self._contents) if self._clear(each)]
        named = finder.identified
        if element not in named.elements:
            richer = identify(finder.axis, self._rich)
            named = richer if element in richer.elements else named
        under = self._neighbours(element, peaks, named.lines)
        own = [peak for peak in peaks if self._own(peak, under.get(peak), named.lines)]
        if element not in named.elements:
            own = self._borne_out(element, peaks, own)
        return self._basis(element, own[:MOST_LINES], own[:MOST_LINES], under)

    def of_chosen(self, element: str, lines: Sequence[Window]) -> Basis:
        """A user's lines are all read, whoever's they are."""
        named = self._finder.identified.lines
        under = self._neighbours(element, lines, named)
        own = [line for line in lines if self._own(line, under.get(line), named)]
        return self._basis(element, lines, own, under)

    def _basis(
        self,
        element: str,
        read: Sequence[Window],
        own: Sequence[Window],
        under: dict[Window, NamedLine],
    ) -> Basis:
        rising = [line for line in own if self._rises(line)]
        # The loss of a line is worth a word only if it might have served.
        least = max((line.prior for line in rising), default=0) / 2
        lost = dict.fromkeys(
            f"{line.name} lies under {other}"
            for line, other in under.items()
            if line not in own and line.prior > least
        )
        named = tuple(lost)[:NAMED_INTERFERENCES]
        if not rising:
            return Basis(read, f"no line of {element}'s own rises with its content", named)
        if not self._limits:
            return Basis(read, "", named)
        detection = best_detection(rising, self._finder.light, self._contents, self._samples)
        return Basis(read, "", named, detection)

    def _areas(self, line: Window) -> Doubles:
        return line.read(self._finder.light)[self._known]

    def _clear(self, peak: Window) -> bool:
        return bool(peak.read(self._rich[None])[0] > CLEAR * peak.noise(self._rich[None])[0])

    def _neighbours(
        self, element: str, peaks: Sequence[Window], named: Sequence[NamedLine]
    ) -> dict[Window, NamedLine]:
        """The peaks that have another element's name."""
        neighbours = {}
        for peak in peaks:
            near = self._finder.width_at(peak.position) / 2
            here = [line for line in named if abs(line.position - peak.position) <= near]
            if here and all(line.element != element for line in here):
                neighbours[peak] = here[0]
        return neighbours

    def _own(self, peak: Window, neighbour: NamedLine | None, named: Sequence[NamedLine]) -> bool:
        """Whether it follows the content better than it does its neighbour's other lines."""
        if not neighbour:
            return True
        others = [each for each in named if each.element == neighbour.element and each != neighbour]
        others.sort(key=lambda each: each.species != neighbour.species)
        witnesses = islice(filter(None, map(self._finder.window_on, others)), NEIGHBOURS_LINES)
        theirs = [self._correlation(peak, self._areas(each)) for each in witnesses]
        return self._correlation(peak, self._content) > max([self._rising, *theirs])

    def _borne_out(self, element: str, peaks: list[Window], own: list[Window]) -> list[Window]:
        """Of a trace, which has too few lines to be identified by them.

        A stage's lines count from its strongest down to the first that is missing, and only if the
        strongest of them that are free of neighbours rise with the content.
        """
        lines, borne = strong_lines(element, self._finder.axis), set()
        for stage in by_stage(lines):
            if not stage or stage[0].strength < LEADING_STAGE * lines[0].strength:
                continue
            run: list[Window] = []
            for line in stage:
                place, error = self._finder.place(line.wavelength)
                if not (there := [p for p in peaks if abs(p.position - place) < 2 * error]):
                    break
                run += [peak for peak in there if peak in own and peak not in run]
            if any(map(self._rises, run[:LEADING_LINES])):
                borne.update(run)
        return [peak for peak in own if peak in borne]

    def _rises(self, line: Window) -> bool:
        return self._correlation(line, self._content) > self._rising

    def _correlation(self, line: Window, values: Doubles) -> float:
        """Of the samples' means. On their roots, so that the richest does not decide alone."""
        both = (self._areas(line), values)
        means = np.array([np.bincount(self._sample, self._weight * each) for each in both])
        roots = np.sqrt(means.clip(0))
        return float(np.corrcoef(roots)[0, 1]) if np.ptp(roots, axis=1).all() else 0.0
