"""One optional part of a bundle, on its way to disk."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from libsadapt.arrays import Array


@dataclass(frozen=True)
class Part:
    """A section of the manifest, and the files that it speaks of.

    Args:
        settings: JSON values, kept under the part's name in the manifest.
        files: programs as bytes, and arrays, which are stored raw as their suffix says:
            `.f32`, `.f64`, `.i64`, `.i32` or `.i16`, little-endian and row by row.
    """

    settings: Mapping[str, Any]
    files: Mapping[str, bytes | Array]
