"""Valid inputs for each target, made from what the runtime writes today."""

import json
import struct
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from bench.robustness.fuzz.stock import (
    DRIFTED,
    HOME,
    STANDARD_NAMES,
    STANDARDS,
    STRANGER,
    coarse_spectra,
    standardizing,
    stored,
)
from bench.robustness.specimens import FORMAT_1, FORMAT_2
from libsadapt.client.protocol import LENGTHS, Fields
from libsadapt.deployment.inbox_file import HEADER

HASH_DIGITS = 16
# The targets put the right length, hash and model in place of these.
LENGTH, HASH, MODEL = b"****", b"*" * HASH_DIGITS, b"$MODEL"
ORIGIN = {"source": "a", "site": ["b", "É"], "x": 1.5, "index": [4, 2], "fired": "2026-01-01"}
NO_EDIT = [[0, 0, 0]]
ORDERS: list[Fields] = [
    {"op": "adapt"},
    {"op": "rollback", "generation": 1},
    {"op": "standardize", "undo": True},
]


def _lines(*objects: Fields) -> bytes:
    return b"".join(json.dumps(each, separators=(",", ":")).encode() + b"\n" for each in objects)


def _portable(stock: Path, seed: bytes) -> bytes:
    return seed.replace((stock / "model/manifest.xxh64").read_bytes().strip(), MODEL)


def _header(record: bytes) -> Any:
    return json.loads(record.split(b"\n")[0])


def _shortened(entries: Iterable[Fields]) -> list[Fields]:
    return [each | {"oxides": each["oxides"][:1]} if "oxides" in each else each for each in entries]


def _old_entries(log: Path) -> list[Fields]:
    return _shortened(json.loads(line[HASH_DIGITS:]) for line in log.read_bytes().splitlines())


def _young_entries(stock: Path) -> list[Fields]:
    rows = stored(stock / "young", "SELECT entry FROM entries ORDER BY id")
    return _shortened(json.loads(entry) for (entry,) in rows)


def frames(stock: Path) -> Iterator[bytes]:
    def frame(fields: Fields, data: bytes = b"") -> bytes:
        return LENGTHS.pack(len(_lines(fields)), len(data)) + _lines(fields) + data

    spectra = coarse_spectra()
    axis = frame({"op": "axis"}, spectra.wavelength.tobytes())
    yield frame({"op": "hello", "protocol": 2}) + frame({"op": "front_end"}, b"data")
    yield axis + frame({"op": "answer", "shots": [0, 1]}, spectra.rows(0, 2).tobytes())
    yield axis + frame({"op": "explain"}, spectra.rows(0, 1).tobytes())
    yield frame({"op": "stop"}) + LENGTHS.pack(2, 1 << 22) + b"{}"


