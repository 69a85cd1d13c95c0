"""`libsadapt stream`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from libsadapt.cli.app import app
from libsadapt.cli.parameters import (
    Certificates,
    DeviceName,
    Inputs,
    Model,
    PerSpot,
    Seed,
    StandardInputs,
)
from libsadapt.cli.reading_options import with_reading
from libsadapt.reading import ReadOptions


@app.command()
@with_reading
def stream(
    model: Model,
    inputs: Inputs,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For predictions, summary and report.")],
    reading: ReadOptions,
    adapt: Annotated[
        Literal["guarded", "dann", "none"], typer.Option(help="How the model adapts.")
    ] = "guarded",
    chunk: Annotated[int, typer.Option(min=1, help="Spectra between two adaptations.")] = 2500,
    ustm: Annotated[
        int | None,
        typer.Option(
            min=1, help="Spectra that USTM holds.", show_default="100 for dann, 1,024 for guarded"
        ),
    ] = None,
    device: DeviceName = "local",
    seed: Seed = 0,
    per_spot: PerSpot = None,
    standards: StandardInputs = None,
    certificates: Certificates = None,
) -> None:
    """Evaluate adaptation: answer a chunk, retrain, and compare with the frozen model."""
    from libsadapt.jobs.stream import stream

    summary = stream(
        model,
        *inputs,
        out=out,
        adapt=adapt,
        chunk=chunk,
        ustm=ustm,
        device=device,
        seed=seed,
        per_spot=per_spot,
        standards=standards or (),
        certificates=certificates,
        reading=reading,
    ).summary
    kind = "simulated spectra" if summary.simulated else "spectra"
    typer.echo(
        f"{summary.spectra:,} {kind} on {summary.device}, to generation {summary.generation}"
    )
    if summary.decisions and summary.decisions[-1].drift:
        typer.echo(f"Drift: {summary.decisions[-1].drift}")
    if summary.accuracy is not None and summary.frozen_accuracy is not None:
        typer.echo(f"Frozen accuracy:  {summary.frozen_accuracy:.1%}")
        typer.echo(f"Adapted accuracy: {summary.accuracy:.1%} ({summary.adapt})")
    if summary.good_accuracy is not None and summary.good_accuracy != summary.accuracy:
        good = f"{summary.frozen_good_accuracy:.1%} frozen, {summary.good_accuracy:.1%} adapted"
        typer.echo(f"Without the bad shots: {good}")
    typer.echo(f"Report: {out / 'report.html'}")
