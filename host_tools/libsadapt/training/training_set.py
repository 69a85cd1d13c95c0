"""The usable training shots, binned and in memory: what every part of a model is fitted on."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from libsadapt.arrays import Array, Floats, Indices, Names
from libsadapt.errors import InputError
from libsadapt.preparation.correcting import at_home
from libsadapt.preparation.front_end import FrontEnd
from libsadapt.preparation.spot_mean import with_weak_and_dust, with_weak_threshold
from libsadapt.progress import log, progress
from libsadapt.spectra import Preparation, Spectra
from libsadapt.spectra.axis import Resampler
from libsadapt.spectra.fingerprints import fingerprints
from libsadapt.spectra.status import Status
from libsadapt.training.channel_record import ChannelRecord
from libsadapt.training.model_labels import (
    choose_answers,
    disputed,
    from_device,
    only_answered,
    trusted_answers,
)

BLOCK_ROWS = 512
MOST_COMPARED = 4096
# Many instruments clip their strongest line in every shot, so saturated shots stay.
USABLE = (Status.OK, Status.SATURATED)
ROW_FIELDS = ("binned", "sample", "spot", "label", "composition", "origin", "fingerprint")


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """N usable shots. At 50,000 spectra `binned` is over a gigabyte: work on it in blocks.

    Args:
        front_end: what binned them, and prepares them.
        binned: [N, bins], before normalisation.
        sample: [N] each shot's physical sample, from 0. Where unknown, its spot or the row itself.
        spot: [N] each shot's spot, rising. A lone spectrum is its own.
        samples_known: whether the user named the samples.
        label: [N] an index into `classes`, or -1.
        classes: the materials, sorted.
        composition: [N, K] each in its analyte's unit, NaN where unknown.
        oxides: the K analytes.
        origin: [N] each shot's row in the spectra that were given.
        fingerprint: [N] of each shot as it was recorded.
        name: what to call the set in an error.
        channels: how each channel behaved, before binning.
        model_labelled: further shots, whose class only a device's answer gives. They are none of
            the N, so nothing is scored or calibrated on them. Samples are numbered alike in both.
    """

    front_end: FrontEnd
    binned: Floats
    sample: Indices
    spot: Indices
    samples_known: bool
    label: Indices
    classes: tuple[str, ...]
    composition: Floats
    oxides: tuple[str, ...]
    origin: Indices
    fingerprint: Indices
    name: str
    channels: ChannelRecord
    model_labelled: "TrainingSet | None" = None

    def __len__(self) -> int:
        return len(self.binned)

    def prepared(self, rows: Array | slice = slice(None)) -> Floats:
        """These rows as the models' input."""
        return self.front_end.prepare(self.binned[rows])

    def blocks(self, rows: Indices | None = None) -> Iterator[Floats]:
        """The prepared rows in order, a block at a time."""
        rows = np.arange(len(self)) if rows is None else rows
        for start in range(0, len(rows), BLOCK_ROWS):
            yield self.prepared(rows[start : start + BLOCK_ROWS])

    def take(self, rows: Array) -> "TrainingSet":
        """A copy with only these rows, such as the training side of a fold."""
        return replace(self, **{field: getattr(self, field)[rows] for field in ROW_FIELDS})

    def with_model_labelled(self, rows: Indices) -> tuple["TrainingSet", Indices]:
        """A set and its rows to learn from: `rows`, and after them the model-labelled shots.

        The set's first N rows are this one's. No shot is added of a sample that `rows` leave out.
        """
        if (more := self.model_labelled) is None:
            return self, rows
        fields: dict[str, Any]
        fields = {f: np.concatenate([getattr(self, f), getattr(more, f)]) for f in ROW_FIELDS}
        left_out = np.setdiff1d(self.sample, self.sample[rows])
        added = len(self) + np.flatnonzero(~np.isin(more.sample, left_out))
        return replace(self, model_labelled=None, **fields), np.append(rows, added)

    @property
    def answer_numbers(self) -> Indices:
        """[N] from 0: the answer that each shot would get, its own or its spot's."""
        if not self.front_end.preparation.per_spot:
            return np.arange(len(self))
        changes = np.diff(self.spot, prepend=-1) | np.diff(self.sample, prepend=-1)
        return np.cumsum(changes != 0, dtype=np.int64) - 1

    def as_answered(self) -> "TrainingSet":
        """What the model will be asked about: these shots or, if it answers spots, their means."""
        if not self.front_end.preparation.per_spot:
            return self
        firsts = np.unique(self.answer_numbers, return_index=True)[1]
        shots = np.diff(firsts, append=len(self)).astype(np.float32)
        means = np.add.reduceat(self.binned, firsts) / shots[:, None]
        return replace(self.take(firsts), binned=means.astype(np.float32, copy=False))


