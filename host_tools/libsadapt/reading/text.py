"""Text files and workbooks as lines or cells."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from pathlib import Path
from typing import Any

from libsadapt.errors import InputError
from libsadapt.reading.limits import MOST_FILE_BYTES, MOST_TABLE_CELLS, refuse_above
from libsadapt.reading.recording import NotSpectraError, blaming

ENCODINGS = ["utf-8", "windows-1252"]
DELIMITERS = "\t;|,"
WORKBOOKS = (".xlsx", ".xlsm")
MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')

Cells = list[tuple[int, list[str]]]


def read_text(path: Path) -> str:
    """A file's text, in UTF-8, UTF-16 or Windows' western encoding."""
    from bs4 import UnicodeDammit

    with blaming(path, "text"):
        data = path.read_bytes()
    text = UnicodeDammit(data, user_encodings=ENCODINGS).unicode_markup if data else ""
    if text is None or "\0" in text:
        raise InputError(f"{path}: is damaged, or is not text; if it is text, save it as UTF-8")
    return text


def read_tables(path: Path) -> list[Cells]:
    """For each sheet, its filled rows with their line numbers, less empty cells at their ends."""
    if path.suffix.lower() in (".xls", ".ods"):
        raise InputError(f"{path}: save it as .xlsx or .csv")
    sheets = _sheets(path) if path.suffix.lower() in WORKBOOKS else [_delimited(path)]
    if not any(sheets):
        raise NotSpectraError(f"{path}: is empty")
    return list(filter(None, sheets))


def _sheets(path: Path) -> list[Cells]:
    import openpyxl

    with blaming(path, "an .xlsx workbook"), path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        unpacked = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
        refuse_above(MOST_FILE_BYTES, unpacked, "bytes once unpacked", path)
        sheets, count = [], 0
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            # Many programs state a sheet's size wrongly.
            sheet.reset_dimensions()
            rows = []
            for number, row in enumerate(sheet.iter_rows(), 1):
                refuse_above(MOST_TABLE_CELLS, count := count + len(row), "cells", path)
                rows.append((number, [_shown(cell) for cell in row]))
            if sheet.sheet_state == "visible":
                _fill_merged(sheet, rows)
                sheets.append(_filled(rows))
    return sheets


def _fill_merged(sheet: Any, rows: Cells) -> None:
    """A cell that is merged down several rows speaks for each, as one rock type for its samples."""
    from openpyxl.utils import range_boundaries

    # A sheet that is read as a stream does not list its merged cells.
    with sheet._get_source() as source:
        spans = MERGED.findall(source.read())
    for span in spans:
        column, top, _, bottom = range_boundaries(span.decode())
        first, *others = [cells for _, cells in rows[top - 1 : bottom]] or [[]]
        for cells in others if len(first) >= column else ():
            if any(cells):
                cells += [""] * (column - len(cells))
                cells[column - 1] = first[column - 1]


def _shown(cell: Any) -> str:
    if (
        isinstance(cell.value, int | float)
        and "%" in cell.number_format.split('"')[0].split("\\")[0]
    ):
        return f"{cell.value * 100:.12g}%"
    return "" if cell.value is None else str(cell.value)


def _delimited(path: Path) -> Cells:
    text = read_text(path)

    def split(delimiter: str) -> Cells:
        reader = csv.reader(io.StringIO(text, None), delimiter=delimiter, skipinitialspace=True)
        return [(reader.line_num, row) for row in reader]

    def even_rows(rows: Cells) -> int:
        widths = Counter(len(row) for _, row in rows if len(row) > 1)
        return max(widths.values(), default=0)

    with blaming(path, "a table"):
        return _filled(max(map(split, DELIMITERS), key=even_rows))


def _filled(rows: Cells) -> Cells:
    filled = []
    for number, row in rows:
        cells = [" ".join(cell.split()) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            filled.append((number, cells))
    return filled
