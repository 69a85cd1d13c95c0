"""The command line: thin wrappers over the public API, which import it only when they run."""

import atexit
import gc
import importlib
import io
import logging
import os
import pkgutil
import signal
import sys
from copy import copy

from typer.main import get_command_name
from typer.models import CommandInfo

from libsadapt import process
from libsadapt.cli.app import app
from libsadapt.errors import LibsadaptError
from libsadapt.progress import log


def main() -> None:
    """Run a command. An error that the user can mend becomes one line and exit code 1."""
    process.is_command = True
    # As `training.threads.one_thread`, for all that a command does.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # PyTorch brings a million lasting objects, which Python would search for cycles over and over.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    # Typer would check the options of every command before it ran one.
    named = [one for one in app.registered_commands if [_name_of(one)] == sys.argv[1:2]]
    program = copy(app)
    program.registered_commands = named or app.registered_commands
    # A label may have letters that the terminal's encoding lacks.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    # Unwinding removes half-written outputs and stops what was started.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        program()
    except LibsadaptError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {place}{error.strerror or error}")


def _name_of(command: CommandInfo) -> str:
    return command.name or get_command_name(getattr(command.callback, "__name__", ""))