def requests(stock: Path) -> Iterator[bytes]:
    two = {"_rows": [HOME, 2]}
    answer = {"op": "answer", "shots": [0, 1], **two}
    extras = dict.fromkeys(["frozen", "features", "prepared", "explain"], True)
    standard = {"standard": STANDARD_NAMES[0], "_rows": [STANDARDS, 5], "first": True}
    certified = {"standard": "a", "certificate": {"SiO2": 50.0}, "label": "basalt", **two}
    young = _young_entries(stock)
    scripts: list[list[Fields]] = [
        [{"op": "hello", "protocol": 2}, answer | extras | {"origin": ORIGIN}, {"op": "status"}],
        [answer | {"saturated": [0, 1], "source": "a", "index": 3, "_edits": NO_EDIT}],
        [{"op": "axis", "_axis": True, "_edits": NO_EDIT}, answer, {"op": "front_end"}],
        [answer | {"spot": True, "more": True}, answer | {"more": True}, {"_restart": "none"}],
        [answer, {"op": "explain", "sequence": 1}, {"op": "explain", "id": 3}],
        [{"op": "explain", "_edits": NO_EDIT, **two}],
        [answer, {"op": "label", "label": "basalt", "answers": [[1, 2]]}, {"op": "labels"}],
        [{"op": "label", "label": "shale", "more": False, **two}, {"op": "unlabel", "ids": [1]}],
        [
            {"op": "label", "label": "ore", "new": True, "_rows": [STRANGER, 8]},
            {"op": "adapt", "background": False},
            {"op": "rollback", "generation": 0},
        ],
        [{"_restart": "dann"}, answer, {"op": "adapt", "background": True}, {"op": "stop"}],
        [{"op": "hold", "held": True}, {"op": "refuse", "origin": {"x": 1}, "error": "no"}],
        [
            answer,
            {"op": "note", "spot": 1, "text": "wet"},
            {"op": "spectra", "after": 0, "limit": 1},
        ],
        [answer, {"op": "acknowledge", "through": 1, "spectra": 1}],
        [answer, {"op": "acknowledge", "spots": 2, "until": 3, "facts": 3}],
        [
            answer,
            {"op": "amend", "answers": [[1, 2]], "sample": "S"},
            {"op": "assay", "assays": [{"name": "S", "certificate": {"SiO2": 50}}]},
            {"op": "assays"},
            {"op": "assays", "answers_of": ["S"]},
            {"op": "assay", "undo": True},
        ],
        [answer, {"op": "amend", "answers": [[1, 2]], "site": "É", "sample": "", "note": "wet"}],
        [answer, {"op": "table", "after": 0, "per_spot": True, "since": 1, "until": 3}],
        [answer, {"op": "superseded", "answers": [[1, 2]]}, {"op": "spectra", "hashes": ["0"]}],
        [{"op": "check", **standard, "more": True}, {"_restart": "none"}, {"op": "check"}],
        [answer, {"op": "log", "spots": True, "before": 0, "limit": 9, "search": "É", "spot": 1}],
        [answer, {"op": "log", "kinds": ["spot"], "after": 0, "limit": 9, "warned": True}],
        [answer, {"op": "table", "after": 0, "pulled": 1, "revised": True}],
        [{"op": "import", "entries": young[:3], "path": "", "rows": [0, 1]}],
        [{"op": "import", "entries": [{"kind": "refusal", "status": "refused", "error": "no"}]}],
        [{"op": "check", **standard, "tolerance": {"": {"relative": 0.1}}, "_edits": NO_EDIT}],
        [{"op": "check", **certified, "tolerance": {"SiO2": {"absolute": 1}}}, {"op": "standards"}],
        [{"op": "standardize", **certified, "_rows": [STANDARDS, 6], "_edits": NO_EDIT}],
        [*standardizing(), {"op": "standardize", "undo": True}],
        [{"op": "answer", "spot": True, "_rows": [DRIFTED, 56], "_edits": NO_EDIT}],
    ]
    return (_portable(stock, _lines(*script)) for script in scripts)


def inbox(stock: Path) -> Iterator[bytes]:
    spectra = coarse_spectra()
    body = spectra.wavelength.tobytes() + spectra.rows(0, 2).tobytes()
    source = struct.pack("<I1020s", 7, b"a.csv")
    origin = LENGTH + _lines(ORIGIN | {"shots": [0, 1]})
    for version, flags, rest in [(1, 1, b""), (1, 6, b"\0\1" + source), (2, 12, b"\1\0" + origin)]:
        yield HEADER.pack(b"LIBSSHOT", version, flags, len(spectra.wavelength), 2) + body + rest


def records(stock: Path) -> Iterator[bytes]:
    [(number, generation)] = stored(
        stock / "guarded", "SELECT max(number), record FROM generations"
    )
    [(_, calibration)] = stored(stock / "guarded", "SELECT max(place), record FROM timeline")
    more = {"op": "answer", "spot": True, "_rows": [HOME, 40]}
    for prefix, record, order in [
        (f"{number:012}", generation, {"op": "explain", "_rows": [HOME, 1]}),
        ("calibration-", calibration, {"op": "adapt"}),
    ]:
        patch = {"_file": prefix, "_then": order}
        yield _portable(stock, _lines(patch | _header(record)))
        yield _lines(patch | {"_edits": NO_EDIT})
    for order in ORDERS:
        yield _lines({"_file": "0", "_damage": NO_EDIT, "_then": order})
    for place in range(0, 120, 20):
        yield _lines({"_file": "ustm-", "_counts": [[place, 0, 1, 4]]})
        yield _lines({"_file": "ustm-", "_counts": [[place, 8, 1, 0]], "_then": more})
    yield _lines({"_file": "ustm-", "_edits": NO_EDIT, "_then": more})
    yield _lines({"_file": "ustm-", "_dann": True, "_counts": [[0, 0, 1, 4]]})


