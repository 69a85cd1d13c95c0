"""Bringing a deployment's kept spectra home, in files that `train` takes."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from libsadapt.arrays import Indices
from libsadapt.client.origins import FIELDS
from libsadapt.client.protocol import Fields
from libsadapt.client.session import Session
from libsadapt.deployment.pulled_facts import with_facts
from libsadapt.deployment.pulling import acknowledge
from libsadapt.deployment.spectra_file import (
    IDENTITY,
    TOLD,
    Shots,
    check_addable,
    joined,
    note_of,
    read_shots,
    write_shots,
)
from libsadapt.errors import InputError
from libsadapt.progress import log, progress
from libsadapt.spectra import Spectra
from libsadapt.spectra.stored import Spool

SHOTS_IN_REPLY = 256


def check_target(path: Path) -> None:
    """Refuse a path that spectra cannot be added to, before anything is pulled."""
    if path.suffix.lower() != ".npz":
        raise InputError(f"{path}: the spectra go in an .npz file; end the name in .npz")
    for file in _files(path):
        check_addable(file)


def pull_spectra(session: Session, path: Path, again: bool = False) -> dict[Path, int]:
    """Add the spectra and facts that `path` lacks, and say how many spectra each file then has.

    They stay as recorded, so those on a second axis go in `NAME-2.npz`, and so on.
    """
    status = session.status()
    device, kept = status["device"], status["kept"]
    notes = {file: note_of(file) or {"pulled": {}} for file in _files(path)}
    now = [kept["last"], status["log"]["last_id"]]
    before = max([[0, 0], *(note["pulled"].get(device, [0, 0]) for note in notes.values())])
    # Files can be ahead only of a deployment that was put back from a copy.
    before = [0, 0] if again or before > now else before
    if before == now and all("spectra" in note for note in notes.values()):
        sizes = {file: note["spectra"] for file, note in notes.items()}
    else:
        earlier = {file: read_shots(file) for file in notes}
        facts = json.loads(session.request("spectra_facts", after=before[0], since=before[1])[1])
        current = _brought_up_to_date(session, status, facts, before[0], earlier, path)
        changed = [file for file, shots in current.items() if shots is not earlier.get(file)]
        for file in changed:
            pulled = notes.get(file, {}).get("pulled", {})
            # Only the last says that this pull is complete.
            write_shots(
                current[file], file, pulled | ({device: now} if file == changed[-1] else {})
            )
        sizes = {file: len(shots.identity) for file, shots in current.items()}
    if kept["dropped_unpulled"]:
        log.warning("%d older spectra had made way before this pull", kept["dropped_unpulled"])
    acknowledge(session, spectra=kept["last"], facts=now[1])
    return sizes


def _brought_up_to_date(
    session: Session,
    status: Fields,
    facts: Fields,
    after: int,
    earlier: dict[Path, Shots],
    path: Path,
) -> dict[Path, Shots]:
    """Each file's shots. Those of a file that needs no change are the very ones that were given."""
    device, spool = status["device"], Spool()
    pages = [_shots(*page, device, spool) for page in _kept_pages(session, status["kept"], after)]
    wanted = np.array(facts["unkept"], IDENTITY["hash"])
    for shots in (*earlier.values(), *pages):
        wanted = wanted[~np.isin(wanted, shots.identity["hash"])]
    labelled = _labelled_pages(session, [digest.decode() for digest in wanted.tolist()])
    by_axis: dict[bytes, list[Shots]] = {}
    for page in [*(_shots(*page, device, spool) for page in labelled), *pages]:
        by_axis.setdefault(page.spectra.wavelength.tobytes(), []).append(page)

    current = dict(earlier)
    for axis, parts in by_axis.items():
        target = next(
            file
            for file in _names(path)
            if file not in current or current[file].spectra.wavelength.tobytes() == axis
        )
        if target not in current and target.exists():
            check_addable(target)
            earlier[target] = current[target] = read_shots(target)
            if current[target].spectra.wavelength.tobytes() != axis:
                raise InputError(f"{target}: has spectra on another axis; choose another name")
        current[target] = _with_new(current.get(target), joined(parts, target.name), target.name)
    return {file: with_facts(shots, facts, status, file) for file, shots in current.items()}


