"""A phone, or the emulator, as a device."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from libsadapt.bundle import Bundle
from libsadapt.devices.adb.connection import Connection
from libsadapt.devices.adb.process import AdbProcess
from libsadapt.devices.device import Process
from libsadapt.devices.install import Release, exclusive, install, installed, prune
from libsadapt.devices.prebuilt import arm_runtime
from libsadapt.devices.shell import Shell, words
from libsadapt.errors import DeviceError

# The one place where adb's user may both write and execute.
HOME = PurePosixPath("/data/local/tmp/libsadapt")
# A 64-bit kernel calls itself armv8l to a 32-bit Android, and runs our folder all the same.
ARM64_MACHINES = ("aarch64", "armv8l")
RECENT_FOLDERS = 4


class AdbDevice(Shell):
    """Whatever is at the other end of an adb connection."""

    def __init__(self, connection: Connection, stays_on: bool = True) -> None:
        self.name, self.home, self._connection = connection.name, HOME, connection
        self.stays_on = stays_on

    def start(self, script: str) -> AdbProcess:
        # adbd's umask is 0, and Android lets every app read what is left open in /data/local/tmp.
        return AdbProcess(self._connection, f"umask 077; {script}")

    def close(self) -> None:
        self._connection.close()

    def check_machine(self) -> str:
        if (machine := super().check_machine()) not in ARM64_MACHINES:
            raise DeviceError(
                f"{self.name}: its processor is {machine}. Use a device with 64-bit ARM (arm64-v8a)"
            )
        return machine

    def runtime_folder(self) -> Path:
        self.check_machine()
        return arm_runtime()

    @contextmanager
    def evaluation(self, bundle: Path, options: Sequence[str]) -> Iterator[Process]:
        place = self.home / "evaluation"
        release = Release.of(Bundle.open(bundle), self.runtime_folder())
        with exclusive(self.name, place):
            if install(self, place, release).files:
                prune(self, place, [*release.folders, *installed(self, place)[:RECENT_FOLDERS]])
        command = words(*release.command, release.model.folder, *options)
        with self.running(f"cd {words(place)} && exec {command}") as process:
            yield process
