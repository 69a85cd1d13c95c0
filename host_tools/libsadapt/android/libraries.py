"""What goes into the APK's `lib/arm64-v8a`: the ARM folder, renamed, and the launcher."""

import hashlib
from pathlib import Path

from libsadapt.devices.arm import COMPILER, COMPILER_PACKAGE, LOADER, arm_folder
from libsadapt.devices.build import PROGRAM
from libsadapt.devices.tools import find_tool, run_tool
from libsadapt.locations import cached, native_sources

LAUNCHER = "libsadapt_launcher.so"
LAUNCHER_FLAGS = (
    *("-std=c++17", "-O2", "-Wall", "-Wextra", "-ffreestanding", "-fno-exceptions"),
    *("-fno-stack-protector", "-nostdlib", "-static", "-s", "-Wl,-z,max-page-size=65536"),
)


def native_libraries() -> dict[str, Path]:
    """Each file, under its name in the APK."""
    files = {name_in_apk(file.name): file for file in sorted(arm_folder().iterdir())}
    return {LAUNCHER: _launcher(), **files}


def name_in_apk(name: str) -> str:
    """Android extracts only `lib*.so`. NativeCommand.java starts the runtime by these names."""
    if name.startswith("libexecutorch"):
        return name
    own = {LOADER: "libsadapt_loader.so", PROGRAM: "libsadapt_runtime.so"}
    # The prefix also keeps glibc from being taken for Android's own libc.so or libm.so.
    stem = name.removeprefix("lib").partition(".so")[0].replace("+", "x")
    return own.get(name, f"libgnu_{stem}.so")


def _launcher() -> Path:
    source = native_sources("android_app") / "launcher/launcher.cpp"
    compiler = find_tool(COMPILER, COMPILER_PACKAGE)
    recipe = hashlib.sha256(source.read_bytes() + repr(LAUNCHER_FLAGS).encode()).hexdigest()

    def build(folder: Path) -> None:
        run_tool(compiler, *LAUNCHER_FLAGS, source, "-o", folder / LAUNCHER)

    return cached(f"android/launcher-{recipe[:20]}", build) / LAUNCHER
