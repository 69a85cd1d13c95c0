"""From a model to a signed APK."""

import os
import tempfile
import time
import zipfile
from importlib.metadata import version
from pathlib import Path

from libsadapt.android.classes import DEX, compiled_classes
from libsadapt.android.installing import install_app
from libsadapt.android.libraries import native_libraries
from libsadapt.android.licences import licences
from libsadapt.android.page import page_html
from libsadapt.android.signing import sign
from libsadapt.android.toolchain import MIN_SDK, TARGET_SDK, AndroidTools, android_tools
from libsadapt.bundle import Bundle
from libsadapt.devices.selection import open_shell
from libsadapt.devices.tools import run_tool
from libsadapt.errors import InputError
from libsadapt.locations import native_sources
from libsadapt.staging import staged_file


def build_app(
    model: str | os.PathLike[str] | Bundle,
    out: str | os.PathLike[str],
    *,
    device: str | None = None,
) -> Path:
    """Build the Android app around `model`, signed with the user's own key.

    Args:
        model: a folder made by `train`.
        out: the APK to write.
        device: a phone to install it on, as `usb[:SERIAL]` or `tcp:HOST:PORT`. An app that is
            there already is updated, and keeps its history and what it has learned.
    """
    bundle, apk = Bundle.open(model), Path(out)
    if apk.suffix.lower() != ".apk":
        raise InputError(f"{apk}: the name must end in .apk, or Android will not install it")
    with staged_file(apk) as staged, tempfile.TemporaryDirectory(prefix="libsadapt-") as scratch:
        tools = android_tools()
        unaligned = _link_resources(tools, bundle, Path(scratch))
        with zipfile.ZipFile(unaligned, "a") as archive:
            for name, content in _contents(tools, bundle).items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        run_tool(*tools.zipalign, "4", unaligned, staged)
        sign(tools, staged)
    if device is not None:
        with open_shell(device) as shell:
            install_app(shell, apk)
    return apk


def _link_resources(tools: AndroidTools, bundle: Bundle, scratch: Path) -> Path:
    sources = native_sources("android_app")
    compiled, linked = scratch / "resources.zip", scratch / "unaligned.apk"
    run_tool(*tools.aapt2, "compile", "--dir", sources / "res", "-o", compiled)
    run_tool(
        *(*tools.aapt2, "link", compiled, "-o", linked, "-I", tools.resources),
        *("--manifest", sources / "AndroidManifest.xml"),
        *("--min-sdk-version", str(MIN_SDK), "--target-sdk-version", str(TARGET_SDK)),
        # Android refuses a lower code than it has, so it is the build's time in minutes.
        *("--version-code", str(int(time.time()) // 60)),
        *("--version-name", f"{version('libsadapt')}+{bundle.id[:8]}"),
        # From Android 11, an APK with a compressed resource table does not install.
        *("-0", "arsc"),
    )
    return linked


def _contents(tools: AndroidTools, bundle: Bundle) -> dict[str, bytes]:
    libraries = native_libraries()
    return {
        DEX: (compiled_classes(tools) / DEX).read_bytes(),
        "assets/page.html": page_html(),
        "assets/licences.txt": licences(libraries),
        **{f"assets/model/{file.name}": file.read_bytes() for file in bundle.files},
        **{f"lib/arm64-v8a/{name}": file.read_bytes() for name, file in libraries.items()},
    }
