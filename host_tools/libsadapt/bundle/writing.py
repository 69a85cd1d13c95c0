"""Writing a bundle, whole or not at all."""

import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from libsadapt.bundle.bundle import ARRAY_TYPES, FORMAT, MANIFEST, MANIFEST_HASH, Bundle
from libsadapt.bundle.part import Part
from libsadapt.errors import InputError
from libsadapt.staging import staged_folder


def check_destination(path: Path, overwrite: bool) -> None:
    """Refuse a place where a bundle would replace anything that the user did not give up."""
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    if not (path / MANIFEST_HASH).exists():
        raise InputError(f"{path}: exists and is not a model; choose another --out")
    if not overwrite:
        raise InputError(f"{path}: a model is already there; pass --overwrite to replace it")
    for file in path.iterdir():
        if file.name not in (MANIFEST, MANIFEST_HASH) and file.suffix not in (".pte", *ARRAY_TYPES):
            raise InputError(f"{file}: is no part of the model, and would be lost; move it away")


def write_bundle(
    path: Path, facts: Mapping[str, Any], parts: Mapping[str, Part], *, overwrite: bool = False
) -> Bundle:
    """Write these parts, under a manifest that begins with `facts`."""
    manifest = {"format": FORMAT, "executorch": version("executorch"), **facts}
    files = {}
    with staged_folder(path) as folder:
        for part_name, part in parts.items():
            manifest[part_name] = dict(part.settings)
            for name, content in part.files.items():
                if not isinstance(content, bytes):
                    content = np.asarray(content, ARRAY_TYPES[Path(name).suffix]).tobytes()
                (folder / name).write_bytes(content)
                files[name] = {"bytes": len(content), "xxh64": xxhash.xxh64_hexdigest(content)}
        text = json.dumps(manifest | {"files": files}, indent=1, allow_nan=False).encode()
        (folder / MANIFEST).write_bytes(text)
        (folder / MANIFEST_HASH).write_text(xxhash.xxh64_hexdigest(text) + "\n")
        check_destination(path, overwrite)
    return Bundle.open(path)
