"""A page: sections of figures, tables and plots, in one HTML file that needs no network."""

import base64
import hashlib
import math
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from importlib.resources.abc import Traversable
from pathlib import Path

import jinja2

from libsadapt.arrays import Indices
from libsadapt.errors import InputError
from libsadapt.reports.plots import Plot
from libsadapt.staging import staged_file

ASSETS = Path(__file__).parent / "assets"
PIECE_CHARACTERS = 1 << 16
SCRIPTS = ("plot.js", "spectrum.js", "page.js")
MISSING = "–"
# Of a list that can run to thousands of rows.
MOST_PRINTED = 20
NUMBER = re.compile(r"[\d,.]+(e[+-]\d+)?%?")


@dataclass(frozen=True)
class Tile:
    """A headline figure."""

    name: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Text:
    """A paragraph."""

    text: str


@dataclass(frozen=True)
class SpectrumLink:
    """A table's cell that, when clicked, draws the page's spectrum of this name."""

    text: str
    spectrum: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Table:
    """Rows of text. Columns of numbers are set to the right, and a long table scrolls.

    Args:
        head: the columns' names. With none, each row is a name and its value.
        wide: fill the page's width, not half of it.
        printed: the places of the rows that go on paper. None prints all.
    """

    title: str
    head: Sequence[str]
    rows: Sequence[Sequence[object]]
    caption: str = ""
    wide: bool = True
    printed: Sequence[int] | None = None

    def numeric(self, column: int) -> bool:
        """Whether every cell of a column is a number, with or without a short unit."""
        cells = (str(row[column]).lstrip("+-−").split(" ") for row in self.rows)
        return bool(self.head) and all(
            len(words) <= 3 and (NUMBER.fullmatch(words[0]) or words[0] in ("", MISSING))
            for words in cells
        )


@dataclass(frozen=True, eq=False)
class Matrix:
    """Counts, each shaded by its share of the row. A cell whose two names agree is right."""

    title: str
    rows: Sequence[str]
    columns: Sequence[str]
    counts: Indices
    caption: str = ""

    @property
    def wide(self) -> bool:
        return len(self.columns) > 13


Block = Text | Table | Matrix | Plot


@dataclass(frozen=True)
class Section:
    """Blocks under a heading. One with no blocks is left out."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Page:
    """All text on a page is shown as text, whatever it holds.

    Args:
        simulated: say at the top that the spectra were not measured.
    """

    title: str
    subtitle: str
    sections: Sequence[Section]
    tiles: Sequence[Tile] = ()
    simulated: bool = False


def check_page_name(path: str | os.PathLike[str]) -> None:
    """Refuse a name under which a page might replace data."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: the page's name must end in .html")


@cache
def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["kind"] = lambda block: type(block).__name__
    templates.filters |= {"pieces": _pieces, "sha256": _sha256}
    return templates.get_template("page.html")


def write_page(page: Page, path: str | Path) -> None:
    """Write `page`. The file appears whole or not at all."""
    scripts: list[list[Traversable]] = [[ASSETS / name for name in SCRIPTS]]
    if any(isinstance(block, Plot) for section in page.sections for block in section.blocks):
        scripts.insert(0, [resources.files("plotly") / "package_data" / "plotly.min.js"])
    pieces = _template().generate(
        page=page,
        sections=[section for section in page.sections if section.blocks],
        scripts=scripts,
    )
    # A file's name need not be valid Unicode.
    with (
        staged_file(Path(path)) as staged,
        staged.open("w", encoding="utf-8", errors="replace") as file,
    ):
        file.writelines(pieces)


def _pieces(script: Sequence[Traversable]) -> Iterator[str]:
    """The text of its files. Whole, plotly's would take more memory than a stream does."""
    for source in script:
        with source.open("r", encoding="utf-8") as file:
            while piece := file.read(PIECE_CHARACTERS):
                yield piece


def _sha256(script: Sequence[Traversable]) -> str:
    digest = hashlib.sha256()
    for piece in _pieces(script):
        digest.update(piece.encode())
    return base64.b64encode(digest.digest()).decode()


def percent(share: float | None, decimals: int = 1) -> str:
    """0.934 as `93.4%`, and a dash for no value."""
    return MISSING if share is None or math.isnan(share) else f"{share:.{decimals}%}"


def number(value: float | None, unit: str = "") -> str:
    """Three significant figures, or all the whole ones, and a dash for no value."""
    if value is None or math.isnan(value):
        return MISSING
    digits = f"{value:,.0f}" if 99.95 <= abs(value) < 1e9 else f"{value:#.3g}"
    return f"{digits} {unit}".rstrip()