def gather(spectra: Spectra, preparation: Preparation) -> TrainingSet:
    """Bin the spectra, undo any drift that a device had found, and leave out what cannot teach."""
    if not len(spectra):
        raise InputError(f"{spectra.name}: holds no spectra")
    try:
        front_end = FrontEnd.for_axis(spectra.wavelength, preparation)
    except InputError as error:
        raise InputError(f"{spectra.name}: {error}") from error
    given = np.flatnonzero(~only_answered(spectra))
    if not len(given):
        raise InputError(
            f"{spectra.name}: has only a device's own answers, and no label or content; "
            "give the training set with it"
        )
    channels = ChannelRecord(len(front_end.wavelength))
    binned, status, contrast, fingerprint = _measure(spectra, given, front_end, channels)
    front_end = with_weak_threshold(front_end, status, contrast)
    status = _judged(spectra, given, front_end, status, contrast)
    usable = np.isin(status, USABLE)
    reasons = ", ".join(f"{n:,} {Status(code)!s}" for code, n in Counter(status[~usable]).items())
    if not usable.any():
        raise InputError(f"{spectra.name}: no usable spectrum ({reasons})")
    if reasons:
        log.warning("%s: left out of training: %s", spectra.name, reasons)

    places, kept = np.flatnonzero(usable), given[usable]
    for row in np.flatnonzero(places != np.arange(len(kept))):
        binned[row] = binned[places[row]]
    names: Names = np.full(len(kept), "") if spectra.label is None else spectra.label[kept]
    classes = np.unique(names[names != ""])
    composition = np.empty((len(spectra), 0), np.float32)
    if spectra.composition is not None:
        composition = spectra.composition
    begins = np.ones(len(spectra), bool) if spectra.shot is None else spectra.shot <= 0
    spot = np.cumsum(begins, dtype=np.int64)
    samples_known = _names_samples(spectra, given)
    sample = _samples(spectra, spot, samples_known)
    data = TrainingSet(
        front_end=front_end,
        binned=binned[: len(kept)],
        sample=np.unique(sample[kept], return_inverse=True)[1],
        spot=spot[kept],
        samples_known=samples_known,
        label=np.where(names == "", -1, np.searchsorted(classes, names)),
        classes=tuple(classes.tolist()),
        composition=composition[kept],
        oxides=spectra.oxides[: composition.shape[1]],
        origin=kept,
        fingerprint=fingerprint[usable],
        name=spectra.name,
        channels=channels,
    )
    return replace(data, model_labelled=_model_labelled(spectra, data, sample, spot))


