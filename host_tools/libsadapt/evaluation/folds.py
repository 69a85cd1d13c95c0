"""Which spectra each fold of an evaluation holds out, and what can be scored on them."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from libsadapt.arrays import Flags, Indices, Names
from libsadapt.errors import InputError
from libsadapt.evaluation.result import Grouping
from libsadapt.evaluation.samples import spot_numbers
from libsadapt.progress import log
from libsadapt.spectra import Spectra
from libsadapt.training.by_sample import deal_folds, specimens, thin
from libsadapt.training.training_set import TrainingSet

NEVER_HELD_OUT = -1
FEWEST_STANDARDS = 4
# The baselines hold their spectra in memory, at full resolution.
MOST_COMPARED = 4000


@dataclass(frozen=True, eq=False)
class Folds:
    """The plan of an evaluation.

    Args:
        spectra: all that were read.
        data: their N usable shots.
        fold: [repeats, N] the fold that holds each out, or `NEVER_HELD_OUT`.
        compared: the shots that are scored, and those that the baselines learn from.
        classes: whether the labels can be scored.
        contents: whether the compositions can.
        notes: why either cannot, though the spectra have some.
        group_by: what a fold leaves out whole.
        first_tested: the row of `spectra` from which on none is trained on.
    """

    spectra: Spectra
    data: TrainingSet
    fold: Indices
    compared: Indices
    classes: bool
    contents: bool
    notes: tuple[str, ...]
    group_by: Grouping
    first_tested: int

    def training_spectra(self, repeat: int, number: int) -> Spectra:
        """What a user would train on, who had none of this fold's samples."""
        sample = specimens(self.data)
        held = self.data.origin[np.isin(sample, sample[self.fold[repeat] == number])]
        spot = spot_numbers(self.spectra)
        left_out = np.isin(spot, spot[held]) | (np.arange(len(spot)) >= self.first_tested)
        # Bad shots and model-labelled ones are in no fold, and go with their sample or site.
        for names in (self.spectra.sample, getattr(self.spectra, self.group_by)):
            if names is not None:
                left_out |= np.isin(names, names[held]) & (names != "")
        return self.spectra.take(~left_out)


def cross_folds(
    spectra: Spectra,
    data: TrainingSet,
    classes: bool,
    folds: int,
    repeats: int,
    by: Grouping,
    seed: int,
) -> Folds:
    """Hold out each sample once in each repeat. `data` was gathered from `spectra`."""
    sample, certified = specimens(data), _certified(data)
    no_contents = no_classes = None
    standards, needed = len(np.unique(sample[certified])), max(folds, FEWEST_STANDARDS)
    if certified.any() and standards < needed:
        no_contents = (
            f"has {standards} samples with a known content, and {folds} folds need {needed}"
        )

    def deal(rows: Flags, label: Indices | None) -> Indices:
        group = sample[rows] if by == "sample" else _groups(spectra, data, rows, by, folds)
        fold = np.full((repeats, len(data)), NEVER_HELD_OUT)
        for dealt, rng in zip(fold, np.random.default_rng(seed).spawn(repeats), strict=True):
            dealt[rows] = deal_folds(group, folds, rng, label)
        return fold

    contents = bool(certified.any()) and not no_contents
    if classes := classes and len(data.classes) > 1:
        rows = (data.label >= 0) | (certified & contents)
        if by == "label":
            no_classes = "has no class that a model could name, once whole labels are left out"
        elif (count := len(np.unique(sample[rows]))) < folds:
            no_classes = f"has {count} labelled samples, and {folds} folds need as many"
        elif not _can_name(data.label, fold := deal(rows, data.label[rows])):
            no_classes = f"has too few {by}s of each class to train on some and to score others"
    if not (classes := classes and not no_classes) and contents:
        fold = deal(certified, None)
    notes = _notes(data.name, classes or contents, no_classes, no_contents)
    compared = _compared(data, fold[0] >= 0, classes, contents, seed)
    return Folds(spectra, data, fold, compared, classes, contents, notes, by, len(spectra))


