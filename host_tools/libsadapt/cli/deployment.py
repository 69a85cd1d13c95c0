"""`deploy`, and the commands that look after a deployment."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from libsadapt.cli.app import app
from libsadapt.cli.parameters import DeviceName, Inputs, Model
from libsadapt.cli.reading_options import with_reading
from libsadapt.reading import ReadOptions

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from libsadapt.deployment import Decision, Deployment, DeploymentStatus, Takeover

command = app.command(rich_help_panel="Deployment")
SHOWN_DECISIONS = 5


def opened(device: str) -> "AbstractContextManager[Deployment]":
    """The device's deployment. It is imported only now, so that `--help` stays quick."""
    from libsadapt.deployment import open_deployment

    return open_deployment(device)


@command
def deploy(
    model: Model,
    device: DeviceName = "local",
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="In place of a device: a folder for ARM64 Linux."),
    ] = None,
    adapt: Annotated[
        Literal["guarded", "dann", "none"] | None,
        typer.Option(help="How it learns.", show_default="guarded"),
    ] = None,
    ustm: Annotated[
        int | None, typer.Option(help="Spectra in USTM; 0 is the method's.", show_default="0")
    ] = None,
    idle: Annotated[
        float | None,
        typer.Option(
            help="Seconds with no spectrum before it retrains, or inf.", show_default="300"
        ),
    ] = None,
    log_megabytes: Annotated[
        float | None, typer.Option(help="The answer log's bound.", show_default="256")
    ] = None,
    kept_megabytes: Annotated[
        float | None,
        typer.Option(
            help="Drop the oldest spectra beyond this, pulled or not.", show_default="inf"
        ),
    ] = None,
    reserve_megabytes: Annotated[
        float | None,
        typer.Option(help="Leave this much of the disk free.", show_default="5%, up to 500"),
    ] = None,
) -> None:
    """Put a model and the runtime on a device. Settings that are not given stay as they were."""
    from libsadapt.deployment import deploy

    options = {"adapt": adapt, "ustm": ustm, "idle": idle, "log_megabytes": log_megabytes}
    options |= {"kept_megabytes": kept_megabytes, "reserve_megabytes": reserve_megabytes}
    changes: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if ustm == 0:
        changes["ustm"] = None
    done = deploy(model, device, out=out, **changes)
    typer.echo(
        f"Model {done.model} is in {done.folder} "
        f"({done.sent.files} files copied, {done.sent.bytes / 1e6:.1f} MB)."
    )
    for line in _taken_over(done.takeover) if done.takeover else ():
        typer.echo(printable(line))
    if out is not None:
        typer.echo("Copy that folder to the device, and there run: sh FOLDER/run start")
    elif done.restarted:
        typer.echo("The runtime was restarted with it.")
    else:
        typer.echo(f"Start it with: libsadapt start --device {device}")


@command
def start(device: DeviceName = "local") -> None:
    """Start the deployed runtime. It carries on when this computer is disconnected."""
    with opened(device) as deployment:
        started = "Started" if deployment.start() else "It was running already"
        typer.echo(f"{started}. Its inbox is {deployment.folder}/inbox")


@command
def stop(device: DeviceName = "local") -> None:
    """Stop the deployed runtime. Its answers and generations stay."""
    with opened(device) as deployment:
        typer.echo("Stopped." if deployment.stop() else "It was not running.")


@command
def status(
    device: DeviceName = "local",
    as_json: Annotated[bool, typer.Option("--json", help="All of it, for scripts.")] = False,
) -> None:
    """Show a deployment's generation, drift, decisions and backlog."""
    with opened(device) as deployment:
        found = deployment.status()
    if as_json:
        typer.echo(json.dumps(asdict(found), indent=1))
        return
    for name, value in _described(found):
        typer.echo(f"{name:12}{printable(value)}")


@command
@with_reading
def submit(
    inputs: Inputs,
    reading: ReadOptions,
    device: DeviceName = "local",
    wait: Annotated[bool, typer.Option("--wait", help="Until all are answered.")] = False,
) -> None:
    """Put spectra in a deployment's inbox, as an instrument would."""
    with opened(device) as deployment:
        typer.echo(f"{deployment.submit(*inputs, reading=reading):,} spectra submitted.")
        if wait:
            typer.echo(f"{deployment.wait().unpulled:,} answers are ready to pull.")


@command
def pull(
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="The table to add them to.")
    ] = None,
    device: DeviceName = "local",
    per_spot: Annotated[
        bool, typer.Option("--per-spot", help="One row for each spot, kept current.")
    ] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Also those pulled before, if it still has them.")
    ] = False,
    revised: Annotated[
        bool, typer.Option("--revised", help="Also those that were given again.")
    ] = False,
    spectra: Annotated[
        Path | None,
        typer.Option(metavar="FILE.npz", help="Also add the kept spectra to this, for `train`."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a page of all that its log has.")
    ] = None,
) -> None:
    """Add a deployment's new answers to a table."""
    if out is None and (report is None or spectra or again or revised or per_spot):
        raise typer.BadParameter("name the table to add the answers to", param_hint="--out")
    with opened(device) as deployment:
        # First, since the device may drop what has been pulled.
        if report is not None:
            deployment.report(report)
            typer.echo(f"Report: {report}")
        if out is None:
            return
        pulled = deployment.pull(
            out, again=again, revised=revised, spectra=spectra, per_spot=per_spot
        )
    typer.echo(f"{pulled - pulled.refused:,} {'spots' if per_spot else 'answers'} added to {out}")
    if pulled.updated:
        typer.echo(f"{pulled.updated:,} of its rows were brought up to date.")
    if pulled.superseded:
        typer.echo(
            f"{pulled.superseded:,} of its rows have been superseded. "
            "A table pulled with --per-spot has the current answers."
        )
    if pulled.refused:
        typer.echo(f"{pulled.refused:,} files were refused; its `error` column says why.")
    for path, count in pulled.spectra.items():
        typer.echo(f"{path} holds {count:,} spectra")
    if spectra and not pulled.spectra:
        typer.echo("The device has kept no spectra.")


