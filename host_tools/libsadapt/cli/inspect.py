"""`libsadapt inspect`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from libsadapt.cli.app import app
from libsadapt.cli.preparation_options import with_preparation
from libsadapt.cli.reading_options import with_reading
from libsadapt.reading.options import ReadOptions
from libsadapt.spectra.preparation import Preparation

DEFAULT_PAGE = Path("libsadapt-inspect.html")


@app.command()
@with_reading
@with_preparation
def inspect(
    inputs: Annotated[list[Path], typer.Argument(help="Files or folders of spectra, or a model.")],
    reading: ReadOptions,
    preparation: Preparation,
    out: Annotated[
        Path | None,
        typer.Option(help=f"The page to write. For spectra, {DEFAULT_PAGE} by default."),
    ] = None,
    shot: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE:INDEX", help="A shot to draw, counting from 0."),
    ] = None,
    sample: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A sample to draw first.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the problems and elements, or a model's manifest.")
    ] = False,
) -> None:
    """Show the problems of spectra and name their lines, or show what a model holds."""
    from libsadapt.bundle import Bundle
    from libsadapt.jobs.inspect import inspect, is_model
    from libsadapt.reports.spectra_page import SpectraPage
    from libsadapt.reports.terminal import print_page

    if out is None and not is_model(inputs[0]) and not as_json:
        out = DEFAULT_PAGE
    page = inspect(
        *inputs,
        out=out,
        reading=reading,
        preparation=preparation,
        shots=shot or (),
        samples=sample or (),
    )
    if not as_json:
        print_page(page)
        if out is not None:
            print(f"\nPage: {out}")
    elif isinstance(page, SpectraPage):
        problems = list(map(asdict, page.problems))
        found = {"problems": problems, "elements": page.elements, "samples": page.samples}
        print(json.dumps(found, indent=1))
    else:
        print(json.dumps(Bundle.open(inputs[0]).manifest, indent=1))