def _kept_pages(session: Session, kept: Fields, after: int) -> Iterator[tuple[Fields, bytes]]:
    after, last = max(after, kept["first"] - 1), kept["last"]
    missing = last - after
    with progress("Pulling spectra", missing) as advance:
        while after < last:
            reply, data = session.request(
                "spectra", after=after, through=last, limit=SHOTS_IN_REPLY
            )
            if not (shots := reply["shots"]):
                break
            yield reply, data
            missing, after = missing - len(shots), shots[-1]["number"]
            advance(len(shots))
    if missing:
        log.warning("%d spectra are damaged on the device, or made way meanwhile", missing)


def _labelled_pages(session: Session, hashes: list[str]) -> Iterator[tuple[Fields, bytes]]:
    while hashes:
        reply, data = session.request("spectra", hashes=hashes, limit=SHOTS_IN_REPLY)
        if not (given := {shot["hash"] for shot in reply["shots"]}):
            log.warning("%d labelled or assayed spectra are damaged on the device", len(hashes))
            return
        yield reply, data
        hashes = [digest for digest in hashes if digest not in given]


def _shots(reply: Fields, data: bytes, device: str, spool: Spool) -> Shots:
    shots = reply["shots"]
    channels = len(data) // (8 + 4 * len(shots))
    fields: Fields = {"shot": [shot["position"] for shot in shots]}
    for key, name in FIELDS.items():
        if any(key in shot for shot in shots):
            unknown = {"x": np.nan, "y": np.nan, "index": 0}.get(key, "")
            fields[name] = [shot.get(key, unknown) for shot in shots]
    if any(shot["saturated"] for shot in shots):
        fields["saturated"] = [shot["saturated"] for shot in shots]
    counts = spool.keep(np.frombuffer(data, "<f4", offset=8 * channels).reshape(-1, channels))
    identity = [(shot["hash"], device, max(shot["number"], 0), shot["spot"]) for shot in shots]
    axis = np.frombuffer(data, "<f8", channels).copy()
    return Shots(Spectra(counts, axis, **fields), np.array(identity, IDENTITY))


def _with_new(earlier: Shots | None, new: Shots, name: str) -> Shots:
    if earlier is None:
        return _with_whole_spots(new, 0)
    had = earlier.identity
    numbers = had["number"][(had["device"] == new.identity["device"][0]) & (had["number"] > 0)]
    new = new.take(~np.isin(new.identity["number"], numbers))
    if not len(new.identity):
        return earlier
    # A row that is no known answer gives way to its answer, which keeps what was said of it.
    same = (had["number"] == 0) & np.isin(had["hash"], new.identity["hash"])
    for field in TOLD:
        said = same & (earlier.texts(field) != "")
        values = zip(had["hash"][said].tolist(), earlier.texts(field)[said].tolist(), strict=True)
        new = new.told(field, new.identity["hash"], dict(values))
    return _with_whole_spots(joined([earlier.take(~same), new], name), int((~same).sum()))


def _with_whole_spots(shots: Shots, first: int) -> Shots:
    """From row `first` on, a spot whose first shots have gone must not pass for the one before."""
    assert shots.spectra.shot is not None
    positions: Indices = shots.spectra.shot.copy()
    spots = shots.identity[["device", "spot"]].tolist()
    for row in first + np.flatnonzero(positions[first:] > 0):
        if not (row and spots[row] == spots[row - 1] and 0 <= positions[row - 1] < positions[row]):
            positions[row] = -1
    return replace(shots, spectra=replace(shots.spectra, shot=positions))


def _names(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in count(2))


def _files(path: Path) -> list[Path]:
    """It, and those after it that a pull wrote for other axes."""
    there = takewhile(Path.exists, _names(path))
    return [file for file in there if file == path or note_of(file) is not None]
