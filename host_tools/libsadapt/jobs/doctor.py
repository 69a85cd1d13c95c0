"""What is attached, and whether this computer and a device are ready for each other."""

import os
import platform
import re
import tempfile
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

from libsadapt.devices import facts
from libsadapt.devices.adb.usb import attached
from libsadapt.devices.emulator.sharing import keep_emulator, kept_port
from libsadapt.devices.install import exclusive
from libsadapt.devices.prebuilt import arm_runtime, local_runtime
from libsadapt.devices.selection import open_shell
from libsadapt.devices.shell import Shell, words
from libsadapt.errors import DeviceError, InputError, LibsadaptError
from libsadapt.staging import staged_file

# Two runtimes and two models, as a deployment has while it switches, and room for answers.
NEEDED_MEGABYTES = 100
REPORT_HEADING = "libsadapt doctor --full"


@dataclass(frozen=True)
class Attached:
    """A device's name, as written after `--device`, and what it is."""

    name: str
    description: str


@dataclass(frozen=True)
class Finding:
    """One check's result. The detail of a failure names its remedy."""

    check: str
    passed: bool
    detail: str
    seconds: float = 0.0

    def __str__(self) -> str:
        verdict = "ok" if self.passed else "FAILED"
        return f"{verdict:7}{self.check:13}{self.seconds:6.1f} s  {self.detail}"


def list_devices() -> list[Attached]:
    """This computer, the emulator and each phone on USB. No network is searched."""
    power = "on" if kept_port() else "off; it boots when it is needed"
    found = [Attached("local", "this computer"), Attached("emulator", f"ARM64 Linux, {power}")]
    try:
        return [*found, *(Attached(f"usb:{serial}", "phone on USB") for serial in attached())]
    except DeviceError as error:
        return [*found, Attached("usb", str(error).removeprefix("usb: "))]


def doctor(device: str = "local", *, full: bool = False) -> Generator[Finding, None, None]:
    """Check the toolchain, the connection, the ABI and the free space, for `device`.

    With `full`, go on to describe the device, and to deploy a small model in a scratch folder. It
    answers, retrains and restarts there, and is compared with this computer. A real deployment is
    left alone.
    """
    findings = [_finding("toolchain", _local_toolchain if device == "local" else _arm_toolchain)]
    yield findings[0]
    with ExitStack() as whole_run:
        with ExitStack() as connection:
            try:
                if full and device == "emulator" and kept_port() is None:
                    whole_run.enter_context(keep_emulator())
                shell = connection.enter_context(open_shell(device))
            except LibsadaptError as error:
                yield Finding("connection", False, str(error))
                return
            findings += _examine(shell, full)
        yield from findings[1:]
        if full and all(finding.passed for finding in findings):
            with exclusive(device, shell.home):
                yield from _trial_run(device)


def write_report(findings: Iterable[Finding], out: str | os.PathLike[str]) -> None:
    """Write findings as text to send on, without the device's address or the user's folder."""
    lines = [
        REPORT_HEADING,
        ", ".join(f"{name} {version(name)}" for name in ("libsadapt", "executorch", "adb-shell")),
        f"Python {platform.python_version()} on {platform.platform()}",
        "",
        *map(str, findings),
    ]
    text = re.sub(r"\b(usb|tcp):[^\s,]*[^\s,:]", r"\1", "\n".join(lines))
    check_report_path(Path(out))
    with staged_file(Path(out)) as staged:
        staged.write_text(text.replace(f"{Path.home()}/", "~/") + "\n", "utf-8", "replace")


def check_report_path(out: Path) -> None:
    """Refuse a path that holds anything but an earlier report."""
    if out.exists() and not (out.is_file() and _begins_as_report(out)):
        raise InputError(f"{out}: is not an earlier report, so it is not replaced; see --out")


def _begins_as_report(file: Path) -> bool:
    with file.open("rb") as content:
        return content.read(len(REPORT_HEADING)) == REPORT_HEADING.encode()


def _examine(shell: Shell, full: bool) -> list[Finding]:
    checks: dict[str, Callable[[Shell], str]] = {
        "connection": lambda _: f"{shell.name}, as user {shell.run('id -u').strip()}",
        "ABI": lambda _: shell.check_machine(),
        "free space": _free_space,
    }
    if full:
        checks |= {
            "system": facts.system,
            "processor": facts.processor,
            "storage": facts.storage,
            "wake lock": facts.wake_lock,
        }
    return [_finding(name, partial(check, shell)) for name, check in checks.items()]


def _trial_run(device: str) -> Iterator[Finding]:
    # The plain checks do without what this imports.
    from libsadapt.jobs.trial_run import TrialRun

    with tempfile.TemporaryDirectory(prefix="libsadapt-") as scratch:
        trial = TrialRun(device, Path(scratch))
        try:
            for name, step in trial.steps.items():
                yield (finding := _finding(name, step))
                if not finding.passed:
                    break
        finally:
            tidied = _finding("tidy", trial.tidy)
        yield tidied


def _finding(check: str, examine: Callable[[], str]) -> Finding:
    start = time.monotonic()
    try:
        passed, detail = True, examine()
    except LibsadaptError as error:
        passed, detail = False, str(error)
    return Finding(check, passed, detail, time.monotonic() - start)


def _local_toolchain() -> str:
    return f"the runtime is in {local_runtime().parent}"


def _arm_toolchain() -> str:
    size = sum(file.stat().st_size for file in arm_runtime().iterdir())
    return f"the ARM runtime is built, {size / 1e6:.1f} MB in {arm_runtime()}"


def _free_space(shell: Shell) -> str:
    try:
        shell.run(f"mkdir -p {words(shell.home)}; test -w {words(shell.home)}")
    except DeviceError as error:
        raise DeviceError(
            f"{shell.home} cannot be written. Remove it as its owner, or give it to this user"
        ) from error
    megabytes = shell.free_bytes(shell.home) // 10**6
    if megabytes < NEEDED_MEGABYTES:
        raise DeviceError(
            f"{megabytes} MB in {shell.home}. Delete files from the device until "
            f"{NEEDED_MEGABYTES} MB are free, or `libsadapt remove` a deployment"
        )
    return f"{megabytes:,} MB in {shell.home}"
