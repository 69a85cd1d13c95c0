"""The user's labels on a deployment."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import groupby
from typing import Any

from libsadapt.client.origins import origin_of
from libsadapt.client.protocol import Fields
from libsadapt.client.session import Session, rows_in_frame
from libsadapt.errors import InputError
from libsadapt.progress import log
from libsadapt.spectra import Spectra

MOST_SHOTS = 4096
RANGE = re.compile(r"\s*(\d{1,12})(?:\s*[-–]\s*(\d{1,12}))?\s*")


@dataclass(frozen=True)
class Label:
    """A label that is in force.

    Args:
        id: its entry in the log, which `unlabel` takes.
        label: the class.
        shots: how many it has, less any that a newer label took over.
        time: when it was given, in UTC.
        learnt: whether an adaptation has used it.
        source: its first shot's file.
        answers: the answers that it was given for, as `--answers` spells them, or "".
    """

    id: int
    label: str
    shots: int
    time: str
    learnt: bool
    source: str
    answers: str

    @classmethod
    def of(cls, reply: Fields) -> "Label":
        ranges = (f"{a}-{b}" if a < b else str(a) for a, b in reply["answers"] or ())
        values: Fields = reply | {"answers": ",".join(ranges)}
        return cls(**{field.name: values[field.name] for field in fields(cls)})


@dataclass(frozen=True)
class Rollback:
    """What a rollback did.

    Args:
        generation: the one that answers now. It is a new one if the chosen generation rested on
            a label or a standardization that has since been taken back.
        labels: those that came after the chosen generation, and went with it.
        classes: the added classes that went with them.
        standardizations: the ids in the log of those that went.
        restored: the labels that an earlier rollback had set aside, and that are back.
        assays: the ids in the log of the tables of assays that went.
    """

    generation: int
    labels: tuple[Label, ...]
    classes: tuple[str, ...]
    standardizations: tuple[int, ...]
    restored: tuple[Label, ...]
    assays: tuple[int, ...]


def labels_in_force(session: Session) -> tuple[Label, ...]:
    """Oldest first."""
    return tuple(map(Label.of, session.request("labels")[0]["labels"]))


def sequence_ranges(answers: str | Iterable[int]) -> list[list[int]]:
    """`"120-127,131"`, or the numbers themselves, as the first and last of each run."""
    if not isinstance(answers, str):
        numbered = enumerate(sorted(set(map(int, answers))))
        runs = ([n for _, n in run] for _, run in groupby(numbered, lambda at: at[1] - at[0]))
        return [[run[0], run[-1]] for run in runs]
    ranges = []
    for part in answers.split(","):
        found = RANGE.fullmatch(part)
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        if not 0 < first <= last:
            raise InputError(f"answers are named by their `sequence`, as 120-127,131; not {part!r}")
        ranges.append([first, last])
    return ranges


def label_spectra(session: Session, sets: Sequence[Spectra], **request: object) -> int:
    """Give all of `sets` one label, and return how many shots were good enough."""
    if sum(map(len, sets)) > MOST_SHOTS:
        raise InputError(f"a label may have at most {MOST_SHOTS:,} shots; a few dozen are enough")
    used = 0
    for spectra in sets:
        session.set_axis(spectra.wavelength, spectra.name)
        size = rows_in_frame(len(spectra.wavelength))
        for first in range(0, len(spectra), size):
            stop = min(first + size, len(spectra))
            session.send_rows(
                "label",
                spectra.rows(first, stop),
                None if spectra.shot is None else spectra.shot[first:stop],
                origin=origin_of(spectra, first, stop),
                more=spectra is not sets[-1] or stop < len(spectra),
                **request,
            )
            used += told_of(session.receive()[0])
    return used


def told_of(reply: Fields) -> int:
    """Pass on what the runtime says of a label, and return how many shots it used."""
    if replaced := reply.get("replaced"):
        log.info("It takes these shots over from label %s", ", ".join(map(str, replaced)))
    if other := reply.get("contradicted"):
        log.warning(
            "the model is sure that these shots are not %r: it calls %d of the %d %r. The label is "
            "taken. If it is a mistake: libsadapt unlabel %d",
            *(reply["label"], other["shots"], reply["shots"], other["label"], reply["id"]),
        )
    if needed := reply.get("shots_needed"):
        log.warning(
            "%r becomes a class once %d more good shots have that label; about 20 in all are best",
            *(reply["label"], needed),
        )
    return int(reply["used"])


def undo(session: Session, op: str, **request: Any) -> Fields:
    """Take something back, say what became of the answers that rested on it, and give the entry."""
    entry = session.request(op, **request)[0]
    if again := entry["answered_again"]:
        log.info("%s answers were given again; `pull --per-spot` has them", f"{again:,}")
    if marked := entry["marked"]:
        log.warning("%s answers rested on it, and carry the warning `undone`", f"{marked:,}")
    return entry