def _measure(
    spectra: Spectra, rows: Indices, front_end: FrontEnd, channels: ChannelRecord | None = None
) -> tuple[Floats, Indices, Floats, Indices]:
    """These rows binned as on the trained instrument, with status, contrast and fingerprint."""
    spectra = spectra if len(rows) == len(spectra) else spectra.take(rows)
    resample = Resampler.between(spectra.wavelength, front_end.wavelength)
    keys = np.full(len(rows), "") if spectra.correction is None else spectra.correction
    # A shot that needed a correction does not show how the trained instrument's channels behave.
    typical = (keys == "") | (keys != "").all()
    binned = np.empty((len(rows), front_end.bins), np.float32)
    status, contrast = np.empty(len(rows), np.int64), np.empty(len(rows), np.float32)
    fingerprint = np.empty(len(rows), np.int64)
    with progress(f"Reading {len(rows):,} spectra", len(rows)) as advance:
        for start, block in spectra.blocks():
            at, resampled = slice(start, start + len(block)), resample(block)
            binned[at], fingerprint[at] = front_end.bin(resampled), fingerprints(block)
            status[at] = front_end.status(resampled, binned[at])
            contrast[at] = front_end.contrast(resampled, binned[at])
            if channels:
                channels.add(resampled[typical[at]], status[at][typical[at]])
            for key in set(keys[at].tolist()) - {""}:
                own = (keys[at] == key) & np.isin(status[at], USABLE)
                binned[at][own] = at_home(front_end, spectra.corrections[key], resampled[own])
            advance(len(block))
    return binned, status, contrast, fingerprint


def _judged(
    spectra: Spectra, rows: Indices, front_end: FrontEnd, status: Indices, contrast: Floats
) -> Indices:
    shot = None if spectra.shot is None else spectra.shot[rows]
    return with_weak_and_dust(front_end, status, contrast, shot)


def _model_labelled(
    spectra: Spectra, data: TrainingSet, sample: Indices, spot: Indices
) -> TrainingSet | None:
    """The shots to learn from by a device's answers. `sample` and `spot` are of all `spectra`."""
    answers = trusted_answers(spectra, sample)
    rows = choose_answers(answers, data.classes, np.bincount(data.label + 1, minlength=1)[1:])
    if not len(rows):
        return None
    binned, status, contrast, fingerprint = _measure(spectra, rows, data.front_end)
    usable = np.isin(_judged(spectra, rows, data.front_end, status, contrast), USABLE)
    numbers = np.full(sample.max() + 1, -1)
    numbers[sample[data.origin]] = data.sample
    others = np.setdiff1d(sample[rows], sample[data.origin])
    numbers[others] = data.sample.max() + 1 + np.arange(len(others))
    found = replace(
        data,
        binned=binned,
        sample=numbers[sample[rows]],
        spot=spot[rows],
        label=np.searchsorted(data.classes, answers[rows]),
        composition=np.full((len(rows), len(data.oxides)), np.nan, np.float32),
        origin=rows,
        fingerprint=fingerprint,
    ).take(usable)
    in_field = (data.label >= 0) & from_device(spectra)[data.origin]
    against = np.zeros(len(found), bool)
    if in_field.any():
        some = np.arange(len(data)) % -(-len(data) // MOST_COMPARED) == 0
        near = np.flatnonzero(in_field | (some & (data.label >= 0)))
        labelled = data.prepared(near), data.label[near], in_field[near]
        against = disputed(found.prepared(), found.label, *labelled)
    return None if against.all() else found.take(~against)


def by_certificate(composition: Floats) -> Indices:
    """A number from 0 for each row, which rows with the same contents and gaps share."""
    return np.unique(np.nan_to_num(composition, nan=-1), axis=0, return_inverse=True)[1]


def _names_samples(spectra: Spectra, given: Indices) -> bool:
    """A few names from the field say nothing of how the other shots belong together."""
    own = given[~from_device(spectra)[given]]
    return spectra.sample is not None and bool(
        (spectra.sample[own if len(own) else given] != "").any()
    )


def _samples(spectra: Spectra, spot: Indices, samples_known: bool) -> Indices:
    if spectra.sample is None:
        return spot
    named = np.unique(spectra.sample, return_inverse=True)[1]
    unnamed = spectra.sample == ""
    sample: Indices = np.where(unnamed, len(spectra) + spot, named)
    if spectra.composition is None or not samples_known or not unnamed.any():
        return sample
    # Among named rows, an unnamed one joins the sample that has its composition.
    alike = by_certificate(spectra.composition)
    first = np.full(len(sample), sample.max())
    np.minimum.at(first, alike, sample)
    return np.where(unnamed & np.isfinite(spectra.composition).any(axis=1), first[alike], sample)
