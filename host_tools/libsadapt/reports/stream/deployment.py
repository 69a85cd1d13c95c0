"""The report of a deployment: a stream's, made from its log."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np

from libsadapt.client.protocol import Fields
from libsadapt.evaluation.stream.result import Batch, Decision, Example, Shot
from libsadapt.evaluation.stream.stored_list import StoredList
from libsadapt.reading.recording import listed
from libsadapt.reports.control_chart import control_chart, verdict
from libsadapt.reports.page import Block, Page, Section, Table, Tile, write_page
from libsadapt.reports.stream.inputs import Inputs
from libsadapt.reports.stream.logged_answers import LoggedAnswer, as_answers
from libsadapt.reports.stream.report import (
    count_tiles,
    example_section,
    reason_section,
    run_sections,
)
from libsadapt.reports.stream.run import DEPLOYED, Run

EVENTS = (
    *("refusal", "label", "retraction", "rollback", "hold", "note", "amendment"),
    *("check", "standardization", "assay", "takeover"),
)
KINDS = ("decision", *EVENTS)
MOST_EVENTS = 2000


def write_deployment_report(
    device: str,
    status: Fields,
    answers: Iterable[Sequence[LoggedAnswer]],
    others: Sequence[Fields],
    examples: Mapping[Shot, Example],
    reasons: Mapping[Shot, str],
    path: Path,
) -> None:
    """Write one self-contained page, from the status, the log's answers and its other `KINDS`."""
    log = _Log(answers, others)
    run = Run(log.batches, log.count, tuple(log.classes), (DEPLOYED,), log.decisions)
    inputs = Inputs(run)
    subtitle = f"Model {status['model']} on {device} · adaptation {status['adapt']}"
    if log.count:
        first, last = log.ends
        subtitle += f" · {_time(first.time)} to {_time(last.time)} UTC"
        refused = sum(one["kind"] == "refusal" and not one["after"] for one in log.events)
        if dropped := first.sequence - 1 - refused:
            subtitle += f" · the log no longer has its first {dropped:,} answers"
    tiles = [
        *count_tiles(log.count, inputs),
        Tile("Refused files", f"{sum(one['kind'] == 'refusal' for one in log.events):,}"),
        Tile("Generation", str(status["generation"]), "answers now"),
        Tile("Labels", f"{status['labels']:,}", "in force"),
    ]
    more = [
        Section("Checks of standards", control_chart(log.events)),
        Section("What was done", _events(log.events)),
        reason_section(reasons, inputs),
        example_section({inputs.name_of(shot): one for shot, one in examples.items()}),
    ]
    write_page(
        Page("Deployment report", subtitle, run_sections(run, inputs, {}, more), tiles), path
    )


class _Log:
    """The log, gone through once. Its answers wait in a scratch file."""

    def __init__(self, answers: Iterable[Sequence[LoggedAnswer]], others: Sequence[Fields]) -> None:
        self.count = 0
        self.ends: list[LoggedAnswer] = []
        self.classes: dict[str, None] = {}
        self.batches: StoredList[Batch] = StoredList()
        ids = np.array([entry["id"] for entry in others], np.int64)
        before = np.zeros(len(others), np.int64)
        for page in answers:
            columns = as_answers(page)
            self.batches.append(Batch(columns, columns, None, None))
            self.classes |= dict.fromkeys(entry.label for entry in page if entry.label)
            self.ends = [*(self.ends or page)[:1], page[-1]]
            self.count += len(page)
            before += np.searchsorted([entry.id for entry in page], ids)
        self.decisions: list[Decision] = []
        self.events: list[Fields] = []
        for entry, after in zip(others, before.tolist(), strict=True):
            if entry["kind"] == "decision":
                self.decisions.append(Decision.of(entry | {"spectra": after}))
            else:
                self.events.append(entry | {"after": after})
            if entry["kind"] == "rollback":
                self._roll_back(entry["generation"], after)

    def _roll_back(self, generation: int, after: int) -> None:
        drifts = {one.generation: one.drift for one in self.decisions}
        drift = drifts.get(generation, "")
        self.decisions.append(Decision(after, generation, False, "rolled back", drift, 0.0))


def _events(events: Sequence[Fields]) -> list[Block]:
    rows = [
        (_time(one["time"]), f"{one['after']:,}", _worded(one)) for one in events[-MOST_EVENTS:]
    ]
    caption = f"The last {len(rows):,} of {len(events):,}." if len(rows) < len(events) else ""
    return [Table("", ("Time, UTC", "After answer", "What"), rows, caption)] if rows else []


def _time(stamp: str) -> str:
    return stamp[:19].replace("T", " ")


def _worded(event: Fields) -> str:
    match event["kind"]:
        case "refusal":
            return f"refused {event['source']}: {event['error']}"
        case "label":
            return f"label {event['id']}: {event['shots']:,} shots are {event['label']}"
        case "retraction":
            return f"took back label {', '.join(map(str, event['labels']))}"
        case "rollback":
            return f"rolled back to generation {event['generation']}"
        case "check":
            return f"check {verdict(event)}"
        case "standardization":
            return f"standardization {event['id']}: {event['reason']}"
        case "assay" if "undoes" in event:
            return "took back the newest assays"
        case "assay":
            names = listed([each["name"] for each in event["assays"]], 3)
            outcome = "corrected" if event["accepted"] else "did not change"
            return f"assays of {names}, which {outcome} the contents"
        case "amendment":
            said = (f"{key} {event[key]!r}" for key in ("site", "sample", "note") if key in event)
            return f"amended {event['spots']:,} spots: {', '.join(said)}"
        case "takeover":
            lost = (each["reason"] for each in event["not_carried"])
            return " ".join([f"model {event['model']} took over.", *lost])
        case "hold":
            return "held adaptation off" if event["held"] else "allowed adaptation again"
    return f"note: {event['text']}"
