"""What is wrong with some files of spectra, what they show, and what was understood of them."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from libsadapt.arrays import Floats, Names
from libsadapt.errors import InputError
from libsadapt.lines import identify, known_elements
from libsadapt.reading.recording import Recording, listed
from libsadapt.reports.axis_text import describe_axis
from libsadapt.reports.inspection import MOST_AXES, Group, Inspection, elements_of
from libsadapt.reports.page import MISSING, Block, Page, Section, SpectrumLink, Table, Text, number
from libsadapt.reports.plots import NAMES_CAPTION, Plot, Series, line_labels, spectrum
from libsadapt.reports.shots import MOST_AVERAGED, Problem, Shots
from libsadapt.spectra import Spectra
from libsadapt.spectra.analytes import unit_of

MOST_NAMED_MEANS, MOST_NAMED_SHOTS = 100, 20
MOST_ROWS = 2000
# A page holds all of its shots if they have no more values than this, and else a few.
MOST_VALUES, FEW_VALUES = 5_000_000, 1_000_000
LISTED_LINES = 6
NOT_OF_A_SHOT = ("axis", "cut-short", "damaged", "other-axis", "unread", "wrong-label")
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
        return elements_of(self.inspection.groups)

    @property
    def samples(self) -> dict[str, list[str]]:
        """The same for each sample."""
        return elements_of(self.inspection.samples)


def spectra_page(
    inspection: Inspection, draw: Sequence[str] = (), samples: Sequence[str] = ()
) -> SpectraPage:
    """The problems, the spectra with their lines named, and the files, labels and contents.

    `draw` names shots to show, each as `FILE:INDEX`, `FILE` or `INDEX`, and `samples` samples.
    """
    recordings, axes = inspection.recordings, inspection.axes
    sets = [recording.spectra for recording in recordings]
    folder = _shared_folder([spectra.name for spectra in sets])
    drawing = _Drawing(
        inspection, folder, _chosen_shots(axes, draw), _chosen_samples(inspection, samples)
    )
    plots = [
        drawing.plot(shots)
        for place, shots in enumerate(axes)
        if place < MOST_AXES
        or drawing.chosen[shots]
        or any(g.shots is shots for g in drawing.wanted)
    ]
    count = sum(map(len, sets))
    return SpectraPage(
        "Spectra",
        f"{_counted(count, 'spectrum', 'spectra')} in {_counted(len(sets), 'file', 'files')}, "
        f"on {_counted(len(axes), 'axis', 'axes')}" + (f", in {folder}" if folder else ""),
        [
            Section("Problems", _problems(inspection, drawing)),
            Section("What they show", [*plots, *_elements(inspection, drawing)]),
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


def _chosen_samples(inspection: Inspection, names: Sequence[str]) -> list[Group]:
    """A sample in a label's folder is called `basalt/B1`, and `b1` finds it too."""
    chosen = []
    for name in names:
        ending = f"/{name}".casefold()
        found = [one for one in inspection.samples if f"/{one.name}".casefold().endswith(ending)]
        if not found:
            known = [one.name for one in inspection.samples]
            near = get_close_matches(name, known) or known
            hint = f"there are {listed(near, 5)}" if known else "these spectra name none"
            raise InputError(f"{name}: there is no such sample; {hint}")
        chosen += found
    return list(dict.fromkeys(chosen))


