"""What the harness asks of any device: a place for a bundle, and a running runtime."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol


class Process(Protocol):
    """A program on a device, with its standard streams."""

    def write(self, *pieces: bytes | memoryview) -> None:
        """Send them to its standard input. Raises OSError or DeviceError if it is gone.

        It may read a `memoryview` in place later on, so that memory must not be written to again.
        """

    def read(self, size: int) -> bytes:
        """Exactly `size` bytes of its standard output, or fewer once that has ended."""

    def finish(self) -> tuple[int, str]:
        """Close its input and wait for it: its exit code, and the end of its standard error."""

    def kill(self) -> None:
        """Stop it now, and release what it holds. Harmless after `finish`."""


class Device(Protocol):
    """Somewhere that the runtime runs."""

    @property
    def name(self) -> str:
        """As the user would write it after `--device`."""

    def evaluation(self, bundle: Path, options: Sequence[str]) -> AbstractContextManager[Process]:
        """Run `libsadapt-runtime BUNDLE *options` on a copy that no deployment uses."""