@command
def amend(
    answers: Annotated[
        str, typer.Option(metavar="120-127", help="Any answers of the spots, by their `sequence`.")
    ],
    site: Annotated[str | None, typer.Option(help="Where they were shot.")] = None,
    sample: Annotated[str | None, typer.Option(help="The specimen.")] = None,
    note: Annotated[str | None, typer.Option(help="In place of the note that they had.")] = None,
    device: DeviceName = "local",
) -> None:
    """Change the site, sample or note of some spots. An empty text removes it."""
    with opened(device) as deployment:
        spots = deployment.amend(answers, site=site, sample=sample, note=note)
    typer.echo(f"{spots:,} spots amended.")


@command
def retrain(
    device: DeviceName = "local",
    wait: Annotated[bool, typer.Option(help="For its decision.")] = True,
) -> None:
    """Order a deployed runtime to adapt now."""
    with opened(device) as deployment:
        decision = deployment.retrain(wait=wait)
    typer.echo("Ordered." if decision is None else printable(_decision(decision)))


@command
def hold(
    device: DeviceName = "local",
    release: Annotated[bool, typer.Option("--release", help="Allow it again.")] = False,
) -> None:
    """Hold off all adaptation that is not ordered."""
    with opened(device) as deployment:
        deployment.hold(not release)
    typer.echo("Adaptation is allowed." if release else "Adaptation is held off.")


@command
def remove(
    device: DeviceName = "local",
    force: Annotated[
        bool, typer.Option("--force", help="Even with what was never pulled.")
    ] = False,
) -> None:
    """Stop a deployment and delete it, with all that it has learned."""
    with opened(device) as deployment:
        saved = deployment.remove(force=force)
    if saved:
        typer.echo(f"Its checks and standardizations are saved in {saved}")
    typer.echo("Removed.")


def _described(status: "DeploymentStatus") -> list[tuple[str, str]]:
    activity = "retraining" if status.adapting else "held off" if status.held else status.deferred
    kept = ", ".join(map(str, status.generations))
    lines = [
        ("runtime", f"running (pid {status.pid})" if status.running else "stopped"),
        ("model", status.model),
        ("generation", f"{status.generation} (kept: {kept})"),
        ("adaptation", f"{status.adapt}: {activity}" if activity else status.adapt),
        ("drift", status.drift or "none corrected"),
        *([("drifting", _alarm(status))] if status.drifting else []),
        ("labels", f"{status.labels:,} in force"),
        ("inbox", f"{status.inbox:,} files" + (f": {status.blocked}" if status.blocked else "")),
        ("answers", f"{status.answers:,}, of which {status.unpulled:,} to pull"),
        ("spectra", f"{status.kept_spectra:,} kept, of which {status.unpulled_spectra:,} to pull"),
        ("disk", f"{status.free_mb:,.0f} MB free, of which it leaves {status.reserve_mb:,.0f}"),
    ]
    if status.answering_again:
        lines.append(("undone", f"{status.answering_again:,} answers are still to be given again"))
    if status.new_classes:
        lines.append(("added", ", ".join(status.new_classes)))
    if done := status.standardization:
        found = f" ({done['instrument']})" if done["instrument"] else ""
        outcome = done["reason"] + found if done["applied"] else "this model cannot use them"
        lines.append(("standards", f"{done['time']}  {outcome}"))
    if check := status.check:
        outcome = "passed" if check["passed"] else f"FAILED: {check['reason']}"
        lines.append(("check", f"{check['time']}  {outcome}"))
    if status.dropped_spectra:
        lost = f"{status.dropped_spectra:,} spectra made way before `pull --spectra` took them"
        lines.append(("dropped", lost))
    if status.refused:
        lines.append(("refused", f"{status.refused:,} files, in inbox/refused; `pull` says why"))
    if status.spectrum_us is not None:
        cost = f"{status.spectrum_us:,.0f} µs a spectrum, {status.peak_rss_mb:.0f} MB at most"
        lines.append(("cost", cost))
    lines += [("decision", _decision(each)) for each in status.decisions[-SHOWN_DECISIONS:]]
    if status.takeover:
        lines += [("not carried", reason) for reason in status.takeover.not_carried]
    return lines + [("warning", warning) for warning in status.warnings]


def _taken_over(takeover: "Takeover") -> list[str]:
    carried = {
        f"It learnt {len(takeover.labels):,} labels again.": takeover.labels,
        f"It keeps as added classes: {', '.join(takeover.classes)}.": takeover.classes,
        "It was standardized by the standards' shots again.": takeover.standardizations,
        "Its contents are corrected by the assays again.": takeover.assays,
    }
    lines = [line for line, some in carried.items() if some]
    return lines + [f"Not carried over: {reason}" for reason in takeover.not_carried]


def _alarm(status: "DeploymentStatus") -> str:
    if status.held:
        return "suspected, and not corrected while adaptation is held"
    needed = f"; {status.shots_needed} more good shots are needed" if status.shots_needed else ""
    return f"suspected, and not yet corrected{needed}"


def _decision(decision: "Decision") -> str:
    outcome = "new generation" if decision.accepted else "generation"
    return f"{decision.time}  {outcome} {decision.generation}: {decision.reason}"


def printable(text: str) -> str:
    """A reason may quote a file's name or a label, which must not drive the terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
