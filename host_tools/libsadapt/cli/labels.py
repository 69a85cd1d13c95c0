"""Teaching a deployment, and taking it back."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from libsadapt.cli.deployment import command, opened, printable
from libsadapt.cli.parameters import DeviceName
from libsadapt.cli.reading_options import with_reading
from libsadapt.reading import ReadOptions

if TYPE_CHECKING:
    from libsadapt.deployment import Label


@command
@with_reading
def label(
    material: Annotated[str, typer.Argument(metavar="LABEL", help="One of the model's classes.")],
    reading: ReadOptions,
    inputs: Annotated[
        list[Path] | None, typer.Argument(metavar="[INPUT...]", help="Files or folders of spectra.")
    ] = None,
    answers: Annotated[
        str | None,
        typer.Option(metavar="120-127", help="In place of files: answers, by their `sequence`."),
    ] = None,
    new: Annotated[
        bool, typer.Option("--new", help="Add LABEL as a class, from about 20 shots of any spots.")
    ] = False,
    device: DeviceName = "local",
) -> None:
    """Tell a deployment what some shots really are. It replaces an older label of them."""
    with opened(device) as deployment:
        used = deployment.label(material, *inputs or (), answers=answers, new=new, reading=reading)
        given = f" This is label {deployment.labels()[-1].id}." if used else ""
    typer.echo(f"{used:,} spectra are good enough to use at the next adaptation.{given}")


@command
def labels(
    device: DeviceName = "local",
    as_json: Annotated[bool, typer.Option("--json", help="For scripts.")] = False,
) -> None:
    """List the labels that are in force."""
    with opened(device) as deployment:
        found = deployment.labels()
    if as_json:
        typer.echo(json.dumps(list(map(asdict, found)), indent=1))
    else:
        typer.echo("\n".join(map(_described, found)) or "No label is in force.")


@command
def unlabel(
    ids: Annotated[list[int], typer.Argument(metavar="ID...", help="As `labels` lists them.")],
    device: DeviceName = "local",
) -> None:
    """Take labels back, and unlearn them now. Answers that rested on them are given again."""
    with opened(device) as deployment:
        generation = deployment.unlabel(*ids)
    typer.echo(f"Taken back. Generation {generation} answers now.")


@command
def rollback(
    generation: Annotated[int, typer.Argument(min=0, help="0 is the model as it was trained.")],
    device: DeviceName = "local",
) -> None:
    """Go back to a kept generation, without the labels that came after it. `status` lists them."""
    with opened(device) as deployment:
        done = deployment.roll_back(generation)
    typer.echo(f"Generation {done.generation} answers now.")
    if done.generation != generation:
        typer.echo(f"It is generation {generation}, without what was taken back since.")
    for gone in done.labels:
        typer.echo(f"Taken back: {_described(gone)}")
    for name in done.classes:
        typer.echo(f"Taken back: the added class {printable(name)}")
    for entry in done.standardizations:
        typer.echo(f"Taken back: standardization {entry}")
    for entry in done.assays:
        typer.echo(f"Taken back: the assays of entry {entry}")
    for back in done.restored:
        typer.echo(f"In force again: {_described(back)}")


def _described(label: "Label") -> str:
    shots = f"answers {label.answers}" if label.answers else label.source
    parts = [f"{label.shots:,} shots", shots, "" if label.learnt else "not learnt yet"]
    return printable(f"{label.id}  {label.time}  {label.label}: {', '.join(filter(None, parts))}")
