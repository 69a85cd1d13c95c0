"""`libsadapt sample`."""

from pathlib import Path
from typing import Annotated

import typer

from libsadapt.cli.app import app
from libsadapt.cli.parameters import Model, Seed


@app.command()
def sample(
    model: Model,
    out: Annotated[Path, typer.Option(metavar="FILE.npz", help="The file to write.")],
    count: Annotated[int, typer.Option("--spectra", "-n", help="How many to draw.")] = 100,
    seed: Seed = 0,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an .npz even if it is not simulated.")
    ] = False,
) -> None:
    """Draw new spectra from the model's density."""
    from libsadapt.jobs.sample import sample

    spectra = sample(model, count, out=out, seed=seed, overwrite=overwrite)
    typer.echo(f"{out}: {len(spectra):,} generated spectra of {len(spectra.wavelength):,} channels")
