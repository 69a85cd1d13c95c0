"""This computer as a device."""

import ctypes
import fcntl
import struct
import subprocess
import tempfile
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from libsadapt.devices.prebuilt import local_runtime

PIPE_BYTES = 1 << 20
ERROR_TAIL_BYTES = 4096
# A `struct iovec`: where some bytes begin, and how many they are.
PIECE = struct.Struct("PN")

_vmsplice = ctypes.CDLL(None).vmsplice
_vmsplice.argtypes = ctypes.c_int, ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint
_vmsplice.restype = ctypes.c_ssize_t


class LocalProcess:
    """A child process, as a `Process`."""

    def __init__(self, command: Sequence[str | Path]) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self.child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors
        )
        assert self.child.stdin is not None
        assert self.child.stdout is not None
        self._input, self._output = self.child.stdin, self.child.stdout
        # The default pipe holds less than one large spectrum.
        with suppress(OSError):
            fcntl.fcntl(self._input, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        self._lent: deque[tuple[int, Sequence[bytes | memoryview]]] = deque()
        self._lent_bytes = 0

    def write(self, *pieces: bytes | memoryview) -> None:
        done = self._lend(pieces) if isinstance(pieces[-1], memoryview) else 0
        for piece in pieces:
            if done < len(piece):
                self._input.write(piece[max(done, 0) :])
            done -= len(piece)
        self._input.flush()

    def _lend(self, pieces: Sequence[bytes | memoryview]) -> int:
        """Hand the pipe our own pages, and say how many bytes it took.

        Copying spectra into the pipe would cost a fifth of the time that answering them does.
        """
        views = [np.frombuffer(piece, np.uint8) for piece in pieces]
        places = b"".join([PIECE.pack(view.ctypes.data, len(view)) for view in views])
        done: int = max(0, _vmsplice(self._input.fileno(), places, len(views), 0))
        # The pages must stay as they are until a whole pipe's worth has come after them.
        self._lent_bytes += done
        self._lent.append((self._lent_bytes, pieces))
        while self._lent[0][0] + PIPE_BYTES <= self._lent_bytes:
            self._lent.popleft()
        return done

    def read(self, size: int) -> bytes:
        return self._output.read(size)

    def finish(self) -> tuple[int, str]:
        with suppress(OSError):
            self._input.close()
        code = self.child.wait()
        self._errors.seek(max(0, self._errors.seek(0, 2) - ERROR_TAIL_BYTES))
        return code, self._errors.read().decode(errors="replace")

    def kill(self) -> None:
        self.child.kill()
        self.child.wait()
        for stream in (self._input, self._output, self._errors):
            with suppress(OSError):
                stream.close()


class LocalDevice:
    """Runs the runtime here."""

    name = "local"

    @contextmanager
    def evaluation(self, bundle: Path, options: Sequence[str]) -> Iterator[LocalProcess]:
        process = LocalProcess([local_runtime(), bundle.absolute(), *options])
        try:
            yield process
        finally:
            process.kill()
