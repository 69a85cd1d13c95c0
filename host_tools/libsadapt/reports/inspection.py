"""What `inspect` finds in spectra: their problems, and the means with their elements."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from libsadapt.arrays import Doubles, Indices
from libsadapt.errors import InputError
from libsadapt.lines import Identification, identify
from libsadapt.reading.recording import Recording
from libsadapt.reports.axis_problem import PIXELS, axis_fault
from libsadapt.reports.file_problems import other_axes, unread_files, without_rows
from libsadapt.reports.shots import Problem, Shots, grouped, thinned
from libsadapt.spectra import Preparation
from libsadapt.spectra.merging import same_axis

# An axis is judged by so many means, and so many axes are judged and drawn.
AXIS_GROUPS, MOST_AXES = 8, 16
# Axes that differ by no more than this share of a channel are shown as one.
NEAR = 0.5


@dataclass(frozen=True, eq=False)
class Group:
    """The shots on one axis that have one label or, without any, one file; or one sample's.

    Args:
        in_pixels: whether the axis is pixel numbers, on which no line can be named.
        part_of: for a sample, the label or file that its first shot belongs to.
        guide: a group whose lines have shown how far the axis is off, which saves a search.
    """

    name: str
    shots: Shots
    rows: Indices
    in_pixels: bool
    part_of: "Group | None" = None
    guide: "Group | None" = None

    @property
    def whole(self) -> "Group":
        return self.part_of or self

    @property
    def is_label(self) -> bool:
        """Whether this is a sample that only repeats its label, in name and in shots."""
        return self.name == self.whole.name and np.array_equal(self.rows, self.whole.rows)

    @property
    def is_mixture(self) -> bool:
        """Whether these are the unlabelled shots of named samples, which are shown instead."""
        return not self.shots.label[self.rows[0]] and bool(
            np.all(self.shots.sample[self.rows] != "")
        )

    @cached_property
    def averaged(self) -> Indices:
        """The shots of its mean."""
        return thinned(self.shots.sound(self.rows))

    @cached_property
    def mean(self) -> Doubles:
        """NaN where no shot is fit for it."""
        return self.shots.mean(self.averaged)

    @cached_property
    def found(self) -> Identification:
        """The elements and lines of its mean."""
        if self.in_pixels:
            return Identification()
        if self.part_of and np.array_equal(self.averaged, self.part_of.averaged):
            return self.part_of.found
        known = self.guide.found.offset if self.guide and self.guide.found.lines else None
        return identify(self.shots.wavelength, self.mean, known)


class Inspection:
    """Some files' shots, axis by axis.

    Args:
        labels: the table of labels that they were read with.
        unread: the files among them that could not be read, and why.
    """

    def __init__(
        self,
        recordings: Sequence[Recording],
        preparation: Preparation,
        labels: str,
        unread: Mapping[Path, InputError],
    ) -> None:
        self.recordings = recordings
        by_axis = _by_axis(recordings)
        self.axes = [Shots([one.spectra for one in alike], preparation) for alike in by_axis]
        self.in_pixels = {
            s for s, (one, *_) in zip(self.axes, by_axis, strict=True) if one.unit == "pixels"
        }
        self.groups: list[Group] = []
        self.samples: list[Group] = []
        for shots in self.axes:
            self._group(shots)
        self.problems = [
            *unread_files(unread, recordings),
            *other_axes([s for s in self.axes if s not in self.in_pixels], preparation),
            *self._axis_problems(),
            *without_rows(recordings),
            *(
                Problem(labels, line, "no-spectra", f"no spectra were found for {name}")
                for line, name in recordings[0].spare_rows
            ),
            *(shots.problems[row] for shots in self.axes for row in sorted(shots.problems)),
        ]

    def _group(self, shots: Shots) -> None:
        names, pixels = (
            np.where(shots.label == "", shots.file, shots.label),
            shots in self.in_pixels,
        )
        groups: dict[str, Group] = {}
        for name, rows in grouped(names).items():
            guide = None if shots.label[rows[0]] else next(iter(groups.values()), None)
            groups[name] = Group(name, shots, rows, pixels, guide=guide)
        self.groups += groups.values()
        for name, rows in grouped(shots.sample).items():
            if name:
                whole = groups[names[rows[0]]]
                self.samples.append(Group(name, shots, rows, pixels, whole, whole))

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


def elements_of(groups: Sequence[Group]) -> dict[str, list[str]]:
    """By name, the symbols found on any axis, the surest first."""
    elements: dict[str, list[str]] = defaultdict(list)
    for group in groups:
        known = elements[group.name]
        known += [symbol for symbol in group.found.elements if symbol not in known]
    return dict(elements)


def _by_axis(recordings: Sequence[Recording]) -> list[list[Recording]]:
    """An axis that was fitted anew, or rounded, must not keep labels from being compared."""
    groups: list[list[Recording]] = []
    known: dict[tuple[bytes, bool], list[Recording]] = {}
    for one in recordings:
        axis, pixels = one.spectra.wavelength, one.unit == "pixels"
        if (key := (axis.tobytes(), pixels)) not in known:
            alike = (group for group in groups if (group[0].unit == "pixels") == pixels)
            near = (group for group in alike if same_axis(group[0].spectra.wavelength, axis, NEAR))
            known[key] = next(near, [])
            if not known[key]:
                groups.append(known[key])
        known[key].append(one)
    return groups
