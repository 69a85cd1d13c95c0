"""Standards on a deployment, and the reasons for its answers."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from libsadapt.cli.deployment import command, opened, printable
from libsadapt.cli.parameters import DeviceName, Inputs
from libsadapt.cli.reading_options import with_reading
from libsadapt.errors import InputError
from libsadapt.reading import ReadOptions

CHECK_FAILED = 3
AsJson = Annotated[bool, typer.Option("--json", help="For scripts.")]
Standard = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The one standard that all the shots are of.",
        show_default="each shot's sample, or else its file, folder or label",
    ),
]


@command
@with_reading
def check(
    inputs: Inputs,
    reading: ReadOptions,
    standard: Standard = None,
    tolerance: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[ANALYTE=]SIZE",
            help="Such as 5% of each certified content, or SiO2=1.5 in its unit. May be repeated.",
            show_default="a known standard's own repeatability, or else the model's error",
        ),
    ] = None,
    device: DeviceName = "local",
    as_json: AsJson = False,
) -> None:
    """Check that standards still read as they should. Exits with 3 if they fail."""
    from libsadapt.reports.control_chart import standard_table, verdict
    from libsadapt.reports.terminal import print_table

    sizes = {name.strip(): size for name, _, size in (t.rpartition("=") for t in tolerance or ())}
    with opened(device) as deployment:
        entry = deployment.check(*inputs, standard=standard, tolerance=sizes, reading=reading)
    if as_json:
        typer.echo(json.dumps(entry, indent=1))
    else:
        for each in entry["standards"]:
            print_table(standard_table(each))
        typer.echo("\n" + printable(f"The check {verdict(entry)}. {entry['advice']}"))
    if not entry["passed"]:
        raise typer.Exit(CHECK_FAILED)


@command
def checks(
    device: DeviceName = "local",
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="A page with their control chart.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the checks and standardizations so far."""
    from libsadapt.reports.control_chart import checks_page
    from libsadapt.reports.page import check_page_name, write_page

    if out is not None:
        check_page_name(out)
    with opened(device) as deployment:
        entries = deployment.checks()
    if out is not None:
        if not any(entry["kind"] == "check" for entry in entries):
            raise InputError(f"{device}: has no check to draw yet")
        write_page(checks_page(entries, device), out)
    text = _checks_as_text(entries) or "There has been no check."
    typer.echo(json.dumps(entries, indent=1) if as_json else text)


def _checks_as_text(entries: list[dict[str, Any]]) -> str:
    """A line for each check and standardization."""
    from libsadapt.reports.control_chart import verdict

    lines = [
        f"{e['id']}  {e['time']}  {e['kind']} {verdict(e) if e['kind'] == 'check' else e['reason']}"
        for e in entries
    ]
    return "\n".join(map(printable, lines))


@command
@with_reading
def standardize(
    reading: ReadOptions,
    inputs: Annotated[
        list[Path] | None, typer.Argument(metavar="[INPUT...]", help="Files or folders of spectra.")
    ] = None,
    standard: Standard = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take the newest back.")] = False,
    device: DeviceName = "local",
    as_json: AsJson = False,
) -> None:
    """Correct a deployment by the shots of one to five standards."""
    if bool(inputs) == undo:
        raise InputError("give either the shots of standards, or --undo")
    with opened(device) as deployment:
        if inputs:
            entry = deployment.standardize(*inputs, standard=standard, reading=reading)
        else:
            entry = deployment.undo_standardization()
    reason = entry["reason"][0].upper() + entry["reason"][1:]
    found = f" ({entry['instrument']})" if entry.get("instrument") else ""
    answers = f"Generation {entry['generation']} answers."
    sentences = f"{reason}{found}.", entry.get("quality"), answers, entry.get("advice")
    text = " ".join(filter(None, sentences))
    typer.echo(json.dumps(entry, indent=1) if as_json else printable(text))


@command
def explain(
    answer: Annotated[int, typer.Argument(min=1, help="By its `sequence`.")],
    device: DeviceName = "local",
    as_json: AsJson = False,
) -> None:
    """Name the lines that speak for an answer, and the peaks that make it novel."""
    with opened(device) as deployment:
        reasons = deployment.explain(answer)
    text = reasons["text"] or "That answer names no class, and is not novel."
    typer.echo(json.dumps(reasons, indent=1) if as_json else printable(text))
