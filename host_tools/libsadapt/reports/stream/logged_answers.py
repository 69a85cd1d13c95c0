"""A deployment's logged answers as columns. Only what a report shows is decoded."""

from collections.abc import Sequence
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

    found = [analyte for entry in entries for analyte in entry.oxides]
    names = [one.name for one in found]
    places = {name: place for place, name in enumerate(dict.fromkeys(names))}
    rows = np.repeat(np.arange(len(entries)), [len(entry.oxides) for entry in entries])
    cells = rows, np.fromiter(map(places.__getitem__, names), int)
    marks = np.array([one.mark for one in found], np.str_)
    content = np.full((len(entries), len(places)), np.nan, np.float32)
    mark = np.zeros(content.shape, marks.dtype)
    content[cells], mark[cells] = np.array([one.content for one in found], np.float32), marks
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
        mark=mark,
        warning=column("warning", np.str_),
    )
