"""`libsadapt inspect`."""

from pathlib import Path
from typing import Annotated

import typer

from libsadapt.cli.app import app
from libsadapt.cli.reading_options import with_reading
from libsadapt.reading.options import ReadOptions

DEFAULT_PAGE = Path("libsadapt-inspect.html")


@app.command()
@with_reading
def inspect(
    inputs: Annotated[list[Path], typer.Argument(help="Files or folders of spectra, or a model.")],
    reading: ReadOptions,
    out: Annotated[
        Path | None,
        typer.Option(help=f"The page to write. For spectra, {DEFAULT_PAGE} by default."),
    ] = None,
) -> None:
    """Show what was understood of spectra, with their lines named, or what a model holds."""
    from libsadapt.jobs.inspect import inspect, is_model
    from libsadapt.reports.terminal import print_page

    if out is None and not is_model(inputs[0]):
        out = DEFAULT_PAGE
    print_page(inspect(*inputs, out=out, reading=reading))
    if out is not None:
        print(f"\nPage: {out}")
