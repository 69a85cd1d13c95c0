"""A spreadsheet of labels and compositions."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from libsadapt.arrays import Names
from libsadapt.errors import InputError
from libsadapt.reading.labels.analytes import Analyses, read_analyses
from libsadapt.reading.labels.cells import is_content
from libsadapt.reading.labels.columns import (
    LABEL,
    NAMES,
    Column,
    label_column,
    named,
    sample_column,
    site_column,
)
from libsadapt.reading.labels.layouts import HEADER_WITHIN, Layouts
from libsadapt.reading.labels.long_form import UNREAD, long_form
from libsadapt.reading.notation import NUMBER_LIKE
from libsadapt.reading.options import ReadOptions
from libsadapt.reading.recording import listed
from libsadapt.reading.text import Cells

TEST_LABELS = "test_labels.csv"
# Each table of answers that we write has one of these pairs of headings.
OUR_HEADINGS = ({"status", "generation"}, {"novelty", "novel"}, {"good_shots", "model"})

# Which of these cells are the names of spectra.
RowsFound = Callable[[list[str]], set[int]]


@dataclass(frozen=True, eq=False)
class LabelTable:
    """What a table says on each row, and the columns that may name the row's spectra."""

    path: Path
    keys: list[Column]
    label: Column | None
    sample: Column | None
    analyses: Analyses
    site: Column | None = None

    @classmethod
    def read(
        cls, path: Path, sheets: dict[str, Cells], options: ReadOptions, rows_found: RowsFound
    ) -> "LabelTable":
        """Read the sheets that are chosen, or else the first that has labels or analytes."""
        layouts = Layouts(path, options, rows_found)
        tables = [name for name in sheets if layouts.is_table(sheets[name])] or [*sheets][:1]
        if pair := _names_and_labels(sheets[tables[0]], options, rows_found):
            nothing = Analyses((), np.empty((len(pair[0].cells), 0)), {}, [])
            return cls(path, [pair[0]], pair[1].unified(), None, nothing)
        cover = [(0, ", ".join(c)) for n in sheets if n not in tables for _, c in sheets[n]]
        blocks = [
            replace(block, outer=[*block.outer, (0, name), *cover[:HEADER_WITHIN]])
            for name in (tables if options.sheet else tables[:1])
            for block in layouts.blocks(sheets[name], name)
        ]
        for block in () if options.trust_predictions else blocks:
            block.columns[:] = _measured(block.columns, options, path)
        form = long_form(blocks, options, path)
        if tables[1:] and not options.sheet:
            form.notices.append(f"left out the sheets {listed(tables[1:])}; see --sheet")
        label = label_column(form.about, options.label_column, path)
        analyses = read_analyses(form, options, path)
        site = site_column(form.about)
        unread = analyses.faults or form.results
        if not label and not analyses.oxides and (unread or not site):
            headings = listed([c.heading for c in blocks[0].columns if c.heading], 20)
            causes = [*analyses.faults.values()][:1] + analyses.notices
            raise InputError(
                f"{path}: {'; '.join(causes)}"
                if causes and (form.results or UNREAD in "".join(causes))
                else f"{path}: no column is headed label, class or material, or by a formula such "
                f"as SiO2; it has {headings}. Name one with --label-column or --oxides"
            )
        others = [column for column in form.about if any(column.cells)]
        keys = [c for c in others if c is not label or c.is_names] or others
        if options.key_column:
            keys = [named(form.about, options.key_column, path)]
        if analyses.oxides and not options.contents:
            notice = "its contents are not kept by this command; `libsadapt assay` keeps them"
            analyses = Analyses((), analyses.composition[:, :0], {}, [notice])
        sample = sample_column(form.about)
        return cls(path, keys, label and label.unified(), sample, analyses, site)


def read_label_list(path: Path, rows: Cells, count: int, spectra: object) -> Names:
    """One label on each line, for `count` spectra."""
    first, *rest = (cells[0] for _, cells in rows)
    surplus = len(rest) == count and first not in rest and not NUMBER_LIKE.fullmatch(first)
    if surplus or (LABEL.fullmatch(first) and first not in rest):
        del rows[0]
    if len(rows) != count:
        raise InputError(f"{path}: has {len(rows):,} labels, but {spectra} has {count:,} spectra")
    labels = Column("", [cells[0] for _, cells in rows], []).unified().cells
    if all(map(NUMBER_LIKE.fullmatch, labels)) and "," not in "".join(labels):
        labels = [f"{float(label):.15g}" for label in labels]
    return np.array(labels)


def _measured(columns: list[Column], options: ReadOptions, path: Path) -> list[Column]:
    """In a table of our own answers, only the columns that the user added and names."""
    headings = {column.heading for column in columns}
    guessed = {h for h in headings if f"{h}_low" in headings or re.fullmatch(r"label\d?", h)}
    answers = "confidence" in headings or any(heading.endswith("_low") for heading in headings)
    if not answers or not any(pair <= headings for pair in OUR_HEADINGS):
        return columns
    chosen = {name.casefold() for name in (options.label_column, *options.oxides) if name}
    if not chosen or chosen & set(map(str.casefold, guessed)):
        raise InputError(
            f"{path}: is a table of a model's own answers, not of known labels. Name a column "
            "that you added with --label-column or --oxides, or pass --trust-predictions"
        )
    return [
        Column("", [""] * len(c.cells), c.lines) if c.heading in guessed else c for c in columns
    ]


def _names_and_labels(
    rows: Cells, options: ReadOptions, rows_found: RowsFound
) -> tuple[Column, Column] | None:
    """The two columns of a table that has no headings."""
    filled = [(line, cells) for line, cells in rows if len(cells) > 1]
    chosen = options.key_column or options.label_column or options.oxides
    if chosen or {len(cells) for _, cells in filled} != {2}:
        return None
    lines = [line for line, _ in filled]
    names, labels = (Column("", [cells[k] for _, cells in filled], lines) for k in (0, 1))
    first, *rest = labels.cells
    if NAMES.fullmatch(names.cells[0]) or all(map(is_content, rest or [first])):
        return None
    # A heading names no spectrum, and does not come again below.
    found = rows_found(names.cells)
    return (names, labels) if 0 in found or (found and first in rest) else None
