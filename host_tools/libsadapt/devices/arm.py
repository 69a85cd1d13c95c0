"""The runtime for 64-bit ARM: one folder that needs nothing of the device but its kernel."""

import hashlib
import re
import shutil
import sys
import tempfile
import zipfile
from importlib.metadata import version
from pathlib import Path

from libsadapt.devices.build import LIBRARIES, PROGRAM, SQLITE, Toolchain, build_runtime
from libsadapt.devices.debian import debian_archive
from libsadapt.devices.tools import find_tool, run_tool
from libsadapt.errors import BuildError
from libsadapt.locations import cached
from libsadapt.progress import progress

COMPILER = "aarch64-linux-gnu-g++"
COMPILER_PACKAGE = "g++-aarch64-linux-gnu"
LOADER = "ld-linux-aarch64.so.1"
PLATFORM = "manylinux_2_28_aarch64"
# The oldest Debian that builds the runtime, so that the library suits every newer glibc.
SQLITE_SUITE = "bookworm"


def arm_toolchain() -> Toolchain:
    """The cross compiler, with the aarch64 `executorch` wheel and Debian's SQLite."""
    find_tool(COMPILER, COMPILER_PACKAGE)
    return Toolchain(
        compiler=COMPILER,
        package=COMPILER_PACKAGE,
        executorch=arm_executorch(),
        flags=("-O2", "-march=armv8-a", "-Wno-psabi"),
        library_path="$ORIGIN",
        sqlite=cached(f"sqlite-{SQLITE_SUITE}-aarch64", _fetch_sqlite),
    )


def arm_executorch() -> Path:
    """The `include` and `lib` of the aarch64 `executorch` wheel, fetched on first use."""
    return cached(f"executorch-{version('executorch')}-aarch64", _fetch_executorch)


def arm_folder() -> Path:
    """The runtime, its libraries and glibc's loader, built on first use.

    It starts as `FOLDER/ld-linux-aarch64.so.1 --library-path FOLDER FOLDER/libsadapt-runtime`.
    """
    toolchain = arm_toolchain()
    program = build_runtime(toolchain)
    recipe = hashlib.sha256(bytes(program) + Path(__file__).read_bytes()).hexdigest()
    return cached(f"arm/{recipe[:20]}", lambda folder: _gather(program, toolchain, folder))


def _fetch_executorch(folder: Path) -> None:
    with (
        progress("Fetching ExecuTorch for ARM (once)"),
        tempfile.TemporaryDirectory(dir=folder) as scratch,
    ):
        run_tool(
            *(sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"),
            *("--platform", PLATFORM, "--dest", scratch),
            f"executorch=={version('executorch')}",
        )
        libraries = {f"executorch/lib/lib{library}.so" for library in LIBRARIES}
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            for name in wheel.namelist():
                if name in libraries or name.startswith("executorch/include/"):
                    wheel.extract(name, scratch)
        for part in ("include", "lib"):
            Path(scratch, "executorch", part).rename(folder / part)


def _fetch_sqlite(folder: Path) -> None:
    with (
        progress("Fetching SQLite for ARM (once)"),
        debian_archive(SQLITE_SUITE, "arm64") as archive,
        tempfile.TemporaryDirectory(dir=folder) as scratch,
    ):
        archive.unpack(["libsqlite3-dev"], Path(scratch), dependencies=False)
        for name in ("sqlite3.h", SQLITE):
            next(Path(scratch).rglob(name)).rename(folder / name)


def _gather(program: Path, toolchain: Toolchain, folder: Path) -> None:
    run_tool("aarch64-linux-gnu-strip", program, "-o", folder / PROGRAM)
    waiting = [LOADER, *_needed(program)]
    while waiting:
        if not (library := folder / waiting.pop()).exists():
            shutil.copyfile(_locate(library.name, toolchain), library)
            waiting += _needed(library)
    for file in folder.iterdir():
        file.chmod(0o755)


def _needed(binary: Path) -> list[str]:
    table = run_tool("aarch64-linux-gnu-objdump", "--private-headers", binary).decode()
    return re.findall(r"^\s*NEEDED\s+(\S+)", table, re.MULTILINE)


def _locate(name: str, toolchain: Toolchain) -> Path:
    of_compiler = Path(run_tool(COMPILER, f"-print-file-name={name}").decode().strip())
    for library in (toolchain.executorch / "lib" / name, of_compiler):
        if library.is_absolute() and library.exists():
            return library
    raise BuildError(f"{name} for ARM is missing: sudo apt-get install {COMPILER_PACKAGE}")
