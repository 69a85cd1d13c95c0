"""What is wrong with some files of spectra, what they show, and what was understood of them."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from libsadapt.arrays import Floats, Names
from libsadapt.errors import InputError
from libsadapt.lines import identify, known_elements
from libsadapt.reading.recording import Recording, listed
from libsadapt.reports.axis_text import describe_axis
from libsadapt.reports.inspection import MOST_AXES, Group, Inspection, Problem, Shots
from libsadapt.reports.page import MISSING, Block, Page, Section, SpectrumLink, Table, Text, number
from libsadapt.reports.plots import NAMES_CAPTION, Plot, Series, line_labels, spectrum
from libsadapt.spectra import Spectra
from libsadapt.spectra.analytes import unit_of

MOST_NAMED_MEANS, MOST_NAMED_SHOTS = 100, 20
MOST_ROWS = 2000
# A page holds all of its shots if they have no more values than this, and else a few.
MOST_VALUES, FEW_VALUES = 5_000_000, 1_000_000
LISTED_LINES = 6
UNLABELLED = "(no label)"


@dataclass(frozen=True, kw_only=True)
class SpectraPage(Page):
    """A page with what it was made from."""

    inspection: Inspection

    @property
    def problems(self) -> list[Problem]:
        """Every one, however many the page lists."""
        return self.inspection.problems

    @property
    def elements(self) -> dict[str, list[str]]:
        """For each label, or file where there is none, the symbols found, the surest first."""
        return self.inspection.elements


def spectra_page(inspection: Inspection, draw: Sequence[str] = ()) -> SpectraPage:
    """The problems, the spectra with their lines named, and the files, labels and contents.

    `draw` names shots to show, each as `FILE:INDEX`, `FILE` or `INDEX`.
    """
    recordings, axes = inspection.recordings, inspection.axes
    sets = [recording.spectra for recording in recordings]
    folder = _shared_folder([spectra.name for spectra in sets])
    drawing = _Drawing(inspection, folder, _chosen_shots(axes, draw))
    plots = [
        drawing.plot(shots)
        for place, shots in enumerate(axes)
        if place < MOST_AXES or drawing.chosen[shots]
    ]
    count = sum(map(len, sets))
    return SpectraPage(
        "Spectra",
        f"{_counted(count, 'spectrum', 'spectra')} in {_counted(len(sets), 'file', 'files')}, "
        f"on {_counted(len(axes), 'axis', 'axes')}" + (f", in {folder}" if folder else ""),
        [
            Section("Problems", _problems(inspection.problems, drawing)),
            Section("What they show", [*plots, _elements(inspection, drawing)]),
            Section(
                "What was read", [_files(recordings, folder), *_labels(sets), *_contents(sets)]
            ),
        ],
        simulated=any(spectra.simulated for spectra in sets),
        inspection=inspection,
    )


def _chosen_shots(axes: Sequence[Shots], draw: Sequence[str]) -> dict[Shots, list[int]]:
    chosen: dict[Shots, list[int]] = {shots: [] for shots in axes}
    for wanted in draw:
        file, _, index = wanted.rpartition(":")
        file, index = (file, index) if index.isdecimal() else (wanted, "0")
        parts, found = Path(file).parts, False
        for shots, rows in chosen.items():
            for row in np.flatnonzero(shots.index == int(index)).tolist():
                if not parts or Path(shots.source[row]).parts[-len(parts) :] == parts:
                    rows.append(row)
                    found = True
        if not found:
            raise InputError(f"{wanted}: there is no such shot; give FILE:INDEX, counting from 0")
    return chosen


class _Drawing:
    """Makes each axis's plot within the page's bounds, and remembers which spectra it holds."""

    def __init__(self, inspection: Inspection, folder: str, chosen: dict[Shots, list[int]]) -> None:
        self.folder, self.chosen = folder, chosen
        self._groups = inspection.groups
        self._named = set(inspection.groups[:MOST_NAMED_MEANS])
        self._drawn: set[str] = set()
        values = sum(len(shots) * len(shots.wavelength) for shots in inspection.axes)
        self._values = values if values <= MOST_VALUES else FEW_VALUES // len(inspection.axes)

    def shot_name(self, source: str, index: int) -> str:
        return f"{source.removeprefix(self.folder)}:{index}"

    def group_name(self, group: Group) -> str:
        name, averaged = group.name.removeprefix(self.folder), len(group.averaged)
        if len(group.rows) == 1:
            return name
        return f"{name}: mean of {averaged}" + (
            f" of {len(group.rows):,}" * (averaged < len(group.rows))
        )

    def link(self, text: str, spectrum: str) -> SpectrumLink | str:
        return SpectrumLink(text, spectrum) if spectrum in self._drawn else text

    def plot(self, shots: Shots) -> Plot:
        axis, chosen = shots.wavelength, self.chosen[shots]
        room = max(self._values // len(axis), MOST_NAMED_SHOTS)
        groups = [group for group in self._groups if group.shots is shots and len(group.averaged)]
        shown = groups[: max(room, MOST_NAMED_MEANS)]
        series = [self._shot(shots, row, named=True) for row in chosen]
        for group in shown:
            labels = line_labels(group.found) if group in self._named else []
            name, hidden = self.group_name(group), bool(series)
            series.append(Series(name, axis, group.mean(), labels=labels, hidden=hidden))
        faulty = [row for row in sorted(shots.problems) if row not in chosen][:room]
        # A group of one shot is drawn already, as its mean.
        listed_already = {*chosen, *shots.problems, *(g.rows[0] for g in shown if len(g.rows) == 1)}
        rest = [row for row in range(len(shots)) if row not in listed_already]
        others = {
            "Shots with a problem": [
                self._shot(shots, row, named=place < MOST_NAMED_SHOTS)
                for place, row in enumerate(faulty)
            ],
            "Other shots": [self._shot(shots, row) for row in rest[: room - len(faulty)]],
        }
        self._drawn |= {one.name for some in (series, *others.values()) for one in some}
        caption = f"A mean leaves out the shots that have a problem. {NAMES_CAPTION}"
        if len(faulty) + len(rest) > room or len(shown) < len(groups):
            caption += " The page has no room for every shot: --shot FILE:INDEX draws any other."
        title = listed([spectra.name.removeprefix(self.folder) for spectra in shots.sets], 2)
        return spectrum(title, series, others=others, caption=caption)

    def _shot(self, shots: Shots, row: int, named: bool = False) -> Series:
        name, counts = self.shot_name(str(shots.source[row]), shots.index[row]), shots[row]
        labels = line_labels(identify(shots.wavelength, counts)) if named else []
        return Series(name, shots.wavelength, counts, labels=labels)


def _problems(problems: Sequence[Problem], drawing: _Drawing) -> list[Block]:
    if not problems:
        return [Text("No problem was found in any shot or label.")]
    kinds = Counter(one.problem for one in problems)
    rows = []
    # The rarest kinds come first, so that a common one does not bury them.
    for one in sorted(problems, key=lambda one: (kinds[one.problem], one.problem))[:MOST_ROWS]:
        file = one.source.removeprefix(drawing.folder)
        place = f"line {one.index}" if one.problem == "no-spectra" else str(one.index)
        link = drawing.link(file, drawing.shot_name(one.source, one.index))
        rows.append((link, place, one.problem, one.detail))
    counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
    caption = "Shots count from 0."
    if len(problems) > MOST_ROWS:
        caption += f" These are the first {MOST_ROWS:,}, and --json gives all."
    title = f"{_counted(len(problems), 'problem', 'problems')}: {counts}"
    return [Table(title, ("File", "Shot", "Problem", "Why"), rows, caption)]


def _elements(inspection: Inspection, drawing: _Drawing) -> Table:
    rows = [
        (
            drawing.link(drawing.group_name(group), drawing.group_name(group)),
            " ".join(group.found.elements) or MISSING,
            ", ".join(map(str, group.found.lines[:LISTED_LINES])) or "none that can be named",
        )
        for group in inspection.groups[:MOST_NAMED_MEANS]
    ]
    caption = f"The surest come first. Only these can be found: {' '.join(known_elements())}."
    if len(inspection.groups) > MOST_NAMED_MEANS:
        caption += f" The first {MOST_NAMED_MEANS} of {len(inspection.groups):,}; --json gives all."
    if len(inspection.axes) > MOST_AXES:
        caption += f" Only the first {MOST_AXES} of {len(inspection.axes):,} axes are drawn."
    return Table("Elements", ("Spectrum", "Elements", "Strongest lines"), rows, caption)


def _shared_folder(names: Sequence[str]) -> str:
    """The folder that all these names begin with, with its separator; or ""."""
    folders = (f"{parent}{os.sep}" for parent in Path(names[0].split(" + ")[0]).parents)
    return next((folder for folder in folders if all(n.startswith(folder) for n in names)), "")


def _counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def _filled(spectra: Spectra, names: Names | None) -> Names:
    return np.full(len(spectra), "") if names is None else names


def _files(recordings: Sequence[Recording], folder: str) -> Table:
    rows = []
    for recording in recordings[:MOST_ROWS]:
        spectra, notes = recording.spectra, list(recording.notices)
        if spectra.shot is not None and (spots := np.count_nonzero(spectra.shot == 0)):
            notes.insert(0, f"shots of {_counted(int(spots), 'spot', 'spots')}")
        labels = np.unique(_filled(spectra, spectra.label)).tolist()
        rows.append(
            (
                spectra.name.removeprefix(folder),
                recording.format,
                f"{len(spectra):,}",
                describe_axis(spectra.wavelength),
                listed([label for label in labels if label], 2),
                "; ".join(notes),
            )
        )
    head = ("File", "Format", "Spectra", "Axis", "Labels", "Notes")
    used = [column for column in range(len(head)) if any(row[column] for row in rows)]
    names, *cells = ([row[column] for column in used] for row in (head, *rows))
    cut = len(recordings) > MOST_ROWS
    return Table("Files", names, cells, f"The first {MOST_ROWS:,}." if cut else "")


def _labels(sets: Sequence[Spectra]) -> list[Table]:
    counts: Counter[str] = Counter()
    samples: dict[str, set[str]] = defaultdict(set)
    for spectra in sets:
        label = _filled(spectra, spectra.label).tolist()
        counts.update(label)
        for name, sample in zip(label, _filled(spectra, spectra.sample).tolist(), strict=True):
            samples[name] |= {sample} - {""}
    rows = [
        (name or UNLABELLED, f"{counts[name]:,}", len(samples[name]) or MISSING)
        for name in sorted(counts)
    ]
    known = any(counts) or any(samples.values())
    return [Table("Labels", ("Label", "Spectra", "Samples"), rows, wide=False)] if known else []


def _contents(sets: Sequence[Spectra]) -> list[Table]:
    columns: dict[str, list[Floats]] = defaultdict(list)
    for spectra in sets:
        if spectra.composition is not None:
            for oxide, contents in zip(spectra.oxides, spectra.composition.T, strict=True):
                columns[oxide].append(contents[np.isfinite(contents)])
    rows = []
    for oxide, parts in columns.items():
        known = np.concatenate(parts)
        levels = np.percentile(known, (0, 50, 100)) if len(known) else [None] * 3
        rows.append((oxide, unit_of(oxide), f"{len(known):,}", *map(number, levels)))
    head = ("Analyte", "Unit", "Known for", "Least", "Median", "Most")
    return [Table("Contents", head, rows, wide=False)] if rows else []
