"""Giving spectra what a table says of them."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from libsadapt.arrays import Doubles, Indices
from libsadapt.errors import InputError
from libsadapt.progress import log
from libsadapt.reading.bands import without_band
from libsadapt.reading.labels.columns import Column
from libsadapt.reading.labels.matching import REPEAT, START, Aliases, Match, match_names
from libsadapt.reading.labels.table import LabelTable, RowsFound
from libsadapt.reading.recording import Recording, listed
from libsadapt.spectra.analytes import all_analytes, with_units

FILE, SPECTRUM, SAMPLE = "file name", "spectrum's name", "sample"
# `B1 (2)` and `B1_spot2` are B1.
REPEATED = re.compile(r"^(.+?)(?: ?\(\d+\)|[-_ ](?:spot|shot|point|rep)[-_ ]?\d+)$", re.IGNORECASE)
FOLDERS = ("folder", "folder above", "folder two above")


@dataclass(frozen=True, eq=False)
class _Facts:
    """What the rows of one name agree on."""

    label: str
    sample: str
    site: str
    composition: Doubles
    conflicts: tuple[str, ...]


Found = list[tuple[Match, _Facts] | None]
Spare = list[tuple[int, str]]


def join_table(
    recordings: list[Recording], table: LabelTable, *, by_sample: bool
) -> tuple[list[Recording], set[str]]:
    """The recordings with the table's facts, and the kinds of name by which they were found."""
    subjects, places = _all_subjects(recordings, by_sample)
    facts = cache(partial(_facts, table))
    matches = match_names(subjects, table.keys, lambda rows: not facts(rows).conflicts, table.path)
    if not any(matches):
        theirs = listed([*dict.fromkeys(c for key in table.keys[:1] for c in key.cells if c)], 3)
        raise InputError(
            f"{table.path}: none of its names ({theirs}) is that of a file, folder or sample "
            f"({listed([_called(subject) for subject in subjects], 3)})"
        )
    used = {row for match in matches if match for row in match.rows}
    for row in sorted(used & table.analyses.faults.keys()):
        raise InputError(f"{table.path}: {table.analyses.faults[row]}")
    found = [(match, facts(match.rows)) if match else None for match in matches]
    spare_rows = tuple(_report(table, subjects, found, used))
    pairs = zip(recordings, places, strict=True)
    joined = [replace(_with_facts(r, table, at, found), spare_rows=spare_rows) for r, at in pairs]
    kinds = Counter(match.kind for match in matches if match)
    return [replace(r, matched_by=kinds.most_common(1)[0][0]) for r in joined], set(kinds)


def finder(recordings: list[Recording], path: Path, by_sample: bool) -> RowsFound:
    """A function that tells which of some cells name any of these spectra."""
    subjects = _all_subjects(recordings, by_sample)[0]

    @cache
    def found(*cells: str) -> set[int]:
        matches = match_names(subjects, [Column("", [*cells], [])], lambda _: True, path)
        return {row for match in matches if match for row in match.rows}

    return lambda cells: found(*cells)


def _all_subjects(inputs: list[Recording], by_sample: bool) -> tuple[list[Aliases], list[Indices]]:
    subjects: list[Aliases] = []
    places = []
    for aliases, which in map(_subjects, inputs):
        places.append(which + len(subjects))
        subjects += [{SAMPLE: a[SAMPLE]} if by_sample and a[SAMPLE][0] else a for a in aliases]
    return subjects, places


def _subjects(recording: Recording) -> tuple[list[Aliases], Indices]:
    """The names of each group of spectra that cannot be told apart, and each spectrum's group."""
    shared: Aliases = {FILE: [], START: [], REPEAT: []}
    for path in (*recording.parts, *filter(None, [recording.path])):
        for file in dict.fromkeys((path.absolute(), without_band(path.absolute()))):
            tails = ["/".join(file.parts[-depth:]) for depth in (4, 3, 2, 1)]
            shared[FILE] += [*tails, *(tail.removesuffix(file.suffix) for tail in tails[-2:])]
        shared[START] += _starts(path.stem)
        shared[REPEAT] += REPEATED.findall(path.stem)
        shared |= {k: [up.name] for k, up in zip(FOLDERS, path.absolute().parents, strict=False)}
    given, sample = recording.spectra.spectrum_name, recording.spectra.sample
    blank = np.full(len(recording.spectra), "")
    pairs = np.stack([blank if names is None else names for names in (given, sample)], 1)
    unique, which = np.unique(pairs, axis=0, return_inverse=True)
    subjects = [
        {SPECTRUM: [name], SAMPLE: [own, own.rpartition("/")[2]], **shared}
        | {START: _starts(name) + shared[START]}
        for name, own in unique.tolist()
    ]
    return subjects, which.reshape(-1)


