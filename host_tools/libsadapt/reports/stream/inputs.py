"""The files that a run's answers came from, and the answers that something speaks against."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import PurePath

import numpy as np

from libsadapt.client.answers import Answers
from libsadapt.evaluation.stream.result import Shot
from libsadapt.reading.recording import listed
from libsadapt.reports.page import MOST_PRINTED, Block, Table, Text, percent
from libsadapt.reports.stream.run import Run

MOST_FILES = 2000
MOST_OF_A_KIND, PRINTED_OF_A_KIND = 100, 3
MEANINGS = {
    "non-finite": "a value is not a number, so there is no answer",
    "flat": "there is no signal, so there is no answer",
    "weak": "no line stands clear of the noise, as in a misfire",
    "dust": "one of a spot's first shots, which only clear dust",
    "saturated": "the detector clipped; that alone is no warning",
    "novel": "unlike the training spectra: perhaps another material",
    "drifting": "the instrument has changed, and is not yet corrected",
    "ambiguous": "another class is nearly as likely",
    "check-failed": "the last check of a standard failed",
    "few-shots": "under half of the spot's shots are good",
    "mixed": "many of the spot's shots name another class",
    "beyond-standards": "unlike the standards from which the contents were learnt",
    "undone": "it rested on something that was taken back",
    "refused": "the file could not be answered",
}


@dataclass
class _File:
    """`name` is its source, with a number if an earlier file had that source too."""

    name: str
    first: int
    first_index: int
    spectra: int = 0
    faulty: int = 0
    warned: int = 0
    labels: Counter[str] = field(default_factory=Counter)


class Inputs:
    """Counts by file and by warning, and the first shots that have each fault or warning.

    Attributes:
        reasons: how many answers have each fault or warning.
        last_with: the number of the last that has it.
    """

    def __init__(self, run: Run) -> None:
        self.faulty = self.warned = 0
        self.reasons: Counter[str] = Counter()
        self.last_with: dict[str, int] = {}
        self._spectra = run.spectra
        self._files: list[_File] = []
        self._newest: dict[str, _File] = {}
        self._copies: Counter[str] = Counter()
        self._unlisted = 0
        self._shots: dict[str, list[tuple[object, ...]]] = defaultdict(list)
        for start, batch in run:
            self._add(start, batch.answers)
        self._names = Counter(PurePath(source).name for source in self._newest)

    @property
    def files(self) -> str:
        """The first few files' names."""
        names = [self._short(file.name) for file in self._files]
        return listed(names, 2) + " and more" * bool(self._unlisted)

    def name_of(self, shot: Shot) -> str:
        """Its file and index, with as much more as tells it from a shot of another file."""
        name = f"{self._short(shot.source)}:{shot.index}"
        return name if self._copies[shot.source] == 1 else f"{name}, no. {shot.number:,} of the run"

    def _short(self, source: str) -> str:
        name = PurePath(source).name
        return name if self._names[name] == 1 and source in self._newest else source

    def _file(self, source: str, index: int, place: int) -> _File | None:
        file = self._newest.get(source)
        # An instrument may write each file over the last, and its first shot then comes again.
        if file and file.first_index != index:
            return file
        if len(self._files) == MOST_FILES:
            self._newest.pop(source, None)
            return None
        self._copies[source] += 1
        name = f"{source} ({self._copies[source]})" if file else source
        self._files.append(file := _File(name, place, index))
        self._newest[source] = file
        return file

    def _add(self, start: int, answers: Answers) -> None:
        blank = np.full(len(answers), "")
        warnings, labels = (blank if c is None else c for c in (answers.warning, answers.label))
        columns = answers.source, answers.index, answers.status, warnings, labels
        rows = zip(*(column.tolist() for column in columns), strict=True)
        for place, (source, index, status, warning, label) in enumerate(rows, start):
            faulty, warned = status != "ok", warning != ""
            self.faulty += faulty
            self.warned += warned
            if file := self._file(source, index, place):
                file.spectra += 1
                file.faulty += faulty
                file.warned += warned
                file.labels[label] += label != ""
            else:
                self._unlisted += 1
            if faulty or warned:
                reasons = list(dict.fromkeys([status] * faulty + warning.split()))
                for reason in reasons:
                    self.reasons[reason] += 1
                    self.last_with[reason] = place + 1
                if len(shots := self._shots[reasons[0]]) < MOST_OF_A_KIND:
                    name = file.name if file else source
                    shots.append((name, index, f"{place + 1:,}", " ".join(reasons), label))

    def warning_blocks(self) -> list[Block]:
        """What each fault and warning means and how often it came; then the shots themselves."""
        if not self.reasons:
            return [Text("No shot had a fault, and no answer a warning.")]
        counts = [
            (reason, f"{count:,}", percent(count / self._spectra), MEANINGS.get(reason, ""))
            for reason, count in self.reasons.most_common()
        ]
        kinds = sorted(self._shots, key=lambda kind: (self.reasons[kind], kind))
        shots = [shot for kind in kinds for shot in self._shots[kind]]
        caption = "The rarest reasons come first. Shots count from 0 in their file."
        if any(len(some) == MOST_OF_A_KIND for some in self._shots.values()):
            caption += f" At most {MOST_OF_A_KIND} of each are here; the table of answers has all."
        turns = (turn for kind in kinds for turn in range(len(self._shots[kind])))
        printed = [row for row, turn in enumerate(turns) if turn < PRINTED_OF_A_KIND]
        head = ("File", "Shot", "Answer", "Reasons", "Named")
        return [
            Table("How often", ("Reason", "Spectra", "Share", "Means"), counts),
            Table(
                "Which shots",
                head,
                shots,
                caption,
                printed=printed if len(shots) > MOST_PRINTED else None,
            ),
        ]

    def file_blocks(self) -> list[Block]:
        """Each file, with where it begins in the run."""
        rows = []
        for file in self._files:
            label, count = file.labels.most_common(1)[0]
            most = f"{label} ({percent(count / file.spectra, 0)})" if count else ""
            numbers = file.first + 1, file.spectra, file.faulty, file.warned
            rows.append((file.name, *(f"{number:,}" for number in numbers), most))
        head = ("File", "From answer", "Spectra", "Faulty", "With a warning", "Mostly named")
        caption = f"{self._unlisted:,} more spectra are of later files." if self._unlisted else ""
        return (
            [Table("", head, rows, caption, printed=range(len(rows))[:MOST_PRINTED])]
            if rows
            else []
        )
