"""`libsadapt evaluate`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from libsadapt.cli.app import app
from libsadapt.cli.parameters import ChosenLines, Inputs, Seed, parsed_lines
from libsadapt.cli.preparation_options import with_preparation
from libsadapt.cli.reading_options import with_reading
from libsadapt.reading import ReadOptions
from libsadapt.spectra import Preparation


@app.command()
@with_reading
@with_preparation
def evaluate(
    inputs: Inputs,
    reading: ReadOptions,
    preparation: Preparation,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder for the report and the scores.")
    ] = None,
    models: Annotated[
        list[Path] | None,
        typer.Option(
            "--model", metavar="MODEL", help="Score this model as it is. Repeat it to compare."
        ),
    ] = None,
    test: Annotated[
        list[Path] | None,
        typer.Option(metavar="INPUT", help="Score on these, not by folds. May be repeated."),
    ] = None,
    folds: Annotated[int, typer.Option(help="Parts that the samples are dealt into.")] = 5,
    group_by: Annotated[
        Literal["sample", "site", "label"], typer.Option(help="What a fold leaves out whole.")
    ] = "sample",
    repeats: Annotated[int, typer.Option(help="Random assignments to average over.")] = 1,
    preset: Annotated[
        Literal["field", "paper"], typer.Option(help="What measures best, or the paper's recipe.")
    ] = "field",
    seed: Seed = 0,
    level: Annotated[float, typer.Option(help="How often an interval should hold.")] = 0.95,
    replicas: Annotated[int, typer.Option(help="Bootstrap replicas.")] = 100,
    lines: ChosenLines = None,
    classes: Annotated[
        bool, typer.Option(help="Score the labels too. Contents alone are quicker.")
    ] = True,
) -> None:
    """Score labels and contents on unseen samples, beside linear baselines or another model."""
    from libsadapt.jobs.evaluate import evaluate
    from libsadapt.reports.evaluation.report import digest
    from libsadapt.reports.terminal import print_blocks

    evaluation = evaluate(
        *inputs,
        out=out,
        models=models or (),
        test=test or (),
        folds=folds,
        group_by=group_by,
        repeats=repeats,
        preset=preset,
        seed=seed,
        preparation=preparation,
        reading=reading,
        level=level,
        replicas=replicas,
        lines=parsed_lines(lines),
        classes=classes,
    )
    typer.echo(evaluation.design)
    print_blocks(digest(evaluation))
    if out is not None:
        typer.echo(f"\nReport: {out / 'report.html'}")
