"""The tools that make an APK: the user's Android SDK if there is one, or else Debian's."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from libsadapt.devices.debian import DebianArchive, debian_archive
from libsadapt.devices.tools import find_tool, run_tool
from libsadapt.errors import BuildError
from libsadapt.locations import cached
from libsadapt.progress import progress

MIN_SDK, TARGET_SDK = 26, 35
JDK_PACKAGE = "default-jdk-headless"
# These programs end in seconds, sooner than the optimising compiler would pay.
SHORT_RUN = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
OLDEST_SDK_PART = 30
TOOLS_SUITE = "trixie"
# The last release with Android's class library and a dex compiler.
CLASSES_SUITE = "bullseye"

Command = tuple[str | Path, ...]


@dataclass(frozen=True)
class AndroidTools:
    """How to run each tool.

    Args:
        dex: takes a jar of classes, and writes `classes.dex` in the working folder.
        classes: Android's class library, to compile against.
        resources: Android's resources, to link against.
    """

    aapt2: Command
    zipalign: Command
    apksigner: Command
    dex: Command
    classes: Path
    resources: Path


def android_tools() -> AndroidTools:
    """The first whole SDK in the usual places, or else Debian's tools."""
    places = (os.environ.get("ANDROID_HOME"), os.environ.get("ANDROID_SDK_ROOT"), "~/Android/Sdk")
    for place in filter(None, places):
        if tools := sdk_tools(Path(place).expanduser().absolute()):
            return tools
    return debian_tools()


def java() -> Command:
    """What starts a Java program."""
    return (find_tool("java", JDK_PACKAGE), *SHORT_RUN)


def sdk_tools(sdk: Path) -> AndroidTools | None:
    """The newest build tools and platform in `sdk`. None if it lacks either."""
    programs = ("aapt2", "zipalign", "lib/apksigner.jar", "lib/d8.jar")
    tools = _newest(sdk / "build-tools", r"(\d+)\.(\d+)\.(\d+)", programs)
    platform = _newest(sdk / "platforms", r"android-(\d+)(?:\.\d+)?", ("android.jar",))
    if tools is None or platform is None:
        return None
    classes = platform / "android.jar"
    d8: Command = (*java(), "-cp", tools / "lib/d8.jar", "com.android.tools.r8.D8")
    return AndroidTools(
        aapt2=(tools / "aapt2",),
        zipalign=(tools / "zipalign",),
        apksigner=(*java(), "-jar", tools / "lib/apksigner.jar"),
        dex=(*d8, "--release", "--min-api", str(MIN_SDK), "--lib", classes, "--output", "."),
        classes=classes,
        resources=classes,
    )


def _newest(folder: Path, pattern: str, needed: tuple[str, ...]) -> Path | None:
    releases = {
        tuple(map(int, match.groups())): release
        for release in folder.glob("*")
        if (match := re.fullmatch(pattern, release.name))
        and int(match[1]) >= OLDEST_SDK_PART
        and all((release / name).is_file() for name in needed)
    }
    return releases[max(releases)] if releases else None


def debian_folder() -> Path:
    """Debian's Android packages, unpacked on first use. Nothing is installed."""
    return cached(f"android/tools-{TOOLS_SUITE}-{os.uname().machine}", _fetch_tools)


def debian_tools() -> AndroidTools:
    """Debian's tools. They run on their own glibc, and so alike on every release."""
    jvm, root = java(), debian_folder()
    loader = next(root.glob("usr/lib/*-linux-gnu/ld-linux*"))
    libraries = f"{loader.parent}:{loader.parent}/android:{root}/usr/lib:{root}/usr/lib/7zip"
    native, jars = (loader, "--library-path", libraries), root / "usr/share/java"
    signer = f"{jars}/apksigner.jar:{jars}/apksig.jar"
    old_jars = cached(f"android/jars-{CLASSES_SUITE}", _fetch_classes) / "usr/share/java"
    dx: Command = (*jvm, "-cp", old_jars / "com.android.dx.jar", "com.android.dx.command.Main")
    return AndroidTools(
        aapt2=(*native, root / "usr/bin/aapt2"),
        zipalign=(*native, root / "usr/bin/zipalign"),
        apksigner=(*jvm, "-cp", signer, "com.android.apksigner.ApkSignerTool"),
        dex=(*dx, "--dex", f"--min-sdk-version={MIN_SDK}", "--output=classes.dex"),
        classes=old_jars / "com.android.android-23.jar",
        resources=root / "usr/share/android-framework-res/framework-res.apk",
    )


def _fetch_tools(folder: Path) -> None:
    with _fetching_from(TOOLS_SUITE) as archive:
        archive.unpack(["aapt", "zipalign", "android-framework-res"], folder)
        jars = ["apksigner", "libapksig-java", "libandroid-json-java"]
        archive.unpack(jars, folder, dependencies=False)


def _fetch_classes(folder: Path) -> None:
    with _fetching_from(CLASSES_SUITE) as archive:
        archive.unpack(["libandroid-23-java", "dalvik-exchange"], folder, dependencies=False)


@contextmanager
def _fetching_from(suite: str) -> Iterator[DebianArchive]:
    """Each suite is cached apart, since an old one leaves the mirrors that have the new."""
    try:
        architecture = run_tool(find_tool("dpkg", "dpkg"), "--print-architecture").decode().strip()
        with (
            progress(f"Fetching Android tools from Debian {suite} (once)"),
            debian_archive(suite, architecture) as archive,
        ):
            yield archive
    except BuildError as error:
        raise BuildError(
            f"there is no Android SDK, and Debian's tools could not be fetched: {error}. Set "
            f"ANDROID_HOME to an SDK, or run this once with LIBSADAPT_DEBIAN_MIRROR set to an "
            f"archive that has {suite}, such as Debian's archive of old releases"
        ) from error