def _starts(name: str) -> list[str]:
    """The beginnings of a name that end at a separator, longest first."""
    return [name[: found.start()] for found in re.finditer(r"[-_ (.]", name)][::-1]


def _facts(table: LabelTable, rows: tuple[int, ...]) -> _Facts:
    texts, conflicts = [], []
    for column in (table.label, table.sample, table.site):
        values = set(column.take(list(rows)).texts()) - {""} if column else set()
        texts.append(min(values) if len(values) == 1 else "")
        if column and column is table.label and len(values) > 1:
            conflicts.append(column.heading)
    analyses = table.analyses.composition[list(rows)]
    low, high = np.fmin.reduce(analyses), np.fmax.reduce(analyses)
    differ = high > low * (1 + 1e-9)
    conflicts += [oxide for oxide, bad in zip(table.analyses.oxides, differ, strict=True) if bad]
    return _Facts(texts[0], texts[1], texts[2], np.where(differ, np.nan, low), tuple(conflicts))


def _with_facts(recording: Recording, table: LabelTable, which: Indices, found: Found) -> Recording:
    spectra, analytes = recording.spectra, table.analyses.oxides
    blank = np.full(len(spectra), "")
    label = (blank if spectra.label is None else spectra.label).astype(object)
    sample = (blank if spectra.sample is None else spectra.sample).astype(object)
    site = (blank if spectra.site is None else spectra.site).astype(object)
    oxides = all_analytes([analytes, spectra.oxides])
    composition = spectra.contents(oxides)
    order = np.argsort(which)
    for rows in np.split(order, np.flatnonzero(np.diff(which[order])) + 1):
        if not (pair := found[which[rows[0]]]):
            continue
        match, facts = pair
        label[rows] = facts.label
        if facts.sample or _names_sample(match, table, recording):
            sample[rows] = facts.sample or match.name
        if facts.site:
            site[rows] = facts.site
        composition[rows, : len(analytes)] = facts.composition
    fields: dict[str, Any] = {"sample": sample} if any(sample) else {}
    fields |= {"site": site} if any(site) else {}
    fields |= {"label": label} if table.label else {}
    fields |= {"composition": composition, "oxides": oxides} if oxides else {}
    return replace(recording.changed(**fields), unlisted=np.array([not found[k] for k in which]))


def _names_sample(match: Match, table: LabelTable, recording: Recording) -> bool:
    """Whether the name that matched is the best there is for the physical sample."""
    if match.kind == SAMPLE or (table.label and table.label.heading == match.column.heading != ""):
        return False
    if match.kind != FILE:
        return True
    spectra = recording.spectra
    ungrouped = spectra.shot is None and len(spectra) > 1
    is_file = re.search("file|path", match.column.heading, re.IGNORECASE)
    return spectra.sample is None and (ungrouped or not is_file)


def _called(subject: Aliases, kind: str = FILE) -> str:
    names = subject.get(kind, [])[-1:] + subject.get(SAMPLE, []) + subject.get(FILE, [])[-1:]
    return next(filter(None, names), "unnamed spectra")


def _report(table: LabelTable, subjects: list[Aliases], found: Found, used: set[int]) -> Spare:
    """Log what was joined, and return the line and name of each row that has no spectra."""
    made, notices = dict(filter(None, found)), [*table.analyses.notices]
    (kind, key), _ = Counter((f[0].kind, f[0].column) for f in found if f).most_common(1)[0]
    label, names = (repr(c.heading) if c and c.heading else "a column" for c in (table.label, key))
    said = (f"labels from {label}" * bool(table.label), with_units(table.analyses.oxides))
    taken = "; ".join(filter(None, (*said, "sites" * bool(table.site)))) or "samples"
    log.info("%s: %s; %s is matched with the %s", table.path, taken, names, kind)
    called = FILE if kind in (START, REPEAT) else kind
    if lost := [_called(s, called) for s, pair in zip(subjects, found, strict=True) if not pair]:
        notices.append(f"has no row for {listed([*dict.fromkeys(lost)], 20)}")
    notices += [f"in a row with no spectra, {f}" for f in table.analyses.faults.values()][:8]
    unused = [(key.lines[r], cell) for r, cell in enumerate(key.cells) if cell and r not in used]
    if unused:
        notices.append(f"no spectra for {listed([*dict.fromkeys(n for _, n in unused)], 20)}")
    for match in (match for match in made if made[match].conflicts):
        lines, headings = [match.column.lines[row] for row in match.rows], made[match].conflicts
        notices.append(
            f"lines {listed(lines)} are all for {match.name} but disagree on {listed(headings)}, "
            "which are left unknown"
        )
    for notice in notices:
        log.warning("%s: %s", table.path, notice)
    return unused
