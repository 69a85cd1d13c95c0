"""Seeded changes to bytes and to JSON, leaning towards the values that parsers get wrong."""

import json
import math
import random
import struct
from typing import Any

EDGE_INTEGERS = [0, 1, -1, 2, 3, 255, 1024, 100_001, 524_289, 2**31 - 1, 2**31, 2**32 - 1]
EDGE_FLOATS = [math.nan, math.inf, -math.inf, 3e38, -3e38, 1e-45, -0.0]
EDGE_WORDS = [
    *(struct.pack("<I", number % 2**32) for number in EDGE_INTEGERS),
    *(struct.pack(kind, number) for number in EDGE_FLOATS for kind in ("<f", "<d")),
]
EDGE_VALUES: list[Any] = [
    *EDGE_INTEGERS,
    *(2**63 - 1, 2**63, -(2**63), 2**64, 0.5, -0.5, 1e308, 1e-320),
    *(None, True, False, "", "\0", "..", "é" * 3000, [], {}, [[]], [None], {"": 0}),
    json.loads("[" * 40 + "]" * 40),
]
HEADER_BYTES = 32


class Mutator:
    def __init__(self, source: random.Random) -> None:
        self._random = source

    def binary(self, original: bytes) -> bytes:
        """Flip bits, plant edge values, cut or repeat; often in the first few bytes."""
        data, draw = bytearray(original), self._random
        for _ in range(draw.choice([1, 1, 2, 8])):
            if not data:
                break
            at = draw.randrange(min(len(data), draw.choice([HEADER_BYTES, len(data), len(data)])))
            if (kind := draw.random()) < 0.4:
                data[at] ^= 1 << draw.randrange(8)
            elif kind < 0.85:
                word = draw.choice(EDGE_WORDS)
                at -= at % len(word)
                run = (word * draw.choice([1, 1, 5, 2000]))[: len(data) - at]
                data[at : at + len(run)] = run
            elif kind < 0.93:
                del data[at:]
            else:
                data[at:at] = data[at : at + draw.randrange(1, 64)]
        return bytes(data)

    def value(self, original: Any) -> Any:
        """The same JSON container, with one thing inside it changed, removed or repeated."""
        draw, altered = self._random, original.copy()
        key = draw.choice(list(altered) if isinstance(altered, dict) else range(len(altered)))
        inner = altered[key]
        if inner and isinstance(inner, dict | list) and draw.random() < 0.9:
            altered[key] = self.value(inner)
        elif (kind := draw.random()) < 0.1:
            del altered[key]
        elif kind < 0.2 and isinstance(altered, list):
            altered.append(inner)
        elif kind < 0.5 and isinstance(inner, int | float):
            altered[key] = draw.choice([inner + 1, inner - 1, inner * 2, inner // 2, -inner])
        else:
            altered[key] = draw.choice(EDGE_VALUES)
        return altered

    def text(self, original: Any) -> bytes:
        """`original` as JSON, changed in its structure or in its bytes."""
        if self._random.random() < 0.2:
            return self.binary(json.dumps(original).encode())
        return json.dumps(self.value(original)).encode()
