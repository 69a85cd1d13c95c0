"""What `inspect` finds in spectra: their problems, and each label's mean with its elements."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from libsadapt.arrays import Doubles, Flags, Floats, Indices, Names
from libsadapt.lines import Identification, identify
from libsadapt.preparation.screening import FEWEST_FELLOWS, screen
from libsadapt.reading.recording import Recording
from libsadapt.reports.axis_problem import PIXELS, axis_fault
from libsadapt.spectra import Preparation, Spectra
from libsadapt.spectra.status import Status

MOST_AVERAGED = 100
# An axis is fitted to so many means and judged by so many, and so many axes are judged.
AXIS_MEANS, AXIS_GROUPS, MOST_AXES = 4, 8, 16
FAULTS = {
    Status.NON_FINITE: "has values that are not numbers",
    Status.FLAT: "has one value in every channel",
    Status.WEAK: "no line stands clear of the noise: a misfire?",
    Status.SATURATED: "the detector clipped",
}


@dataclass(frozen=True)
class Problem:
    """Something to look at before training.

    Args:
        source: the file: of spectra, or the table of labels.
        index: the shot's position in it, from 0; or the table's line, from 1.
        problem: a shot's status, `faint`, `outlier`, `axis`, `no-label-row` or `no-spectra`.
        detail: the same, in a sentence.
    """

    source: str
    index: int
    problem: str
    detail: str


class Shots:
    """The shots of the files that share an axis, numbered through, each with its verdict."""

    def __init__(self, sets: Sequence[Spectra], preparation: Preparation) -> None:
        self.sets, self.wavelength = sets, sets[0].wavelength
        self._starts = np.cumsum([0, *map(len, sets)])
        self.file = np.repeat([spectra.name for spectra in sets], np.diff(self._starts))
        self.source, self.label, self.sample = map(self._column, ("source", "label", "sample"))
        self.index = np.concatenate([np.asarray(spectra.index) for spectra in sets])
        self._screening = screen(sets, preparation)
        self._status = self._screening.status
        self.problems = {
            row: self._problem(row, str(Status(self._status[row])), FAULTS[self._status[row]])
            for row in np.flatnonzero(np.isin(self._status, list(FAULTS))).tolist()
        }
        self._outlying = np.zeros(len(self), bool)
        for fellows, rows, judged in self._fellows():
            self._find_outliers(fellows, rows, judged)

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, row: int) -> Floats:
        which = int(np.searchsorted(self._starts, row, side="right")) - 1
        within = row - int(self._starts[which])
        shot: Floats = self.sets[which].rows(within, within + 1)[0]
        return shot

    def sound(self, rows: Indices) -> Indices:
        """Those of these shots that are fit for a mean: clipped or weak ones only if all are."""
        for status in (Status.OK, Status.SATURATED, Status.WEAK, Status.DUST):
            if len(chosen := rows[(self._status[rows] == status) & ~self._outlying[rows]]):
                break
        return np.asarray(chosen)

    def mean(self, rows: Indices) -> Doubles:
        """NaN if there are no rows."""
        total = np.zeros(len(self.wavelength))
        for row in rows.tolist():
            total += self[row]
        return total / (len(rows) or np.nan)

    def few_means(self) -> list[Doubles]:
        """The means of the commonest labels or, without labels, of all shots."""
        commonest = sorted(grouped(self.label).values(), key=len, reverse=True)[:AXIS_MEANS]
        return [self.mean(_thinned(self.sound(rows))) for rows in commonest]

    def _column(self, field: str) -> Names:
        columns = ((getattr(spectra, field), len(spectra)) for spectra in self.sets)
        return np.concatenate([np.full(n, "") if names is None else names for names, n in columns])

    def _problem(self, row: int, problem: str, detail: str) -> Problem:
        return Problem(str(self.source[row]), int(self.index[row]), problem, detail)

    def _fellows(self) -> Iterator[tuple[str, Indices, Flags]]:
        """Groups of shots that should be alike, and which of each are to be judged by it.

        A shot is judged by its sample or, where that has too few, by its label, file or folder.
        """
        lit = np.isin(self._status, (Status.OK, Status.SATURATED))
        waiting = lit.copy()
        folder = np.repeat([str(Path(s.name).parent) for s in self.sets], np.diff(self._starts))
        unnamed = (self.label == "") & (self.sample == "")
        for words, names in (
            ("sample {}", self.sample),
            ("label {}", self.label),
            ("its file", np.where(unnamed, self.file, "")),
            ("its folder", np.where(unnamed, folder, "")),
        ):
            for name, rows in grouped(np.where(lit, names, "")).items():
                if name and len(rows) >= FEWEST_FELLOWS and waiting[rows].any():
                    yield words.format(name), rows, waiting[rows]
                    waiting[rows] = False

    def _find_outliers(self, fellows: str, rows: Indices, judged: Flags) -> None:
        faint, unlike = self._screening.outliers(rows)
        for found, problem, detail in (
            (faint, "faint", f"has far less light than the other shots of {fellows}"),
            (unlike, "outlier", f"is unlike the other shots of {fellows}"),
        ):
            self._outlying[rows[found & judged]] = True
            for row in rows[found & judged].tolist():
                self.problems.setdefault(row, self._problem(row, problem, detail))


@dataclass(frozen=True, eq=False)
class Group:
    """The shots on one axis that have one label or, without any, one file."""

    name: str
    shots: Shots
    rows: Indices

    @cached_property
    def averaged(self) -> Indices:
        """The shots of its mean."""
        return _thinned(self.shots.sound(self.rows))

    def mean(self) -> Doubles:
        """NaN where no shot is fit for it."""
        return self.shots.mean(self.averaged)

    @cached_property
    def found(self) -> Identification:
        """The elements and lines of its mean."""
        return identify(self.shots.wavelength, self.mean())


class Inspection:
    """Some files' shots, axis by axis. `labels` is the table of labels that they were read with."""

    def __init__(
        self, recordings: Sequence[Recording], preparation: Preparation, labels: str = ""
    ) -> None:
        self.recordings = recordings
        by_axis: dict[bytes, list[Spectra]] = defaultdict(list)
        for recording in recordings:
            by_axis[recording.spectra.wavelength.tobytes()].append(recording.spectra)
        self.axes = [Shots(sets, preparation) for sets in by_axis.values()]
        self.groups = [
            Group(name, shots, rows)
            for shots in self.axes
            for name, rows in grouped(np.where(shots.label == "", shots.file, shots.label)).items()
        ]
        in_pixels = {r.spectra.wavelength.tobytes() for r in recordings if r.unit == "pixels"}
        self.in_pixels = [s for key, s in zip(by_axis, self.axes, strict=True) if key in in_pixels]
        self.problems = [
            *self._axis_problems(),
            *(problem for recording in recordings for problem in _without_rows(recording)),
            *(
                Problem(labels, line, "no-spectra", f"no spectra were found for {name}")
                for line, name in recordings[0].spare_rows
            ),
            *(shots.problems[row] for shots in self.axes for row in sorted(shots.problems)),
        ]

    def _axis_problems(self) -> Iterator[Problem]:
        for place, shots in enumerate(self.axes):
            fault = PIXELS if shots in self.in_pixels else None
            if not fault and place < MOST_AXES:
                groups = [group for group in self.groups if group.shots is shots]
                found = [group.found for group in groups[:: -(-len(groups) // AXIS_GROUPS)]]
                fault = axis_fault(shots.wavelength, found, shots.few_means)
            if fault:
                others = f" ({len(shots.sets):,} files have this axis)" * (len(shots.sets) > 1)
                yield Problem(shots.sets[0].name, 0, "axis", fault + others)

    @property
    def elements(self) -> dict[str, list[str]]:
        """For each label, or file where there is none, the symbols found, the surest first."""
        elements: dict[str, list[str]] = defaultdict(list)
        for group in self.groups:
            known = elements[group.name]
            known += [symbol for symbol in group.found.elements if symbol not in known]
        return dict(elements)


def _thinned(rows: Indices) -> Indices:
    return rows[:: max(1, -(-len(rows) // MOST_AVERAGED))]


def grouped(names: Names) -> dict[str, Indices]:
    """The rows that have each name, in the order of their first."""
    distinct, first, which = np.unique(names, return_index=True, return_inverse=True)
    rows = np.split(np.argsort(which, kind="stable"), np.cumsum(np.bincount(which))[:-1])
    return {str(distinct[k]): rows[k] for k in np.argsort(first).tolist()}


def _without_rows(recording: Recording) -> Iterator[Problem]:
    """One problem for each sample of a file that the table of labels lacks."""
    if recording.unlisted is None or not recording.unlisted.any():
        return
    spectra = recording.spectra.take(recording.unlisted)
    assert spectra.source is not None
    assert spectra.index is not None
    names = np.full(len(spectra), Path(spectra.name).stem)
    for better in (spectra.spectrum_name, spectra.sample):
        names = names if better is None else np.where(better == "", names, better)
    for name, rows in grouped(names).items():
        detail = f"{name} has no row in the table of labels"
        detail += f" ({len(rows):,} spectra)" if len(rows) > 1 else ""
        source, index = str(spectra.source[rows[0]]), int(spectra.index[rows[0]])
        yield Problem(source, index, "no-label-row", detail)
