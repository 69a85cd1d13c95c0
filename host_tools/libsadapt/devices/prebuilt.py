"""The runtimes that a wheel brings, so that the computer it is installed on needs no compiler."""

import hashlib
import shutil
import subprocess
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from libsadapt.devices.arm import arm_executorch, arm_folder
from libsadapt.devices.build import LIBRARIES, PROGRAM, Toolchain, build_runtime
from libsadapt.locations import cached

IN_PACKAGE = "native/prebuilt"
FLAGS, LICENCES = "flags.txt", "licences.txt"
ARM_IN_PACKAGE = "native/prebuilt-arm"


def build_for_wheel(folder: Path) -> None:
    """Make `folder` with the program, and the flags that it was built with."""
    toolchain = Toolchain(library_path="$ORIGIN")
    folder.mkdir()
    shutil.copy(build_runtime(toolchain), folder)
    (folder / FLAGS).write_text(" ".join(toolchain.flags))


def build_arm_for_wheel(folder: Path) -> None:
    """Make `folder` with the ARM folder's files, but for those of ExecuTorch's own wheel."""
    shutil.copytree(arm_folder(), folder, ignore=shutil.ignore_patterns("libexecutorch*"))


def arm_runtime() -> Path:
    """The folder that goes to a phone: the wheel's, and else one built from the sources."""
    prebuilt = Path(__file__).parents[1] / ARM_IN_PACKAGE
    if not prebuilt.is_dir():
        return arm_folder()
    files = sorted(file for file in prebuilt.iterdir() if file.name != LICENCES)
    key = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:20]
    return cached(f"prebuilt/{key}", lambda folder: _gather(files, arm_executorch(), folder))


def _gather(files: list[Path], executorch: Path, folder: Path) -> None:
    for file in (*files, *(executorch / f"lib/lib{library}.so" for library in LIBRARIES)):
        shutil.copyfile(file, folder / file.name).chmod(0o755)


def local_runtime() -> Path:
    """The wheel's runtime if it runs on this computer, and else one built from the sources."""
    return _usable(Path(__file__).parents[1] / IN_PACKAGE) or build_runtime()


@cache
def _usable(prebuilt: Path) -> Path | None:
    if not prebuilt.is_dir():
        return None
    here = Toolchain()
    # The flags name the instructions that the processor must have.
    if not set((prebuilt / FLAGS).read_text().split()) <= set(here.flags):
        return None
    key = hashlib.sha256((prebuilt / PROGRAM).read_bytes()).hexdigest()[:20]
    gather = partial(_gather, [prebuilt / PROGRAM], here.executorch)
    program = cached(f"prebuilt/{key}", gather) / PROGRAM
    # With no arguments it complains in its own words. An older glibc's loader does so in others.
    with suppress(OSError):
        if subprocess.run([program], capture_output=True, check=False).stderr.startswith(b"error:"):
            return program
    return None
