"""The folder in which spectra wait for a deployment's runtime."""

import re
import secrets
from collections.abc import Sequence
from pathlib import PurePosixPath

from libsadapt.deployment.inbox_file import file_borders, inbox_files
from libsadapt.devices.install import exclusive
from libsadapt.devices.shell import Shell, words
from libsadapt.progress import progress
from libsadapt.spectra import Spectra

BATCH = re.compile(r"^(\d{19})-", re.MULTILINE)


class Inbox:
    """An inbox on a device. It needs no runtime."""

    def __init__(self, shell: Shell, folder: PurePosixPath) -> None:
        self._shell, self.folder = shell, folder

    def put(self, sets: Sequence[Spectra]) -> int:
        """Add spectra after those that wait, and return how many."""
        for spectra in sets:
            file_borders(spectra)
        count = 0
        with (
            exclusive(self._shell.name, self.folder),
            progress(f"Submitting to {self._shell.name}", sum(map(len, sets))) as advance,
        ):
            batch = self._next_batch()
            for spectra in sets:
                for rows, content in inbox_files(spectra):
                    self._shell.write_bytes(self.folder / f"{batch}-{count:09}.libs", content)
                    count += rows
                    advance(rows)
        return count

    def waiting(self) -> int:
        """How many files are still to be answered."""
        inbox = words(self.folder)
        return self._count(f"ls {inbox} | grep '[.]libs$'; ls {inbox}/.taken")

    def refused(self) -> int:
        """How many files could not be."""
        return self._count(f"ls {words(self.folder)}/refused")

    def _count(self, listing: str) -> int:
        return int(self._shell.run(f"(set +e; {listing}) | wc -l"))

    def _next_batch(self) -> str:
        """The start of names that sort after those that wait, whatever any clock says."""
        waiting = self._shell.run(f"ls {words(self.folder)} 2>/dev/null || true")
        newest = max(map(int, BATCH.findall(waiting)), default=0)
        # Another computer may be submitting too.
        return f"{newest + 1:019}-{secrets.token_hex(4)}"
