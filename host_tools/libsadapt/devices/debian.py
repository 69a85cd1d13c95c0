"""Debian packages of any release and architecture, fetched without root and not installed."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from libsadapt.devices.tools import find_tool, run_tool
from libsadapt.errors import BuildError

_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")


def debian_mirror() -> str:
    """`LIBSADAPT_DEBIAN_MIRROR`, or else the Debian archive in this machine's apt sources."""
    if mirror := os.environ.get("LIBSADAPT_DEBIAN_MIRROR"):
        return mirror
    listing = [find_tool("apt-get", "apt"), "indextargets", "--format", "$(REPO_URI)"]
    mirrors = run_tool(*listing, "Label: Debian").decode().split()
    if not mirrors:
        # Before the first `apt-get update`, only its address tells what a source is.
        sources = run_tool(*listing, "--no-release-info").decode().split()
        mirrors = [source for source in sources if source.endswith("/debian/")]
    if not mirrors:
        raise BuildError(
            "this machine's apt sources name no Debian archive: "
            "set LIBSADAPT_DEBIAN_MIRROR to the address of one"
        )
    return mirrors[0]


@dataclass(frozen=True)
class DebianArchive:
    """One suite of the archive. apt checks each package against the suite's signature."""

    _folder: Path
    _options: tuple[str, ...]

    def dependencies(self, name: str) -> list[str]:
        """The packages that `name` itself depends on."""
        listing = run_tool("apt-cache", *self._options, "depends", name).decode()
        return re.findall(r"Depends: (\S+)", listing)

    def unpack(self, names: Sequence[str], into: Path, *, dependencies: bool = True) -> None:
        """Unpack the packages' files under `into`. None of their scripts is run."""
        downloads = self._folder / "archives"
        action = ["install", "--download-only", "--yes"] if dependencies else ["download"]
        self._apt_get(*action, *names)
        into.mkdir(parents=True, exist_ok=True)
        for package in sorted(downloads.glob("*.deb")):
            run_tool("dpkg-deb", "--extract", package, into)
            package.unlink()

    def _apt_get(self, *arguments: str) -> None:
        run_tool(
            find_tool("apt-get", "apt"), *self._options, *arguments, cwd=self._folder / "archives"
        )


@contextmanager
def debian_archive(suite: str, architecture: str) -> Iterator[DebianArchive]:
    """Open `suite` with a private, empty apt state, so that nothing counts as installed."""
    if not _KEYRING.exists():
        raise BuildError(f"{_KEYRING} is missing: sudo apt-get install debian-archive-keyring")
    with tempfile.TemporaryDirectory(prefix="libsadapt-apt-") as scratch:
        folder = Path(scratch)
        for name in ("lists/partial", "archives/partial", "empty"):
            (folder / name).mkdir(parents=True)
        (folder / "status").touch()
        (folder / "sources.list").write_text(
            f"deb [signed-by={_KEYRING}] {debian_mirror()} {suite} main\n"
        )
        # Read after the machine's own settings: its proxy stays in force, and its hooks go.
        (folder / "apt.conf").write_text(f"""
            #clear APT::Update;
            #clear APT::Architectures;
            #clear DPkg;
            APT::Architecture "{architecture}";
            APT::Architectures {{ "{architecture}"; }};
            APT::Default-Release "";
            APT::Install-Recommends "false";
            APT::Update::Error-Mode "any";
            Acquire::Languages "none";
            Acquire::Retries "3";
            Debug::NoLocking "true";
            Dir::State "{folder}";
            Dir::State::status "{folder}/status";
            Dir::Cache "{folder}";
            Dir::Cache::pkgcache "pkgcache.bin";
            Dir::Etc::SourceList "{folder}/sources.list";
            Dir::Etc::SourceParts "{folder}/empty";
            Dir::Etc::Preferences "{folder}/status";
            Dir::Etc::PreferencesParts "{folder}/empty";
        """)
        archive = DebianArchive(folder, ("--config-file", str(folder / "apt.conf")))
        archive._apt_get("update")
        yield archive
