"""Opening a bundle, with every hash checked."""

import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from libsadapt.arrays import Array, Doubles
from libsadapt.errors import BundleError
from libsadapt.preparation.front_end import FrontEnd, Segment
from libsadapt.spectra import Preparation

FORMAT = 3
MANIFEST = "manifest.json"
MANIFEST_HASH = "manifest.xxh64"
ARRAY_TYPES = {".f32": "<f4", ".f64": "<f8", ".i64": "<i8", ".i32": "<i4", ".i16": "<i2"}


def _hash_of(path: Path) -> str:
    digest = xxhash.xxh64()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Bundle:
    """A trained model.

    Args:
        path: its folder.
        manifest: its settings, as docs/formats.md lists them.
        id: the manifest's hash, which covers every file's. Answers and generations name it.
    """

    path: Path
    manifest: dict[str, Any]
    id: str

    @classmethod
    def open(cls, model: "str | os.PathLike[str] | Bundle") -> "Bundle":
        """Raises `BundleError` if it is missing, damaged or from a newer release."""
        if isinstance(model, Bundle):
            return model
        path = Path(model)
        if not (path / MANIFEST).is_file():
            raise BundleError(
                f"{path}: not a model: `libsadapt train` makes a folder with a {MANIFEST}"
            )
        text = (path / MANIFEST).read_bytes()
        try:
            manifest = json.loads(text)
            newer = manifest["format"] > FORMAT
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise BundleError(f"{path / MANIFEST}: damaged: not a manifest") from error
        if newer:
            raise BundleError(
                f"{path}: made by a newer libsadapt (format {manifest['format']}, and this one "
                f"reads up to {FORMAT}); upgrade to use it"
            )
        bundle = cls(path, manifest, xxhash.xxh64_hexdigest(text))
        if bundle._present(MANIFEST_HASH).read_bytes().strip() != bundle.id.encode():
            raise BundleError(f"{path / MANIFEST}: damaged: its hash does not match")
        for name, facts in manifest["files"].items():
            if _hash_of(bundle._present(name)) != facts["xxh64"]:
                raise BundleError(f"{path / name}: damaged: its hash does not match")
        return bundle

    def _present(self, name: str) -> Path:
        if "/" in name or not (self.path / name).is_file():
            raise BundleError(f"{self.path}: damaged: {name} is missing")
        return self.path / name

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def files(self) -> list[Path]:
        """All that must be copied to move it."""
        return [self.path / name for name in (MANIFEST, MANIFEST_HASH, *self.manifest["files"])]

    def array(self, name: str) -> Array:
        """One of its arrays, flat and mapped from the file."""
        kind = ARRAY_TYPES[Path(name).suffix]
        if not self.manifest["files"][name]["bytes"]:
            return np.empty(0, kind)
        return np.memmap(self.path / name, kind, "r")

    @cached_property
    def wavelength(self) -> Doubles:
        """The channels that it uses, in nm."""
        return np.array(self.array("wavelength.f64"))

    @property
    def classes(self) -> tuple[str, ...]:
        """The materials that it names. Empty without a classifier."""
        return tuple(self.manifest.get("classifier", {}).get("classes", ()))

    @property
    def oxides(self) -> tuple[str, ...]:
        """The analytes that it measures. Empty without a composition model."""
        return tuple(self.manifest.get("composition", {}).get("oxides", ()))

    @property
    def preparation(self) -> Preparation:
        """How it prepares a spectrum."""
        return self.front_end.preparation

    @property
    def front_end(self) -> FrontEnd:
        """The host's twin of its front end."""
        return front_end_of(self.manifest["front_end"], self.wavelength)


def front_end_of(settings: dict[str, Any], wavelength: Doubles) -> FrontEnd:
    """The twin of the front end that a manifest's section describes."""
    chosen = dict(settings["preparation"])
    for spans in ("keep", "mask"):
        chosen[spans] = tuple(map(tuple, chosen[spans]))
    chosen["detector_borders"] = tuple(chosen["detector_borders"])
    segments = tuple(Segment(**segment) for segment in settings["segments"])
    width, weak_below = settings["bin_width"], settings["weak_below"]
    stretches = settings.get("noise_stretches", 1)
    return FrontEnd(Preparation(**chosen), wavelength, segments, width, weak_below, stretches)
