"""`libsadapt train`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from libsadapt.bundle import Bundle
from libsadapt.cli.app import app
from libsadapt.cli.parameters import ChosenLines, Inputs, Seed, parsed_lines
from libsadapt.cli.preparation_options import with_preparation
from libsadapt.cli.reading_options import with_reading
from libsadapt.reading import ReadOptions
from libsadapt.spectra import Preparation
from libsadapt.spectra.analytes import with_units


@app.command()
@with_reading
@with_preparation
def train(
    inputs: Inputs,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model's folder.")],
    reading: ReadOptions,
    preparation: Preparation,
    preset: Annotated[
        Literal["field", "paper"], typer.Option(help="What measures best, or the papers' recipes.")
    ] = "field",
    seed: Seed = 0,
    lltm_fraction: Annotated[
        float, typer.Option(help="The class-balanced share of the rows that LLTM keeps.")
    ] = 1.0,
    level: Annotated[float, typer.Option(help="How often an interval should hold.")] = 0.95,
    replicas: Annotated[int, typer.Option(help="Bootstrap replicas for the oxides.")] = 100,
    false_alarm: Annotated[
        float, typer.Option(help="How often a known material may be flagged as novel.")
    ] = 0.05,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a model that is already there.")
    ] = False,
    lines: ChosenLines = None,
) -> None:
    """Fit a classifier if there are labels, and a composition model if there are compositions."""
    from libsadapt.jobs.train import train
    from libsadapt.reports.calibration_curves import limits_table, merits_in
    from libsadapt.reports.terminal import print_table

    bundle = train(
        *inputs,
        out=out,
        preset=preset,
        seed=seed,
        preparation=preparation,
        reading=reading,
        lltm_fraction=lltm_fraction,
        level=level,
        replicas=replicas,
        false_alarm=false_alarm,
        overwrite=overwrite,
        lines=parsed_lines(lines),
    )
    if bundle.classes:
        typer.echo(f"{len(bundle.classes)} classes: {_classifier_score(bundle)}")
    if answered := bundle.manifest["model_labelled"]:
        typer.echo(f"  also learnt from {answered:,} model-labelled shots, and scored on none")
    if bundle.oxides:
        typer.echo(f"Contents of {with_units(bundle.oxides)}")
        print_table(limits_table(merits_in(bundle)))
        for name, analytes in _uncertified(bundle).items():
            typer.echo(f"{name}: no sample has a known {analytes}, so that is marked unreliable")
    typer.echo(f"Model: {out}")


def _uncertified(bundle: Bundle) -> dict[str, str]:
    """Each class that lacks any contents, with the analytes in words."""
    lacking = list(
        zip(bundle.oxides, bundle.manifest["composition"].get("uncertified", ()), strict=False)
    )
    by_class = {
        name: [analyte for analyte, classes in lacking if number in classes]
        for number, name in enumerate(bundle.classes)
    }
    return {
        name: "content" if len(analytes) == len(bundle.oxides) else " or ".join(analytes)
        for name, analytes in by_class.items()
        if analytes
    }


def _classifier_score(bundle: Bundle) -> str:
    from libsadapt.training.classifier.validation import FEWEST_SCORED_SAMPLES

    scores, named = bundle.manifest["classifier"]["validation"], bundle.manifest["samples_known"]
    counted = "samples" if named else "spots"
    if scores["accuracy"] is None:
        return (
            f"too few samples to give an accuracy\n  it takes {FEWEST_SCORED_SAMPLES} {counted} "
            f"that training can leave out, and it could spare {scores['samples']}"
        )
    kind = "simulated " if bundle.manifest["simulated"] else ""
    held_out = "samples" if named else "spectra (no samples named)"
    method = f", left out in {scores['folds']} folds" if scores["folds"] > 1 else ""
    text = (
        f"{scores['accuracy']:.1%} right on held-out {kind}{held_out}\n"
        f"  95% interval {scores['low']:.0%} to {scores['high']:.0%}, from {scores['spectra']:,} "
        f"spectra of {scores['samples']:,} {counted}{method}"
    )
    rows = zip(scores["recall"], bundle.classes, scores["confusion"], strict=True)
    scored = sorted((share, name, sum(row)) for share, name, row in rows if share is not None)
    weakest = [f"{name} {round(share * n)} of {n}" for share, name, n in scored[:3] if share < 1]
    if weakest:
        text += f"\n  weakest, in spectra named rightly: {', '.join(weakest)}"
    if len(scored) < len(bundle.classes):
        text += (
            f"\n  classes with too few samples to be scored: {len(bundle.classes) - len(scored)}"
        )
    return text
