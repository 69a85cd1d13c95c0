"""`libsadapt axis`."""

from pathlib import Path
from typing import Annotated

import typer

import libsadapt
from libsadapt.cli.app import app
from libsadapt.cli.parameters import Inputs
from libsadapt.cli.reading_options import with_reading
from libsadapt.errors import InputError
from libsadapt.reading import ReadOptions


@app.command()
@with_reading
def axis(
    inputs: Inputs,
    out: Annotated[
        Path, typer.Option(metavar="AXIS.txt", help="The file to write, for --wavelengths.")
    ],
    reading: ReadOptions,
    peak: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SEEN=TRUE",
            help="Where a peak lies on your axis, and its wavelength in air in nm. Give two or "
            "three for pixel numbers, or if the axis is off by more than a few nm.",
        ),
    ] = None,
) -> None:
    """Fit the wavelength axis to the lines in the spectra."""
    from libsadapt.reports.axis_fit import print_fit

    print_fit(libsadapt.axis(*inputs, out=out, peaks=_pairs(peak or []), reading=reading))
    typer.echo(f"\nWrote {out}. Give it to any other command as --wavelengths.")


def _pairs(texts: list[str]) -> dict[float, float]:
    pairs: dict[float, float] = {}
    for text in texts:
        try:
            seen, true = map(float, text.replace(",", ".").split("="))
        except ValueError as error:
            raise InputError(f"--peak {text}: give two numbers, as in 401.12=393.37") from error
        if pairs.setdefault(seen, true) < true or pairs[seen] > true:
            raise InputError(f"--peak {text}: that peak is also given as {pairs[seen]:g}")
    return pairs
