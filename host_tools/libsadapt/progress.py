"""Progress and notices, on standard error."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.markup import escape

log = logging.getLogger("libsadapt")
console = Console(stderr=True)


def _as_valid_text(record: logging.LogRecord) -> bool:
    """A file's name need not be UTF-8, and a handler that writes UTF-8 would lose its notice."""
    record.msg, record.args = record.getMessage().encode(errors="backslashreplace").decode(), ()
    return True


log.addFilter(_as_valid_text)


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show a bar on a terminal, or log one line elsewhere. Yields a function that advances it."""
    if not console.is_terminal:
        log.info("%s", description)
        yield lambda done: None
        return
    from rich.progress import Progress

    with Progress(console=console, transient=True) as bar:
        task = bar.add_task(escape(description), total=total)
        yield lambda done: bar.advance(task, done)
