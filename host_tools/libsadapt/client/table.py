"""Answers as a table that scripts and spreadsheets both read rightly."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import msgspec
import numpy as np

from libsadapt.arrays import Array, Floats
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
DECADES = np.array([float(f"1e{power}") for power in range(-4, 6)])
# What makes a whole number of six figures: below the first of those, and from each of them on.
SCALES = np.array([1, *(10**power for power in range(9, -1, -1))], np.float64)
FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
NUMBER = re.compile(r"-?\d+(\.\d+)?")


def as_text(cell: str) -> str:
    """A user's text, marked so that a spreadsheet will not run it as a formula."""
    return f"'{cell}" if FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell


def write_rows(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """Write cells as they are. A user's text must have been through `as_text`."""
    with path.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        csv.writer(file).writerows(rows)


def cells(values: Array, escaped: Callable[[str], str] = str) -> list[str]:
    """A column as text. What a row lacks is empty."""
    if values.dtype.kind == "U":
        texts = values.tolist()
        # A column has few different texts.
        safe = {t: escaped(as_text(t.encode(errors="backslashreplace").decode())) for t in {*texts}}
        return [safe[text] for text in texts]
    if values.dtype.kind == "f":
        return _six_figures(values) if values.dtype.itemsize < 8 else _printed(values, "%.12g,")
    return list(map(str, values.tolist()))


def _printed(values: Array, style: str) -> list[str]:
    return (style * len(values) % tuple(values.tolist())).replace("nan", "").split(",")[:-1]


def _six_figures(values: Floats) -> list[str]:
    """As `%.6g` prints them. A JSON encoder is three times faster, for those with no exponent."""
    exact = values.astype(np.float64)
    decade = np.searchsorted(DECADES, np.abs(exact), "right")
    # The product of a float32 and such a power of ten is exact, and so is rounded as in print.
    scale = SCALES[decade]
    numbers = (np.rint(exact * scale) / scale).tolist()
    text = msgspec.json.encode(numbers)[1:-1].decode() + ","
    texts = text.replace(".0,", ",").replace("null", "").split(",")[: len(values)]
    others = np.flatnonzero((np.abs(exact) >= DECADES[-1]) | ((decade == 0) & (exact != 0)))
    for place, other in zip(others.tolist(), _printed(exact[others], "%.6g,"), strict=True):
        texts[place] = other
    return texts


@lru_cache(maxsize=1024)
def _quoted(cell: str) -> str:
    """As a CSV file has it among other cells."""
    csv.writer(line := io.StringIO()).writerow([cell, ""])
    return line.getvalue().removesuffix(",\r\n")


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
    with path.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        for place, answers in enumerate(runs):
            columns = _columns(answers, spreads)
            if place == 0:
                csv.writer(file).writerow(map(as_text, columns))
            for start in range(0, len(answers), BLOCK_ROWS):
                # The CSV writer would look through every number for something to quote.
                block = (
                    cells(one[start : start + BLOCK_ROWS], _quoted) for one in columns.values()
                )
                file.write("\r\n".join(map(",".join, zip(*block, strict=True))) + "\r\n")
