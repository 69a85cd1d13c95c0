"""A deployment's logged answers as columns. Only what a report shows is decoded."""

from collections.abc import Sequence
from itertools import chain
from operator import attrgetter

import msgspec
import numpy as np

from libsadapt.arrays import Array
from libsadapt.client.answers import Answers


class _Analyte(msgspec.Struct, gc=False):
    name: str
    content: float | None = None
    mark: str = ""


class LoggedAnswer(msgspec.Struct, gc=False):
    """An `answer` entry."""

    id: int
    sequence: int
    time: str
    source: str = ""
    index: int = 0
    status: str = "ok"
    generation: int = 0
    label: str | None = None
    confidence: float | None = None
    novelty: float | None = None
    novel: bool | None = None
    warning: str = ""
    oxides: list[_Analyte] = []


decode_answers = msgspec.json.Decoder(LoggedAnswer).decode_lines


def as_answers(entries: Sequence[LoggedAnswer]) -> Answers:
    """With a column for each analyte that any of them has."""

    def column(name: str, kind: type) -> Array:
        return np.array(list(map(attrgetter(name), entries)), kind)

    analytes = list(map(attrgetter("oxides"), entries))
    found = list(chain.from_iterable(analytes))
    names, marks = (list(map(attrgetter(key), found)) for key in ("name", "mark"))
    places, kinds = _numbered(names), _numbered(["", *marks])
    rows = np.repeat(np.arange(len(entries)), list(map(len, analytes)))
    cells = rows, np.fromiter(map(places.__getitem__, names), int, len(names))
    content = np.full((len(entries), len(places)), np.nan, np.float32)
    content[cells] = np.array(list(map(attrgetter("content"), found)), np.float32)
    kind = np.zeros(content.shape, np.int64)
    kind[cells] = np.fromiter(map(kinds.__getitem__, marks), int, len(marks))
    return Answers(
        column("source", np.str_),
        column("index", np.int64),
        column("status", np.str_),
        column("generation", np.int64),
        label=np.array([entry.label or "" for entry in entries]),
        confidence=column("confidence", np.float32),
        novelty=column("novelty", np.float32),
        novel=column("novel", np.bool_),
        oxides=tuple(places),
        content=content,
        mark=np.array(list(kinds)).take(kind),
        warning=column("warning", np.str_),
    )


def _numbered(texts: Sequence[str]) -> dict[str, int]:
    return {text: place for place, text in enumerate(dict.fromkeys(texts))}
