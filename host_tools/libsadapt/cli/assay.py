"""`libsadapt assay`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from libsadapt.cli.deployment import command, opened, printable
from libsadapt.cli.parameters import DeviceName
from libsadapt.cli.reading_options import FILES, LABELS
from libsadapt.errors import InputError
from libsadapt.reading import ReadOptions

if TYPE_CHECKING:
    from libsadapt.deployment import Assay


@command
def assay(
    table: Annotated[
        Path | None,
        typer.Argument(metavar="[TABLE]", help="A text file or workbook. Without it, list them."),
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take the newest table back.")] = False,
    key_column: Annotated[str | None, typer.Option(help=LABELS["key_column"])] = None,
    oxides: Annotated[str, typer.Option(help=LABELS["oxides"], show_default=False)] = "",
    composition_unit: Annotated[
        Literal["auto", "percent", "fraction", "ppm"], typer.Option(help=LABELS["composition_unit"])
    ] = "auto",
    decimal: Annotated[
        Literal["auto", "point", "comma"], typer.Option(help=FILES["decimal"])
    ] = "auto",
    sheet: Annotated[str, typer.Option(help=FILES["sheet"], show_default=False)] = "",
    encoding: Annotated[str | None, typer.Option(help=FILES["encoding"])] = None,
    device: DeviceName = "local",
    as_json: Annotated[bool, typer.Option("--json", help="For scripts.")] = False,
) -> None:
    """Keep a laboratory's contents for samples that were shot, and correct later answers."""
    if table and undo:
        raise InputError("give either a table of assays, or --undo")
    reading = ReadOptions(
        key_column=key_column,
        oxides=oxides,  # type: ignore[arg-type]
        composition_unit=composition_unit,
        decimal=decimal,
        sheet=sheet,  # type: ignore[arg-type]
        encoding=encoding,
    )
    with opened(device) as deployment:
        if undo:
            entry = deployment.undo_assay()
            said = f"{entry['reason'].capitalize()}. Generation {entry['generation']} answers."
            typer.echo(json.dumps(entry, indent=1) if as_json else said)
        elif table is None:
            found = deployment.assays()
            if as_json:
                typer.echo(json.dumps(list(map(asdict, found)), indent=1))
            else:
                _show(found)
        elif as_json:
            typer.echo(json.dumps(asdict(deployment.assay(table, reading)), indent=1))
        else:
            done = deployment.assay(table, reading)
            _show(done.assays)
            typer.echo(f"\nAssays kept: {len(done.assays):,}. `pull --spectra` brings them home.")
            for sample, why in done.left_out.items():
                typer.echo(printable(f"{sample} is not used to correct the contents: {why}."))
            typer.echo(printable(f"{done.reason} Generation {done.generation} answers."))


def _show(assays: Sequence["Assay"]) -> None:
    from libsadapt.reports.page import MISSING, Table, number
    from libsadapt.reports.terminal import print_table
    from libsadapt.spectra.analytes import substance_of, unit_of

    if not assays:
        typer.echo("No assay is in force.")
    for each in assays:
        rows = []
        for analyte, content in each.contents.items():
            cells = [MISSING] * 4
            if said := each.answered.get(analyte):
                cells = [number(said.content), MISSING, MISSING, said.mark]
                if said.low is not None and said.high is not None:
                    cells[1] = f"{number(said.low)} to {number(said.high)}"
                    cells[2] = "yes" if said.low <= content <= said.high else "NO"
            rows.append((f"{substance_of(analyte)} ({unit_of(analyte)})", number(content), *cells))
        facts = [f"spots: {each.spots:,}", each.label, each.warning]
        title = f"{each.sample} ({', '.join(filter(None, facts))})"
        head = ("Analyte", "Assay", "Answered", "Interval", "Within", "Mark")
        print_table(Table(title, head, rows))
