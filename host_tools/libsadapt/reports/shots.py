"""The shots on one axis, and what is wrong with any of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from libsadapt.arrays import Doubles, Flags, Floats, Indices, Names
from libsadapt.preparation.screening import FEWEST_FELLOWS, screen
from libsadapt.spectra import Preparation, Spectra
from libsadapt.spectra.status import Status

MOST_AVERAGED = 100
AXIS_MEANS = 4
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
        problem: its kind, such as `weak` or `axis`. docs/pages.md lists them.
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
        self.name = self._column("spectrum_name")
        self.index = np.concatenate([np.asarray(spectra.index) for spectra in sets])
        self._screening = screen(sets, preparation)
        self._status = self._screening.status
        self.problems = {
            row: self._problem(row, str(Status(self._status[row])), FAULTS[self._status[row]])
            for row in np.flatnonzero(np.isin(self._status, list(FAULTS))).tolist()
        }
        for row, place in self._screening.spikes.items():
            detail = f"one channel, at {place:.2f} nm, towers over its neighbours: a cosmic ray?"
            self.problems.setdefault(row, self._problem(row, "spike", detail))
        self._spiked = np.isin(np.arange(len(self)), list(self._screening.spikes))
        self._outlying = np.zeros(len(self), bool)
        for fellows, rows, judged in self._fellows():
            self._find_outliers(fellows, rows, judged)
        self._astray = np.zeros(len(self), bool)
        self._find_wrong_labels()

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, row: int) -> Floats:
        which = int(self._starts.searchsorted(row, "right")) - 1
        within = row - int(self._starts[which])
        shot: Floats = self.sets[which].rows(within, within + 1)[0]
        return shot

    def sound(self, rows: Indices) -> Indices:
        """Those of these shots that are fit for a mean: faulty ones only if all are."""
        rows = rows[~self._outlying[rows]]
        for status in (Status.OK, Status.SATURATED, Status.WEAK, Status.DUST):
            if len(chosen := rows[self._status[rows] == status]):
                break
        for faulty in (self._astray, self._spiked):
            chosen = chosen if faulty[chosen].all() else chosen[~faulty[chosen]]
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
        return [self.mean(thinned(self.sound(rows))) for rows in commonest]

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

    def _find_wrong_labels(self) -> None:
        """Whole samples or, where none is named, files that do not look like their label."""
        usable = np.isin(self._status, (Status.OK, Status.SATURATED)) & ~self._outlying
        unit = np.where(self.sample == "", self.file, self.sample)
        units = [
            (label, rows[own])
            for label, rows in grouped(np.where(usable, self.label, "")).items()
            if label
            for own in grouped(unit[rows]).values()
        ]
        labels = np.array([label for label, _ in units], np.str_)
        for place, like in self._screening.strangers([rows for _, rows in units], labels).items():
            label, rows = units[place]
            name = f"sample {self.sample[rows[0]]}" if self.sample[rows[0]] else "this file"
            looks = f"looks like {like}" if like else "is unlike the others"
            self._astray[rows] = True
            detail = f"{name} has the label {label}, but {looks}"
            row = next((row for row in rows.tolist() if row not in self.problems), int(rows[0]))
            self.problems[row] = self._problem(row, "wrong-label", detail)


def thinned(rows: Indices) -> Indices:
    """No more than a mean takes, evenly spread."""
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), MOST_AVERAGED)).astype(np.int64)]


def grouped(names: Names) -> dict[str, Indices]:
    """The rows that have each name, in the order of their first."""
    distinct, first, which = np.unique(names, return_index=True, return_inverse=True)
    rows = np.split(np.argsort(which, kind="stable"), np.cumsum(np.bincount(which))[:-1])
    return {str(distinct[k]): rows[k] for k in np.argsort(first).tolist()}