def held_out_fold(
    spectra: Spectra, data: TrainingSet, classes: bool, first_tested: int, seed: int
) -> Folds:
    """Hold out the spectra from row `first_tested` on, and every other of their samples."""
    tested, sample = data.origin >= first_tested, specimens(data)
    shared = ~tested & np.isin(sample, sample[tested])
    trained, certified = ~tested & ~shared, _certified(data)
    if not trained.any():
        raise InputError(f"{data.name}: every sample is in the test set")
    fold = np.where(tested, 0, NEVER_HELD_OUT)[None]
    no_contents = no_classes = None
    if certified.any() and not certified[tested].any():
        no_contents = "has no test spectrum that is usable and has a known content"
    elif certified.any() and len(np.unique(sample[certified & trained])) < 2:
        no_contents = "has no two samples with a known content outside the test set"
    classes = classes and len(data.classes) > 1
    if classes and not _can_name(data.label[~shared], fold[:, ~shared]):
        no_classes = "has no two classes to train on, with a usable test spectrum of either"
    classes, contents = classes and not no_classes, bool(certified.any()) and not no_contents
    notes = _notes(data.name, classes or contents, no_classes, no_contents)
    if shared.any():
        count = len(np.unique(sample[shared]))
        log.warning("%d samples are in the test set too, and are left out of training", count)
    sides = [_compared(data, side, classes, contents, seed) for side in (trained, tested)]
    compared = np.concatenate(sides)
    return Folds(spectra, data, fold, compared, classes, contents, notes, "sample", first_tested)


def _certified(data: TrainingSet) -> Flags:
    return np.asarray(np.isfinite(data.composition).any(axis=1))


def _can_name(label: Indices, fold: Indices) -> bool:
    """Whether every fold trains on two classes, and some fold holds out a class that it knows."""
    met = False
    for dealt in fold:
        for held in (dealt == number for number in range(max(dealt.max(), 0) + 1)):
            known = np.unique(label[~held & (label >= 0)])
            if len(known) < 2:
                return False
            met |= bool(np.isin(label[held], known).any())
    return met


def _notes(name: str, scorable: bool, classes: str | None, contents: str | None) -> tuple[str, ...]:
    """Why the classes or the contents are not scored. Raises if neither is."""
    whys = {what: why for what, why in (("Contents", contents), ("Classes", classes)) if why}
    if not scorable:
        nothing = "has neither two classes nor compositions among its usable spectra"
        raise InputError(f"{name}: {'; it '.join(whys.values()) or nothing}")
    return tuple(f"{what} are not scored: the set {why}." for what, why in whys.items())


def _groups(spectra: Spectra, data: TrainingSet, rows: Flags, by: Grouping, folds: int) -> Indices:
    """For these rows, from 0. Sites that share a sample are one; a sample with none is its own."""
    given: Names | None = getattr(spectra, by)
    if given is None or not (named := given[data.origin[rows]] != "").any():
        raise InputError(f"{data.name}: no spectrum that can be scored has a {by} to group by")
    sample = np.unique(specimens(data)[rows], return_inverse=True)[1]
    place = len(sample) + np.unique(given[data.origin[rows]], return_inverse=True)[1]
    links = coo_array((np.ones(named.sum()), (sample[named], place[named])), (2 * len(sample),) * 2)
    joined = connected_components(links, directed=False)[1]
    group: Indices = np.unique(joined[sample], return_inverse=True)[1]
    if alone := len(np.setdiff1d(sample, sample[named])):
        log.warning("%s: %d samples have no %s, and each stands alone", data.name, alone, by)
    if (count := group.max() + 1) < folds:
        advice = f"give --folds {count}" if count > 1 else "none can be left out"
        raise InputError(
            f"{data.name}: {folds} folds need as many {by}s that share no sample, "
            f"and it has {count}; {advice}"
        )
    return group


def _compared(data: TrainingSet, among: Flags, classes: bool, contents: bool, seed: int) -> Indices:
    """The rows with something to score. Standards are thinned apart, since they may be few."""
    certified = among & contents & _certified(data)
    labelled = among & classes & (data.label >= 0) & ~certified
    sample, numbers, chosen = specimens(data), data.answer_numbers, []
    for rows in map(np.flatnonzero, (certified, labelled)):
        firsts = rows[np.unique(numbers[rows], return_index=True)[1]]
        if len(firsts) > MOST_COMPARED:
            log.warning(
                "%s: using %d of %d, evenly by sample", data.name, MOST_COMPARED, len(firsts)
            )
        kept = firsts[thin(sample[firsts], MOST_COMPARED, np.random.default_rng(seed))]
        chosen.append(rows[np.isin(numbers[rows], numbers[kept])])
    return np.sort(np.concatenate(chosen))
