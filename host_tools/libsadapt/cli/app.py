"""The `libsadapt` program. Each module beside this one adds its commands to it."""

import typer

app = typer.Typer(
    name="libsadapt",
    help="Train LIBS models, deploy them to a phone, and let them adapt to drift.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.callback()
def _options() -> None:
    pass
