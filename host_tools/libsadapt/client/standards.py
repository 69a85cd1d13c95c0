"""Sending the shots of standards to a runtime, to check it or to standardize it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np

from libsadapt.arrays import Indices
from libsadapt.client.protocol import Fields
from libsadapt.client.session import Refusal, Session, rows_in_frame
from libsadapt.errors import InputError
from libsadapt.progress import log
from libsadapt.spectra import Spectra
from libsadapt.spectra.analytes import substance_of

# A number in the analyte's unit, or a share of the certified content such as "5%".
Tolerance = float | str


@dataclass(frozen=True, eq=False)
class _Shots:
    """Some rows of one set, all of one standard."""

    name: str
    label: str
    certificate: dict[str, float]
    spectra: Spectra


def check(
    session: Session,
    sets: Sequence[Spectra],
    standard: str | None = None,
    tolerance: Tolerance | Mapping[str, Tolerance] | None = None,
) -> Fields:
    """The check's entry in the log. `standard` names the one standard that all shots are of."""
    given = tolerance if isinstance(tolerance, Mapping) else {"": tolerance}
    tolerances = {
        _analyte(name, session.hello["oxides"]): _tolerance(value)
        for name, value in given.items()
        if value is not None
    }
    return _send(session, "check", sets, standard, tolerance=tolerances)


def standardize(session: Session, sets: Sequence[Spectra], standard: str | None = None) -> Fields:
    """The standardization's entry in the log. Raises `InputError` if the guard refuses it."""
    entry = _send(session, "standardize", sets, standard)
    if not entry["accepted"] and entry["code"] != "not-needed":
        raise InputError(f"not standardized: {entry['reason']}. {entry['advice']}")
    return entry


def standardize_first(session: Session, sets: Sequence[Spectra]) -> list[str]:
    """For a run on a workstation, which may have no standards. Names those that took effect."""
    if not sets:
        return []
    entry = standardize(session, sets)
    found = "; ".join(filter(None, (entry["reason"], entry["instrument"])))
    log.info("Standards: %s. %s", found, entry["quality"])
    return list(entry["standards"]) if entry["accepted"] else []


def _send(
    session: Session, op: str, sets: Sequence[Spectra], standard: str | None, **fields: Any
) -> Fields:
    known = {_letters(each["name"]) for each in session.request("standards")[0]["standards"]}
    first = True
    try:
        for shots in _by_standard(sets, session.hello["oxides"], standard, known):
            spectra = shots.spectra
            session.set_axis(spectra.wavelength, spectra.name)
            request: Fields = {"standard": shots.name, "label": shots.label, "more": True}
            if shots.certificate:
                request["certificate"] = shots.certificate
            size = rows_in_frame(len(spectra.wavelength))
            for start in range(0, len(spectra), size):
                rows = slice(start, start + size)
                if spectra.saturated is not None:
                    request["saturated"] = spectra.saturated[rows].astype(int).tolist()
                positions = None if spectra.shot is None else spectra.shot[rows]
                block = spectra.rows(start, start + size)
                session.send_rows(op, block, positions, first=first, **request)
                session.receive()
                first = False
        return session.request(op, first=first, **fields)[0]
    except Refusal as error:
        with suppress(Refusal):
            session.request(op, discard=True)
        raise InputError(str(error)) from error


def _by_standard(
    sets: Sequence[Spectra], analytes: Sequence[str], standard: str | None, known: set[str]
) -> Iterator[_Shots]:
    # Rows that nothing names are told apart by their certificates.
    numbered: dict[tuple[str, bytes], str] = {}
    used: Counter[str] = Counter()
    for spectra in sets:
        contents = spectra.contents(analytes)
        groups: dict[tuple[str, bytes], list[int]] = {}
        for row in range(len(spectra)):
            name = standard or _text(spectra.sample, row)
            key = name or _name_for(spectra, row, known), contents[row].tobytes()
            if not name and key not in numbered:
                used[key[0]] += 1
                numbered[key] = key[0] if used[key[0]] == 1 else f"{key[0]} ({used[key[0]]})"
            groups.setdefault((name or numbered[key], key[1]), []).append(row)
        for (name, _), members in groups.items():
            rows: Indices = np.array(members)
            values = zip(analytes, contents[rows[0]].tolist(), strict=True)
            certificate = {
                analyte: max(value, 0) for analyte, value in values if np.isfinite(value)
            }
            yield _Shots(name, _text(spectra.label, rows[0]), certificate, spectra.take(rows))


def _name_for(spectra: Spectra, row: int, known: set[str]) -> str:
    """For a shot with no sample: its file, folder or label, whichever names a known standard."""
    path = PurePath(_text(spectra.source, row) or spectra.name)
    label = _text(spectra.label, row)
    candidates = filter(None, (path.stem, path.parent.name, label))
    return next((name for name in candidates if _letters(name) in known), label or path.stem)


def _text(column: Any, row: int) -> str:
    return "" if column is None else str(column[row])


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _analyte(name: str, analytes: Sequence[str]) -> str:
    if not name or name in analytes:
        return name
    alike = [each for each in analytes if substance_of(each).casefold() == name.casefold()]
    if len(alike) != 1:
        raise InputError(f"{name!r} is not one of the model's analytes: {', '.join(analytes)}")
    return alike[0]


def _tolerance(given: Tolerance) -> dict[str, float]:
    text = str(given).strip()
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        value = np.nan
    if not 0 < value < np.inf:
        raise InputError(f"a tolerance is a number above 0, or a share such as 5%, not {text!r}")
    return {"relative": value / 100} if text.endswith("%") else {"absolute": value}