def database(stock: Path) -> Iterator[bytes]:
    """The start and the end of each table's first page, in words of four bytes."""
    tables = "SELECT rootpage FROM sqlite_master WHERE type = 'table'"
    for (page,) in stored(stock / "guarded", tables):
        yield _lines({"_edits": [[1024 * (page - 1) + 2, 1, 0]]})
        yield _lines({"_edits": [[1024 * page - 3, 1, 0]]})


def old_records(stock: Path) -> Iterator[bytes]:
    def newest(pattern: str) -> Any:
        return _header(min(stock.glob(f"format-2/state/**/{pattern}")).read_bytes())

    journal = newest("journal.record")["fields"]
    journal["decisions"] = journal["decisions"][:1]
    for name, value in journal.items():
        yield _lines({"_file": "journal", "fields": {name: value}})
    for order in (*ORDERS, {"op": "unlabel", "ids": [journal["labels"][0]["id"]]}):
        yield _lines({"_file": "journal", "fields": {"held": False}, "_then": order})
    yield _lines({"_file": "journal", "fields": {"mislabelled": [{"first": 1, "last": 9}]}})
    yield _lines({"_file": "journal", "fields": {"labels": [{"label": "basalt", "rows": 1}]}})
    yield _lines({"_file": "journal", "_first": True, "fields": {"chosen": 1, "passed_over": 2}})
    yield _lines({"_file": "labels", "_first": True, "_edits": NO_EDIT, "_then": ORDERS[0]})
    for prefix in ("000000000003", "calibration-", "unstandardized-", "shot-", "axis-", "head"):
        yield _lines({"_file": prefix, "_then": ORDERS[2]} | newest(f"{prefix}*"))
        yield _lines({"_file": prefix, "_damage": NO_EDIT})


def old_log(stock: Path) -> Iterator[bytes]:
    young = _young_entries(stock)
    old = _old_entries(min(FORMAT_1.glob("deployment/state/answers/*.log")))
    logs = sorted(FORMAT_2.glob("deployment/state/answers/*.log"))
    kinds = {each.get("kind"): each for file in logs for each in _old_entries(file)}
    later = [
        *(entry | {"model": MODEL.decode()} for kind, entry in kinds.items() if kind),
        young[0] | {"kind": "revision", "revises": 1, "replaces": 1},
        young[0] | {"sequence": 3, "taken": 1, "done": 1},
        young[0] | {"kind": "refusal", "sequence": 3, "error": "no", "taken": 1, "done": 0},
        {"format": 2, "kind": "note", "spot": 1, "text": "wet", "continued": True},
        {"format": 2, "kind": "rollback", "model": MODEL.decode(), "generation": 0},
    ]
    for entry in later:
        yield _portable(stock, _lines(*young[:2], entry | {"id": 3}))
    yield _portable(stock, _lines(*young[:3]) + b"#4-3\n" + _lines(young[3]) + b"!torn")
    yield b"#1\n" + _lines(*old[:2], {"format": 1, "sequence": 3, "error": "no"})


def kept_spectra(stock: Path) -> Iterator[bytes]:
    spectra = coarse_spectra()

    def header(flags: int, number: int, spot: int, origin: bytes) -> bytes:
        sizes = struct.pack("<3I", 2, flags, len(spectra.wavelength))
        place = struct.pack("<3q", number, spot, number - spot)
        return HASH + sizes + LENGTH + place + MODEL + HASH + origin

    axis = header(1, 0, 0, b"\n") + spectra.wavelength.tobytes()
    shots = [
        header(0, row + 1, row // 2 * 2 + 1, _lines({"source": "a", "index": row}))
        + spectra.rows(row, row + 1).tobytes()
        for row in range(4)
    ]
    yield axis + b"".join(shots)
    yield axis + shots[0] + axis + shots[1]


def manifest(stock: Path) -> Iterator[bytes]:
    sections = json.loads((stock / "model/manifest.json").read_bytes())
    sections["files"] = {"taps.f32": sections["files"]["taps.f32"]}
    for name, section in sections.items():
        if isinstance(section, dict):
            section.pop("validation", None)
        yield _lines({name: section})


SEEDS: dict[str, Callable[[Path], Iterator[bytes]]] = {
    make.__name__: make
    for make in (
        *(frames, requests, inbox, records, database, kept_spectra, manifest),
        *(old_log, old_records),
    )
}
