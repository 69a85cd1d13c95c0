"""A laboratory's contents for samples that a deployment has shot."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from libsadapt.client.protocol import Fields
from libsadapt.client.session import Session
from libsadapt.errors import InputError
from libsadapt.reading import ReadOptions, Recording
from libsadapt.reading.labels.annotating import annotate
from libsadapt.spectra import Spectra
from libsadapt.spectra.analytes import all_analytes

NAMING_NOTHING = np.array([1.0, 2.0])
OUTCOMES = {
    "accepted": "Later contents are corrected by the assays.",
    "not-needed": "The assays show no bias beyond the model's own error, so nothing is corrected.",
    "no-better": "No correction would bring the contents nearer to the assays, so none is made.",
}


@dataclass(frozen=True)
class Answered:
    """What a device had answered for one analyte, as the mean over a sample's spots."""

    content: float
    low: float | None
    high: float | None
    mark: str


@dataclass(frozen=True)
class Assay:
    """One sample's contents from the laboratory, beside the device's answers.

    Args:
        id: the entry in the log of the table that gave it.
        sample: its name on the device.
        contents: by analyte, in the unit that the analyte's name gives.
        spots: how many answers `answered` is the mean of: the unwarned ones, if there are any.
        label: their commonest class, or "".
        warning: what they were warned of, or "".
        answered: by analyte. It lacks those that the model did not give.
    """

    id: int
    sample: str
    contents: dict[str, float]
    spots: int
    label: str
    warning: str
    answered: dict[str, Answered]


@dataclass(frozen=True)
class Assayed:
    """What a table of assays did. They are kept whether or not they corrected anything.

    Args:
        assays: those of its samples that the device has shot.
        accepted: whether later contents are corrected by them.
        reason: why, or why not.
        left_out: the samples, of all tables in force, that the correction could not use, and why.
        generation: the one that answers now.
    """

    assays: tuple[Assay, ...]
    accepted: bool
    reason: str
    left_out: dict[str, str]
    generation: int


def add_assays(session: Session, table: Path, reading: ReadOptions) -> Assayed:
    """Match the table's rows with the device's samples, and give it those."""
    if not table.is_file():
        raise InputError(f"{table}: no such file")
    samples: list[str] = json.loads(session.request("assays")[1])["samples"]
    if not samples:
        raise InputError(
            f"{table}: assays are matched by `sample`, and no spot has one; "
            "name them with `libsadapt amend --answers 120-127 --sample NAME`"
        )
    # The samples stand in for spectra, so that the table is read and matched as `--labels` is.
    named = Spectra(np.zeros((len(samples), 2)), NAMING_NOTHING, sample=np.array(samples))
    options = replace(reading, labels=table, folders="none")
    found = annotate([Recording(None, "on the device", named)], options)[0].spectra
    analytes = all_analytes([session.hello["oxides"], found.oxides])
    listed = []
    for sample, row in zip(samples, found.contents(analytes), strict=True):
        values = zip(analytes, row, strict=True)
        # Through text, so that 4.4 does not become 4.400000095.
        if contents := {name: max(float(str(x)), 0) for name, x in values if np.isfinite(x)}:
            listed.append({"name": sample, "certificate": contents})
    if not listed:
        raise InputError(f"{table}: gives no content for any sample that the device has shot")
    entry = session.request("assay", assays=listed)[0]
    assays = _beside_answers(session, [each | {"id": entry["id"]} for each in listed])
    reason = OUTCOMES.get(entry["code"], "No sample could be used, so nothing is corrected.")
    return Assayed(assays, entry["accepted"], reason, entry["left_out"], entry["generation"])


def assays_in_force(session: Session) -> tuple[Assay, ...]:
    """Each sample's newest, by the sample's name."""
    by_sample = json.loads(session.request("assays")[1])["assays"]
    return _beside_answers(session, list(by_sample.values()))


def _beside_answers(session: Session, listed: Sequence[Fields]) -> tuple[Assay, ...]:
    lines = session.request("assays", answers_of=[each["name"] for each in listed])[1]
    spots: defaultdict[str, list[Fields]] = defaultdict(list)
    for entry in map(json.loads, lines.splitlines()):
        spots[entry["sample"]].append(entry)
    return tuple(_assay(each, spots[each["name"]]) for each in listed)


def _assay(listed: Fields, spots: list[Fields]) -> Assay:
    spots = [spot for spot in spots if not spot["warning"]] or spots
    readings: defaultdict[str, list[Fields]] = defaultdict(list)
    for spot in spots:
        for each in spot.get("oxides", ()):
            readings[each["name"]].append(each)
    contents = listed["certificate"]
    return Assay(
        id=listed["id"],
        sample=listed["name"],
        contents=contents,
        spots=len(spots),
        label=_commonest([spot.get("label", "") for spot in spots]),
        warning=" ".join(dict.fromkeys(w for spot in spots for w in spot["warning"].split())),
        answered={name: _mean(readings[name]) for name in contents if name in readings},
    )


def _mean(readings: Sequence[Mapping[str, float | str | None]]) -> Answered:
    ends = [[each.get(key) for key in ("content", "low", "high")] for each in readings]
    content, *interval = np.array(ends, np.float64).mean(axis=0).tolist()
    low, high = (end if np.isfinite(end) else None for end in interval)
    marks = [str(each.get("mark") or "") for each in readings]
    return Answered(
        content, low, high, "unreliable" if "unreliable" in marks else _commonest(marks)
    )


def _commonest(texts: Sequence[str]) -> str:
    return Counter(texts).most_common(1)[0][0] if texts else ""
