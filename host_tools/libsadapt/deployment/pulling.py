"""Bringing a deployment's log home."""

import csv
import io
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from libsadapt.client.protocol import Fields
from libsadapt.client.session import Refusal, Session
from libsadapt.deployment.labels import sequence_ranges
from libsadapt.deployment.pulled_table import AMENDABLE, ShotTable, SpotTable, numbers_in
from libsadapt.deployment.saved_table import Cells, Row
from libsadapt.progress import log, progress

ENTRIES_IN_REPLY = 1000
RANGES_IN_REQUEST = 4096
DAMAGED = "%d answers are damaged on the device's storage, and are left out"


class Pulled(int):
    """How many rows `pull` added.

    Attributes:
        refused: how many of those are files that could not be used.
        updated: in a table of spots, how many earlier rows were brought up to date.
        superseded: in a table of shots, how many rows were answered again, undone or amended.
        spectra: how many spectra each `.npz` now has.
    """

    refused: int = 0
    updated: int = 0
    superseded: int = 0
    spectra: dict[Path, int]


def entries_of(session: Session, kinds: Sequence[str], after: int = 0) -> Iterator[Fields]:
    """The log's entries of these kinds, oldest first."""
    while lines := session.request("log", kinds=kinds, after=after, limit=ENTRIES_IN_REPLY)[1]:
        for entry in map(json.loads, lines.splitlines()):
            after = entry["id"]
            yield entry


def pull_shots(session: Session, path: Path, again: bool, revised: bool) -> Pulled:
    """Add the answers to a table of shots, and then tell the device."""
    table, logged = ShotTable(path), session.status()["log"]
    acknowledged, last = logged["acknowledged"], logged["last"]
    wanted: Fields = {"pulled": 0 if again else acknowledged, "revised": revised}
    first_page = session.request("table", after=0, **wanted)
    columns = first_page[0]["columns"]

    def rows() -> Iterator[Cells]:
        unread, numbers = last - acknowledged, numbers_in(columns)
        with progress("Pulling answers", unread) as advance:
            for row in _rows(session, first_page, wanted):
                sequence, replaces = numbers(row)
                if (sequence or replaces) > last:
                    break
                if acknowledged < sequence:
                    unread -= 1
                    advance(1)
                yield row
        if unread:
            log.warning(DAMAGED, unread)

    added = table.add(columns, rows())
    acknowledge(session, through=last, until=first_page[0]["until"])
    pulled = Pulled(added.total())
    pulled.refused = added["refused"]
    question = f"superseded on {logged['id']} at {first_page[0]['until']}"
    if (count := table.file.recall(question)) is None:
        table.file.remember(question, count := _superseded(session, table, logged) if last else 0)
    pulled.superseded = count
    return pulled


def pull_spots(session: Session, path: Path, again: bool) -> Pulled:
    """Bring a table of spots up to date, and then tell the device."""
    table, logged = SpotTable(path), session.status()["log"]
    since = table.newest_change(logged["id"])
    # A table can be ahead only of a deployment that was put back from a copy.
    since = since if since <= logged["last_id"] else 0
    wanted: Fields = {"per_spot": True, "since": 0 if again else since}
    first_page = session.request("table", after=0, **wanted)
    reply, cleared = first_page[0], _cleared(session, since)
    with progress("Pulling spots"):
        rows = _rows(session, first_page, wanted | {"until": reply["until"]})
        added, updated = table.update(reply["columns"], rows, cleared)
    table.file.remember(logged["id"], reply["until"])
    acknowledge(session, spots=reply["through"], until=reply["until"])
    pulled = Pulled(added.total())
    pulled.refused, pulled.updated = added["refused"], updated
    return pulled


def acknowledge(session: Session, **stored: int) -> None:
    """Tell the device what is on this computer's storage."""
    try:
        session.request("acknowledge", b"", **stored)
    except Refusal as refusal:
        # On a full disk. They are here, and the next pull adds none of them twice.
        log.warning("%s; the device will offer these again", refusal)


def _rows(session: Session, first_page: tuple[Fields, bytes], wanted: Fields) -> Iterator[Cells]:
    page, text = first_page
    while True:
        if page.get("damaged"):
            log.warning(DAMAGED, page["damaged"])
        if not text:
            return
        yield from csv.reader(io.StringIO(text.decode(), ""))
        page, text = session.request("table", after=page["last"], **wanted)


def _superseded(session: Session, table: ShotTable, logged: Fields) -> int:
    reply, lines = session.request("superseded", answers=[[1, logged["last"]]], amended=True)
    if not reply["count"] and not lines:
        return 0
    sequences, count = table.answers_of(logged["id"], list(map(json.loads, lines.splitlines())))
    ranges = sequence_ranges(sequences)
    for start in range(0, len(ranges), RANGES_IN_REQUEST):
        part = ranges[start : start + RANGES_IN_REQUEST]
        count += session.request("superseded", answers=part)[0]["count"]
    return count


def _cleared(session: Session, since: int) -> Callable[[Row, str], bool]:
    """Whether the operator has emptied a spot's cell since an entry."""
    ranges: dict[str, list[list[int]]] = {name: [] for name in AMENDABLE}
    for entry in entries_of(session, ["amendment"], since):
        for name in AMENDABLE:
            if entry.get(name) == "":
                ranges[name] += entry["answers"]
    return lambda row, name: any(
        first <= int(row["last_sequence"]) and int(row["sequence"]) <= last
        for first, last in ranges[name]
    )
