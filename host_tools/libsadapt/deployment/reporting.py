"""Fetching what a deployment's report shows."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from libsadapt.client.protocol import Fields
from libsadapt.client.reasons import RECENT_ANSWERS, worth_explaining
from libsadapt.client.session import Session
from libsadapt.deployment.pulling import entries_of
from libsadapt.evaluation.stream.result import Example, Shot
from libsadapt.progress import progress
from libsadapt.reports.stream.logged_answers import LoggedAnswer, decode_answers

EXAMPLES = 4
ANSWERS_IN_REPLY = 4000


def write_report(session: Session, device: str, path: Path) -> None:
    """Write the page from the log and a few of the kept spectra."""
    # The other commands need not wait for the pages' imports.
    from libsadapt.reports.page import check_page_name
    from libsadapt.reports.stream.deployment import KINDS, write_deployment_report

    check_page_name(path)
    status = session.status()
    with progress(f"Reading the log of {device}"):
        examples = _examples(session, status["kept"])
        reasons = _reasons(session, status)
        others = list(entries_of(session, KINDS))
        write_deployment_report(device, status, _answers(session), others, examples, reasons, path)


def _answers(session: Session) -> Iterator[list[LoggedAnswer]]:
    wanted: Fields = {"kinds": ["answer"], "as_stored": True, "limit": ANSWERS_IN_REPLY}
    session.send("log", after=0, **wanted)
    while lines := session.receive()[1]:
        # The device looks for the next page while this one is decoded.
        last = decode_answers(lines[lines.rfind(b"\n", 0, -1) + 1 :])[-1]
        session.send("log", after=last.id, **wanted)
        yield decode_answers(lines)


def _reasons(session: Session, status: Fields) -> dict[Shot, str]:
    lines = session.request("log", spots=True, before=0, limit=RECENT_ANSWERS)[1].splitlines()
    spots = [
        spot
        for spot in map(json.loads, lines[::-1])
        if spot.get("has_spectra")
        and spot["model"] == status["model"]
        and spot["generation"] in status["generations"]
    ]
    labels, warnings = ([spot.get(key, "") for spot in spots] for key in ("label", "warning"))
    reasons = {}
    for spot in (spots[place] for place in worth_explaining(labels, warnings)):
        number = spot.get("sequence") or spot["answers"][0]
        name = Shot(spot.get("source", ""), spot.get("index", 0), number)
        reasons[name] = session.request("explain", id=spot["id"])[0]["text"]
    return reasons


def _examples(session: Session, kept: Fields) -> dict[Shot, Example]:
    examples = {}
    for number in np.unique(
        np.linspace(kept["first"], kept["last"], EXAMPLES).astype(int)
    ).tolist():
        reply, data = session.request("spectra", after=max(number - 1, 0), limit=1)
        for shot in reply["shots"]:
            channels = len(data) // 12
            axis, counts = np.frombuffer(data, "<f8", channels), data[8 * channels :]
            name = Shot(shot.get("source", ""), shot.get("index", 0), shot["number"])
            examples[name] = Example(shot["number"], axis, np.frombuffer(counts, "<f4"))
    return examples
