"""The rows of numbers that the runtime answers with, read by the names that its `hello` gives."""

from dataclasses import fields
from typing import Any

import numpy as np

from libsadapt.arrays import Array, Floats, Names
from libsadapt.bundle import Bundle
from libsadapt.client.answers import Answers
from libsadapt.client.protocol import Fields

OF_SPOTS = ("shots", "good_shots", "agreement")


def answers_from(
    bundle: Bundle, hello: Fields, origin: dict[str, Array], per_spot: bool, table: Floats
) -> Answers:
    """Name the numbers, and leave out what the model cannot give."""
    places: dict[str, Any] = {}
    for place, cell in enumerate(hello["row"]):
        name, of_analyte, _ = cell.partition(":")
        places[name] = [*places.get(name, ()), place] if of_analyte else place
    lacking = [
        *(() if bundle.classes else ("label", "confidence", "agreement")),
        *(() if "density" in bundle.manifest else ("novelty", "novel")),
        *(() if per_spot else OF_SPOTS),
    ]
    columns: dict[str, Any] = {
        name: _decoded(name, table[:, place], hello)
        for name, place in places.items()
        if _unranked(name) not in lacking
    }
    more = {name: columns.pop(name) for name in [*columns] if name not in _FIELDS}
    return Answers(oxides=bundle.oxides, model=bundle.id, more=more, **(columns | origin))


_FIELDS = {field.name for field in fields(Answers)}


def _unranked(name: str) -> str:
    return name.rstrip("23")


def _decoded(name: str, values: Floats, hello: Fields) -> Array:
    match _unranked(name):
        case "status":
            return _named(hello["statuses"], values)
        case "label":
            return _named([*hello["classes"], ""], values)
        case "mark":
            return _named(hello["marks"], values)
        case "warning":
            return _warnings(hello["warnings"], values)
        case "novel":
            return values > 0
        case "generation" | "shots" | "good_shots":
            return values.astype(np.int64)
    # A copy of its own is stored and read in one piece.
    return np.ascontiguousarray(values)


def _named(names: list[str], codes: Floats) -> Names:
    used, which = np.unique(codes.astype(np.int64), return_inverse=True)
    # Only as wide as the names that occur, since most marks are empty.
    return np.array([names[code] for code in used], np.str_)[which].reshape(codes.shape)


def _warnings(names: list[str], bits: Floats) -> Names:
    sets, which = np.unique(bits.astype(np.int64), return_inverse=True)
    texts = [" ".join(n for bit, n in enumerate(names) if code >> bit & 1) for code in sets]
    return np.array(texts, np.str_)[which]
