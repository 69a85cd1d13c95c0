"""`libsadapt app`."""

from pathlib import Path
from typing import Annotated

import typer

from libsadapt.cli.app import app
from libsadapt.cli.parameters import Model


@app.command("app", rich_help_panel="Devices")
def apk(
    model: Model,
    out: Annotated[Path, typer.Option(metavar="FILE.apk", help="The app, signed.")],
    device: Annotated[
        str | None,
        typer.Option("--device", help="Also install it on usb\\[:SERIAL] or tcp:HOST:PORT."),
    ] = None,
) -> None:
    """Build an Android app that answers and adapts with no laptop."""
    from libsadapt.android.building import build_app

    built = build_app(model, out, device=device)
    installed = f", installed on {device}" if device else ""
    typer.echo(f"{built} ({built.stat().st_size / 1e6:.1f} MB){installed}")
