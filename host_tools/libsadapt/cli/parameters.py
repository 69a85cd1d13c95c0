"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A folder made by `train`.")]
Inputs = Annotated[
    list[Path], typer.Argument(metavar="INPUT...", help="Files or folders of spectra.")
]
DeviceName = Annotated[
    str, typer.Option("--device", help="local, emulator, usb\\[:SERIAL] or tcp:HOST:PORT.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Decides every random draw.")]
PerSpot = Annotated[
    bool | None,
    typer.Option(
        "--per-spot/--per-shot",
        help="Answer once for each spot, or for each shot.",
        show_default="as trained",
    ),
]
