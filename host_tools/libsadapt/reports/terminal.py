"""A page's text and tables, for a terminal."""

from collections.abc import Iterable
from dataclasses import replace

import rich.console
import rich.table
import rich.text

from libsadapt.reports.page import Block, Page, Table, Text

MOST_ROWS = 30


def print_page(page: Page) -> None:
    """Print all but the plots. Long tables are cut short."""
    console = _console()
    console.print(_plain(page.title + (" (simulated)" if page.simulated else "")), style="bold")
    console.print(_plain(page.subtitle))
    for section in page.sections:
        print_blocks(section.blocks, section.title)


def print_blocks(blocks: Iterable[Block], title: str = "") -> None:
    """Print the paragraphs and the tables, each table under its own title or else this one."""
    console = _console()
    for block in blocks:
        if isinstance(block, Text):
            console.print()
            console.print(_plain(block.text))
        elif isinstance(block, Table):
            print_table(replace(block, title=block.title or title))


def print_table(table: Table, whole: bool = False) -> None:
    """Print a table after an empty line. It may be cut short, unless `whole` or of analytes."""
    console = _console()
    shown = table.rows if whole or "Analyte" in table.head else table.rows[:MOST_ROWS]
    console.print()
    console.print(_plain(table.title), style="bold")
    console.print(_table(replace(table, rows=shown)))
    if len(table.rows) > len(shown):
        console.print(_plain(f"and {len(table.rows) - MOST_ROWS:,} more rows"))
    if table.caption:
        console.print(_plain(table.caption), style="dim")


def _console() -> rich.console.Console:
    console = rich.console.Console()
    if not console.is_terminal:
        # Whoever pipes the output wants each row whole on one line.
        console.width = 10_000
    return console


def _table(block: Table) -> rich.table.Table:
    table = rich.table.Table(box=None, show_header=bool(block.head), header_style="dim")
    for column, name in enumerate(block.head or ("", "")):
        side: rich.console.JustifyMethod = "right" if block.numeric(column) else "left"
        table.add_column(_plain(name), justify=side, overflow="fold")
    for row in block.rows:
        table.add_row(*map(_plain, row))
    return table


def _plain(value: object) -> rich.text.Text:
    """Text that is neither markup to Rich nor a command to the terminal."""
    letters = (letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(value))
    return rich.text.Text("".join(letters))
