"""The runtime's frames. docs/formats.md describes them."""

import json
import struct
from collections.abc import Mapping
from typing import Any

from libsadapt.devices.device import Process

VERSION = 2
LENGTHS = struct.Struct("<II")
LARGEST_REPLY = 32 << 20

Fields = dict[str, Any]


def write_frame(
    process: Process, fields: Mapping[str, Any], data: bytes | memoryview = b""
) -> None:
    """Send one frame. `data` is a flat view of bytes."""
    text = json.dumps(fields).encode()
    process.write(LENGTHS.pack(len(text), len(data)) + text, data)


def read_frame(process: Process) -> tuple[Fields, bytes]:
    """The next frame. Raises `EOFError` if the stream ends, or holds something else."""
    header = process.read(LENGTHS.size)
    if len(header) < LENGTHS.size:
        raise EOFError
    text_size, data_size = LENGTHS.unpack(header)
    if text_size + data_size > LARGEST_REPLY:
        raise EOFError
    body = process.read(text_size + data_size)
    if len(body) < text_size + data_size:
        raise EOFError
    return json.loads(body[:text_size].decode()), body[text_size:]
