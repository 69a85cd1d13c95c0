"""Bringing pulled spectra up to date with what the operator and the device have said of them."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from libsadapt.arrays import Flags
from libsadapt.client.protocol import Fields
from libsadapt.deployment.spectra_file import Shots
from libsadapt.progress import log
from libsadapt.spectra.analytes import all_analytes, substance_of, whole_of
from libsadapt.spectra.correction import DriftCorrection

UNANSWERED = "unanswered"


def with_facts(shots: Shots, facts: Fields, status: Fields, file: Path) -> Shots:
    """With a reply to `spectra_facts`. It gives the very same shots if nothing is new."""
    own = shots.identity["device"] == status["device"].encode()
    spots = np.where(own, shots.identity["spot"], 0)
    shots = _with_labels(shots, facts, file)
    for field in ("sample", "site"):
        amended = {each["spot"]: each[field] for each in facts["amended"] if field in each}
        shots = shots.told(field, spots, amended)
    shots = _with_answers(shots, facts["answers"], own)
    shots = _with_corrections(shots, facts, own, status)
    return _with_assays(shots, list(facts["assays"].values()), own)


def _with_labels(shots: Shots, facts: Fields, file: Path) -> Shots:
    """A label leaves a file only if it was taken back as wrong, and not by a rollback."""
    hashes, before = shots.identity["hash"], shots.texts("label")
    may_stay = {digest.encode(): label for digest, label in facts["retracted"].items()}
    rows = np.flatnonzero(np.isin(hashes, list(may_stay))) if may_stay else np.arange(0)
    wrong = np.array([row for row in rows if before[row] not in ("", may_stay[hashes[row]])], int)
    if len(wrong):
        log.info("%s: %d spectra lose the label that was taken back", file, len(wrong))
    in_force = {digest.encode(): label for digest, label in facts["labels"].items()}
    return shots.with_texts("label", wrong, np.array("")).told("label", hashes, in_force)


def _with_answers(shots: Shots, answers: list[list[Fields]], own: Flags) -> Shots:
    """Each shot gets its spot's answer. Only those that changed since the last pull are sent."""
    spots = np.where(own & (shots.identity["number"] > 0), shots.identity["spot"], 0)
    if answers:
        numbers, labels, warnings = zip(*answers, strict=True)
        shots = shots.told("answer", spots, dict(zip(numbers, labels, strict=True)))
        shots = shots.told("warning", spots, dict(zip(numbers, warnings, strict=True)))
    # An empty warning must be safe to trust.
    silent = own & (shots.texts("answer") == "") & (shots.texts("warning") == "")
    return shots.with_texts("warning", silent, np.array(UNANSWERED))


def _with_corrections(shots: Shots, facts: Fields, own: Flags, status: Fields) -> Shots:
    """A shot keeps the correction that an earlier model had found, since that model has gone."""
    model, number, before = status["model"], shots.identity["number"], shots.texts("correction")
    keys = {int(generation): "" for _, generation in facts["timeline"]} | {0: ""}
    keys |= dict.fromkeys(facts["labelled_under"].values(), "")
    found = dict(shots.spectra.corrections)
    for generation, numbers in facts["corrections"].items():
        correction = DriftCorrection.of(numbers)
        keys[int(generation)] = key = f"{model}-{correction.digest()}"
        found[key] = correction
    shots = _replaced(shots, corrections=found) if found != shots.spectra.corrections else shots

    under = np.where(own & (number >= status["kept"]["first"]), 0, -1)
    for first_shot, generation in facts["timeline"]:
        under[(under >= 0) & (number >= first_shot)] = generation
    labelled = {digest.encode(): each for digest, each in facts["labelled_under"].items()}
    if labelled:
        rows = np.flatnonzero(own & np.isin(shots.identity["hash"], list(labelled)))
        under[rows] = [labelled[digest] for digest in shots.identity["hash"][rows].tolist()]
    rows = np.flatnonzero((under >= 0) & ((before == "") | np.strings.startswith(before, model)))
    new = np.array([keys[generation] for generation in under[rows].tolist()], str)
    return shots.with_texts("correction", rows, new)


def _with_assays(shots: Shots, assays: list[Fields], own: Flags) -> Shots:
    """The contents of this device's shots are their sample's newest assay, or unknown."""
    spectra, samples = shots.spectra, shots.texts("sample")
    analytes = all_analytes([spectra.oxides, *(each["certificate"] for each in assays)])
    places = {substance_of(name): place for place, name in enumerate(analytes)}
    before = spectra.contents(analytes)
    contents = np.where(own[:, None], np.float32(np.nan), before)
    for each in assays:
        rows = own & (samples == each["name"])
        for name, content in each["certificate"].items():
            place = places[substance_of(name)]
            contents[rows, place] = content * whole_of(analytes[place]) / whole_of(name)
    if np.array_equal(contents, before, equal_nan=True):
        return shots
    known = np.flatnonzero(np.isfinite(contents).any(axis=0))
    names = tuple(analytes[place] for place in known)
    return _replaced(shots, composition=contents[:, known] if names else None, oxides=names)


def _replaced(shots: Shots, **fields: object) -> Shots:
    return replace(shots, spectra=replace(shots.spectra, **fields))  # type: ignore[arg-type]
