"""The licence of every library in the APK, taken from the packages that the libraries came from."""

import re
from collections.abc import Iterable
from importlib.metadata import distribution, version
from pathlib import Path

from libsadapt.devices.build import eigen_headers
from libsadapt.devices.tools import find_tool, run_tool
from libsadapt.errors import BuildError

# ExecuTorch's wheel has no licences for what is linked into it. PyTorch's has, for the same.
INSIDE_EXECUTORCH = ("XNNPACK", "cpuinfo", "pthreadpool", "FP16", "FXdiv", "flatbuffers")
GLIBC, GCC = "libc6-arm64-cross", "libstdc++6-arm64-cross"
GLIBC_FILES = (
    "libsadapt_loader.so",
    *(f"libgnu_{part}.so" for part in ("c", "m", "dl", "pthread")),
)
GCC_FILES = ("libgnu_stdcxx.so", "libgnu_gcc_s.so")
DEBIAN_TEXTS = Path("/usr/share/common-licenses")


def licences(libraries: Iterable[str]) -> bytes:
    """One text, for an APK that has these files. A file of unknown licence stops the build."""
    for name in libraries:
        ours_or_executorch = name.startswith(("libsadapt_", "libexecutorch"))
        if not ours_or_executorch and name not in (*GLIBC_FILES, *GCC_FILES):
            raise BuildError(f"{name} cannot go into the app: its licence is not known")
    sections = {
        "libsadapt": "Under the Apache License 2.0, below.",
        "ExecuTorch": _of_wheel("executorch"),
        "PyTorch's c10, in ExecuTorch": _of_wheel("torch"),
        **{
            f"{name}, in ExecuTorch": _of_wheel("torch", f"third_party/{name}/")
            for name in INSIDE_EXECUTORCH
        },
        "clog, in cpuinfo": _of_wheel("torch", "third_party/cpuinfo/deps/clog/"),
        "KleidiAI, in ExecuTorch": (
            "Copyright Arm Limited and/or its affiliates. Under the Apache License 2.0, below."
        ),
        **_in_the_program(),
        **_of_gnu(GLIBC_FILES, GCC_FILES),
        "Apache License 2.0": _text(DEBIAN_TEXTS / "Apache-2.0"),
        "Mozilla Public License 2.0": _text(DEBIAN_TEXTS / "MPL-2.0"),
    }
    return _joined(sections).encode()


def licences_of_program() -> str:
    """For the program alone: the licences of what is compiled into it."""
    return _joined({"ExecuTorch": _of_wheel("executorch"), **_in_the_program()})


def licences_of_arm_folder() -> str:
    """For the ARM program with GNU's libraries, as a wheel has them."""
    gnu = _of_gnu(("the loader", "libc", "libm", "libdl", "libpthread"), ("libstdc++", "libgcc_s"))
    return f"{licences_of_program()}\n\n{_joined(gnu)}"


def _of_gnu(glibc: tuple[str, ...], gcc: tuple[str, ...]) -> dict[str, str]:
    return {
        "GNU C Library (glibc)": _of_debian(GLIBC, glibc),
        "GCC's libstdc++ and libgcc": _of_debian(GCC, gcc),
        "GNU Lesser General Public License 2.1": _text(DEBIAN_TEXTS / "LGPL-2.1"),
        "GNU General Public License 3": _text(DEBIAN_TEXTS / "GPL-3"),
    }


def _in_the_program() -> dict[str, str]:
    return {
        "nlohmann/json": _of_json(),
        "SQLite": "Its authors have dedicated SQLite to the public domain.",
        "Eigen": _of_eigen(),
    }


def _joined(sections: dict[str, str]) -> str:
    return "\n\n".join(f"=== {name} ===\n\n{text}" for name, text in sections.items())


def _of_wheel(package: str, folder: str = "") -> str:
    text = distribution(package).read_text(f"licenses/{folder}LICENSE")
    if text is None:
        raise BuildError(f"the installed {package} lacks {folder}LICENSE, which the app must carry")
    return text


def _of_json() -> str:
    # The wheel's licence names whoever packaged it. The authors are named in the headers.
    headers = Path(str(distribution("nlohmann-json").locate_file("nlohmann_json/include")))
    text = "".join(map(_text, headers.rglob("*.hpp")))
    authors = sorted(set(re.findall(r"SPDX-FileCopyrightText: (.+)", text)))
    return "".join(f"Copyright {author}\n" for author in authors) + _of_wheel("nlohmann-json")


def _of_eigen() -> str:
    # The wheel has no licence of Eigen's. Each header names its authors and its terms.
    text = "".join(map(_text, eigen_headers().rglob("*.h")))
    authors = sorted({line.strip() for line in re.findall(r"Copyright \([Cc]\) (.+)", text)})
    return "".join(f"Copyright {author}\n" for author in authors) + (
        "\nUnchanged, under the Mozilla Public License 2.0 (https://mozilla.org/MPL/2.0/). "
        f"The source is in the Python package cmeel-eigen {version('cmeel-eigen')}."
    )


def _of_debian(package: str, files: tuple[str, ...]) -> str:
    query = (find_tool("dpkg-query", "dpkg"), "--show", "--showformat")
    origin = run_tool(*query, "${Version}, built from ${Built-Using}", package).decode()
    return (
        f"Here as {', '.join(files)}: unchanged but for their names, and linked dynamically. "
        f"They are from Debian's {package} {origin}, and Debian publishes those sources. "
        "A build from libsadapt's sources takes the cross compiler's own libraries.\n\n"
        + _text(Path("/usr/share/doc", package, "copyright"))
    )


def _text(path: Path) -> str:
    if not path.is_file():
        raise BuildError(f"{path} is missing, and the app must carry it: install its package again")
    return path.read_text("utf-8", errors="replace")