class _Drawing:
    """Makes each axis's plot within the page's bounds, and remembers which spectra it holds.

    Attributes:
        means: those of labels and files, but for a file that is only a mixture of samples.
        samples: the samples that are not one of those, the `wanted` ones first.
        named: those of both whose lines the page names.
    """

    def __init__(
        self,
        inspection: Inspection,
        folder: str,
        chosen: dict[Shots, list[int]],
        wanted: list[Group],
    ) -> None:
        self.folder, self.chosen = folder, chosen
        self._in_pixels = inspection.in_pixels
        self.means = [group for group in inspection.groups if not group.is_mixture]
        self.wanted = [one.whole if one.is_label else one for one in wanted]
        samples = dict.fromkeys((*wanted, *inspection.samples))
        self.samples = [one for one in samples if not one.is_label]
        self.named = {
            *self.wanted,
            *self.means[:MOST_NAMED_MEANS],
            *self.samples[:MOST_NAMED_MEANS],
        }
        # The name in the plots of each mean, and of each shot by its file and index.
        self._drawn: dict[Group | tuple[str, int], str] = {}
        values = sum(len(shots) * len(shots.wavelength) for shots in inspection.axes)
        self._values = values if values <= MOST_VALUES else FEW_VALUES // len(inspection.axes)

    def link(self, text: str, spectrum: Group | tuple[str, int]) -> SpectrumLink | str:
        return SpectrumLink(text, self._drawn[spectrum]) if spectrum in self._drawn else text

    def plot(self, shots: Shots) -> Plot:
        chosen, room = (
            self.chosen[shots],
            max(self._values // len(shots.wavelength), MOST_NAMED_SHOTS),
        )
        wanted, means, samples = (
            [group for group in groups if group.shots is shots and len(group.averaged)]
            for groups in (self.wanted, self.means, self.samples)
        )
        if not means:
            means, samples = samples[:1], samples[1:]
        most = max(room, MOST_NAMED_MEANS)
        crowded = max(len(means), len(samples)) > most
        means, samples = ([g for g in some[:most] if g not in wanted] for some in (means, samples))
        series = [self._shot(shots, row, named=True) for row in chosen]
        series += map(self._mean, wanted)
        for group in means:
            series.append(replace(self._mean(group), hidden=bool(series)))
        faulty = [row for row in sorted(shots.problems) if row not in chosen][:room]
        # A group of one shot is drawn already, as its mean.
        alone = (g.rows[0] for g in (*wanted, *means, *samples) if len(g.rows) == 1)
        listed_already = {*chosen, *shots.problems, *alone}
        rest = [row for row in range(len(shots)) if row not in listed_already]
        others = {
            "Samples": [self._mean(group) for group in samples],
            "Shots with a problem": [
                self._shot(shots, row, named=place < MOST_NAMED_SHOTS)
                for place, row in enumerate(faulty)
            ],
            "Other shots": [self._shot(shots, row) for row in rest[: room - len(faulty)]],
        }
        caption = "The axis is pixel numbers." if shots in self._in_pixels else NAMES_CAPTION
        if len(faulty) + len(rest) > room or crowded:
            caption += (
                " The page has no room for every shot: --shot FILE:INDEX draws any other, and "
                "--sample NAME any sample."
            )
        title = listed([spectra.name.removeprefix(self.folder) for spectra in shots.sets], 2)
        plot = spectrum(title, series, others=others, caption=caption)
        if shots in self._in_pixels:
            plot.figure["layout"]["xaxis"]["title"]["text"] = "Pixel"
        return plot

    def _mean(self, group: Group) -> Series:
        name, count, every = (
            group.name.removeprefix(self.folder),
            len(group.averaged),
            len(group.rows),
        )
        if every > 1:
            name += f": mean of {count}" + f" of {every:,}" * (count < every)
        labels = line_labels(group.found) if group in self.named else []
        self._drawn[group] = name
        return Series(name, group.shots.wavelength, group.mean, labels=labels)

    def _shot(self, shots: Shots, row: int, named: bool = False) -> Series:
        source, index, counts = str(shots.source[row]), int(shots.index[row]), shots[row]
        name = f"{source.removeprefix(self.folder)}:{index}"
        if called := [one for one in (shots.sample[row], shots.name[row]) if one not in name]:
            name += f" ({', '.join(dict.fromkeys(called))})"
        named &= shots not in self._in_pixels
        labels = line_labels(identify(shots.wavelength, counts)) if named else []
        self._drawn[source, index] = name
        return Series(name, shots.wavelength, counts, labels=labels)


def _problems(inspection: Inspection, drawing: _Drawing) -> list[Block]:
    unjudged = []
    if len(inspection.axes) > MOST_AXES:
        unjudged = [Text(f"Only the first {MOST_AXES} axes were held against the known lines.")]
    if not (problems := inspection.problems):
        return [Text("No problem was found in any file, shot or label."), *unjudged]
    kinds = Counter(one.problem for one in problems)
    rows = []
    # The rarest kinds come first, so that a common one does not bury them.
    for one in sorted(problems, key=lambda one: (kinds[one.problem], one.problem))[:MOST_ROWS]:
        file = one.source.removeprefix(drawing.folder)
        place = f"line {one.index}" if one.problem == "no-spectra" else str(one.index)
        link = drawing.link(file, (one.source, one.index))
        rows.append((link, "" if one.problem in NOT_OF_A_SHOT else place, one.problem, one.detail))
    counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
    caption = "Shots count from 0." * any(row[1] for row in rows)
    if len(problems) > MOST_ROWS:
        caption += f" These are the first {MOST_ROWS:,}, and --json gives all."
    title = f"{_counted(len(problems), 'problem', 'problems')}: {counts}"
    return [Table(title, ("File", "Shot", "Problem", "Why"), rows, caption), *unjudged]


def _elements(inspection: Inspection, drawing: _Drawing) -> list[Table]:
    tables: list[Table] = []
    for title, heading, groups in (
        ("Elements", "Spectrum", drawing.means),
        ("Elements of each sample", "Sample", drawing.samples),
    ):
        rows = [
            (
                drawing.link(group.name.removeprefix(drawing.folder), group),
                _averaged(group),
                " ".join(group.found.elements) or MISSING,
                ", ".join(map(str, group.found.lines[:LISTED_LINES])) or "none that can be named",
            )
            for group in groups
            if group in drawing.named
        ]
        caption = "The surest come first."
        if not tables:
            caption += f" Only these can be found: {' '.join(known_elements())}."
        if len(rows) < len(groups):
            caption += f" These are {len(rows)} of {len(groups):,}; --json gives all."
        if len(inspection.axes) > MOST_AXES:
            caption += f" Only the first {MOST_AXES} of {len(inspection.axes):,} axes are drawn."
        if rows:
            tables.append(
                Table(title, (heading, "Mean of", "Elements", "Strongest lines"), rows, caption)
            )
    return tables


def _averaged(group: Group) -> str:
    """Which of its shots a mean takes, and why not the others."""
    every, sound = len(group.rows), len(group.shots.sound(group.rows))
    if len(group.averaged) == every:
        return _counted(every, "shot", "shots")
    reasons = [f"{every - sound:,} left out as faulty or dust"] * (sound < every)
    reasons += ["evenly spread"] * (sound > MOST_AVERAGED)
    return f"{len(group.averaged)} of {every:,} shots ({'; '.join(reasons)})"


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
