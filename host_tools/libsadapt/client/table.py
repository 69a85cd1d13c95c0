"""Answers as a table that scripts and spreadsheets both read rightly."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from libsadapt.arrays import Array
from libsadapt.client.answers import Answers

FIRST_COLUMNS = (
    *("source", "index", "status", "label", "confidence", "novelty", "novel", "generation"),
    "warning",
)
LAST_COLUMNS = (
    *("label2", "confidence2", "label3", "confidence3"),
    *("name", "sample", "site", "fired", "x", "y", "good_shots", "shots"),
)
ANALYTE_ENDS = ("_low", "_high", "_mark", "_sd", "_unit", "_model_sd", "_data_sd")
BLOCK_ROWS = 500
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
NUMBER = re.compile(r"-?\d+(\.\d+)?")


def as_text(cell: str) -> str:
    """A user's text, marked so that a spreadsheet will not run it as a formula."""
    return f"'{cell}" if FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell


def write_rows(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """Write cells as they are. A user's text must have been through `as_text`."""
    with path.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        csv.writer(file).writerows(rows)


def cells(values: Array) -> list[str]:
    """A column as text. What a row lacks is empty."""
    if values.dtype.kind == "U":
        texts = values.tolist()
        # A column has few different texts.
        safe = {t: as_text(t.encode(errors="backslashreplace").decode()) for t in set(texts)}
        return [safe[text] for text in texts]
    if values.dtype.kind == "f":
        digits = "%.6g," if values.dtype.itemsize < 8 else "%.12g,"
        return (digits * len(values) % tuple(values.tolist())).replace("nan", "").split(",")[:-1]
    return [str(value) for value in values.tolist()]


def write_columns(columns: Mapping[str, Array], path: Path) -> None:
    """Write a small table as CSV."""
    rows = zip(*map(cells, columns.values()), strict=True)
    write_rows(path, [list(map(as_text, columns)), *rows])


def _columns(answers: Answers, spreads: bool) -> dict[str, Array]:
    columns: dict[str, Array | None] = {name: getattr(answers, name) for name in FIRST_COLUMNS}
    if answers.novelty is not None and answers.novel is not None:
        unanswered = np.isnan(answers.novelty) & ~answers.novel
        columns["novel"] = np.where(unanswered, np.nan, answers.novel)
    kinds = {"": answers.content, "_low": answers.low, "_high": answers.high, "_mark": answers.mark}
    if spreads:
        kinds |= {"_model_sd": answers.model_spread, "_data_sd": answers.data_spread}
    kinds |= {f"_{name}": values for name, values in answers.more.items() if values.ndim == 2}
    for k, oxide in enumerate(answers.oxides):
        columns |= {
            oxide + end: values[:, k] for end, values in kinds.items() if values is not None
        }
    columns |= {name: getattr(answers, name) for name in LAST_COLUMNS}
    columns |= {name: values for name, values in answers.more.items() if values.ndim == 1}
    columns["reasons"] = answers.reasons
    columns["model"] = np.full(len(answers), answers.model)
    return {name: values for name, values in columns.items() if values is not None}


def write_answers(runs: Iterable[Answers], path: Path, *, spreads: bool = False) -> None:
    """Write a row for each answer. What a row lacks is left empty.

    With `spreads`, each oxide also gets its model and data standard deviations.
    """

    def rows() -> Iterator[Sequence[str]]:
        for place, answers in enumerate(runs):
            columns = _columns(answers, spreads)
            if place == 0:
                yield list(map(as_text, columns))
            for start in range(0, len(answers), BLOCK_ROWS):
                block = (cells(values[start : start + BLOCK_ROWS]) for values in columns.values())
                yield from zip(*block, strict=True)

    write_rows(path, rows())
