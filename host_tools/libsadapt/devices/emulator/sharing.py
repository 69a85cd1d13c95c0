"""The user's own emulator: one disk that lasts, and at most one guest on it."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from libsadapt.devices.emulator.guest import Emulator
from libsadapt.devices.shell import data_folder
from libsadapt.errors import DeviceError
from libsadapt.progress import log


def _folder() -> Path:
    return data_folder() / "emulator"


@contextmanager
def keep_emulator(disk_megabytes: int = 2048) -> Iterator[Emulator]:
    """Keep the emulator on. Meanwhile every use of the device `emulator` shares this guest."""
    if kept_port() is not None:
        raise DeviceError("emulator: is on already")
    with (
        _disk_lock(),
        Emulator(_folder(), disk_megabytes) as guest,
        (_folder() / "port").open("w") as published,
    ):
        print(guest.port, file=published, flush=True)
        # The lock says that the port is current: it goes with this process, and the file stays.
        fcntl.flock(published, fcntl.LOCK_EX)
        yield guest


def kept_port() -> int | None:
    """The port of the emulator that is being kept on, if there is one."""
    with suppress(FileNotFoundError), (_folder() / "port").open() as published:
        try:
            fcntl.flock(published, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return int(published.read())
    return None


@contextmanager
def emulator_port() -> Iterator[int]:
    """The kept emulator's port, or else that of one which is on for this block only."""
    lock, told = _disk_lock(), False
    while (port := kept_port()) is None:
        try:
            held = lock.acquire(timeout=1)
        except Timeout:
            if not told:
                log.info("Waiting for another command to finish with the emulator")
            told = True
            continue
        with held, Emulator(_folder()) as guest:
            yield guest.port
        return
    yield port


def _disk_lock() -> FileLock:
    return FileLock(_folder() / "disk.lock")
