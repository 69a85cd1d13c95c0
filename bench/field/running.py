"""Runtimes to talk to."""

from collections.abc import Iterator
from contextlib import contextmanager

from libsadapt.bundle import Bundle
from libsadapt.client.session import Session
from libsadapt.devices.local import LocalDevice


@contextmanager
def session_with(bundle: Bundle, *options: str) -> Iterator[Session]:
    """A runtime at generation 0."""
    with LocalDevice().evaluation(bundle.path, options) as process:
        yield Session(process)
