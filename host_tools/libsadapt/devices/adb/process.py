"""A command on a phone, through version 2 of adb's shell protocol."""

import struct
from contextlib import suppress
from enum import IntEnum

from libsadapt.devices.adb.connection import Connection
from libsadapt.devices.local import ERROR_TAIL_BYTES
from libsadapt.errors import DeviceError

HEADER = struct.Struct("<BI")


class Packet(IntEnum):
    STDIN = 0
    STDOUT = 1
    STDERR = 2
    EXIT = 3
    CLOSE_STDIN = 4


class AdbProcess:
    """A shell script on the device, as a `Process`. One thread may write while another reads."""

    def __init__(self, connection: Connection, script: str) -> None:
        self._name = connection.name
        self._stream = connection.open(b"shell,v2,raw:" + script.encode(errors="surrogateescape"))
        self._output, self._errors = bytearray(), b""
        self._code: int | None = None

    def write(self, *pieces: bytes | memoryview) -> None:
        payload = b"".join(pieces)
        if payload:
            self._stream.send(HEADER.pack(Packet.STDIN, len(payload)) + payload)

    def read(self, size: int) -> bytes:
        while len(self._output) < size and self._receive():
            pass
        data = bytes(self._output[:size])
        del self._output[:size]
        return data

    def finish(self) -> tuple[int, str]:
        with suppress(BrokenPipeError):
            self._stream.send(HEADER.pack(Packet.CLOSE_STDIN, 0))
        while self._receive():
            pass
        if self._code is None:
            raise DeviceError(
                f"{self._name}: adbd gave no exit code for a command. It needs Android 8 or later"
            )
        return self._code, self._errors.decode(errors="replace")

    def kill(self) -> None:
        self._stream.close()

    def _receive(self) -> bool:
        """Take in one packet. False once there are no more."""
        if self._code is not None or len(header := self._stream.receive(HEADER.size)) < HEADER.size:
            return False
        kind, size = HEADER.unpack(header)
        data = self._stream.receive(size)
        if kind == Packet.STDOUT:
            self._output += data
        elif kind == Packet.STDERR:
            self._errors = (self._errors + data)[-ERROR_TAIL_BYTES:]
        elif kind == Packet.EXIT and data:
            self._code = data[0]
        return True
