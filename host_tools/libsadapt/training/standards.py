"""The training samples that a deployment can be checked and standardized against."""

from dataclasses import dataclass

import numpy as np

from libsadapt.arrays import Doubles, Floats, Indices, Names
from libsadapt.progress import log
from libsadapt.spectra import Spectra
from libsadapt.training.by_sample import thin
from libsadapt.training.composition.fitting import FittedComposition
from libsadapt.training.composition.shots import runs_of
from libsadapt.training.training_set import TrainingSet

MOST_STANDARDS = 512
MOST_SHOTS = 256
# The shots that are read for their scatter: this many in all, or two spots of each standard.
MOST_READ, FEWEST_READ = 4000, 20
# What all standards say of the scatter between spots counts for this many spots of each.
POOLED_SPOTS = 4


@dataclass(frozen=True, eq=False)
class Standards:
    """S named samples, as the trained instrument recorded them.

    Args:
        names: [S].
        labels: [S] their classes, or "".
        certificates: [S, K] in the order of the model's analytes, NaN where unknown.
        spectra: [S, bins] their mean binned spectra, in counts.
        shots: [S] how many went into each.
        repeatability: [K] the share of an interval's variance that is scatter from shot to shot.
        spot_variances: [S, K] of a new spot's content less the mean of training's spots, apart
            from the shots' own scatter. NaN if too few standards have several spots.
    """

    names: list[str]
    labels: list[str]
    certificates: Floats
    spectra: Floats
    shots: list[int]
    repeatability: Floats
    spot_variances: Floats


def gather_standards(
    spectra: Spectra, data: TrainingSet, composition: FittedComposition | None, seed: int
) -> Standards:
    """Each named sample; and each class whose samples have no names, if it has one certificate."""
    rng = np.random.default_rng(seed)
    classes = np.array([*data.classes, ""])
    named = np.full(len(data), "") if spectra.sample is None else spectra.sample[data.origin]
    groups = _rows_by_name(named)
    contents = np.nan_to_num(data.composition, nan=-1)
    for name, rows in _rows_by_name(np.where(named == "", classes[data.label], "")).items():
        if (contents[rows] == contents[rows[0]]).all():
            groups.setdefault(name, rows)

    names = list(groups)
    if len(names) > MOST_STANDARDS:
        log.warning(
            "%s: the model keeps %d of the %s named samples as standards",
            *(data.name, MOST_STANDARDS, f"{len(names):,}"),
        )
        names = [names[kept] for kept in _most_useful(data, list(groups.values()), rng)]
    chosen = [groups[name][:MOST_SHOTS] for name in names]
    analytes = [data.oxides.index(name) for name in (composition.oxides if composition else ())]
    certificates = [np.fmax.reduce(data.composition[rows][:, analytes]) for rows in chosen]
    repeatability, spot_variances = _scatter(data, chosen, composition)
    return Standards(
        names=names,
        labels=[str(classes[data.label[rows].max()]) for rows in chosen],
        certificates=np.array(certificates, np.float32),
        spectra=np.array([_mean(data.binned[rows]) for rows in chosen], np.float32),
        shots=list(map(len, chosen)),
        repeatability=repeatability,
        spot_variances=spot_variances,
    )


def _rows_by_name(names: Names) -> dict[str, Indices]:
    order = np.argsort(names, kind="stable")
    unique, firsts = np.unique(names[order], return_index=True)
    groups = zip(unique.tolist(), np.split(order, firsts[1:]), strict=True)
    return {name: rows for name, rows in groups if name}


def _most_useful(data: TrainingSet, groups: list[Indices], rng: np.random.Generator) -> Indices:
    """Those with certificates first, and as evenly as can be from each class."""
    label = data.label[[rows[0] for rows in groups]]
    certified = np.array([np.isfinite(data.composition[rows]).any() for rows in groups])
    kept = np.empty(0, np.int64)
    for among in (np.flatnonzero(certified), np.flatnonzero(~certified)):
        kept = np.append(kept, among[thin(label[among], MOST_STANDARDS - len(kept), rng)])
    return np.sort(kept)


def _mean(binned: Floats) -> Floats:
    """The twin of the runtime's `Standard::mean`: a bright shot weighs no more than a dim one."""
    weight = 1 / np.maximum(np.maximum(binned, 0).mean(axis=1, dtype=np.float64), 1e-30)
    return np.asarray(weight @ binned / weight.sum(), np.float32)


def _scatter(
    data: TrainingSet, groups: list[Indices], composition: FittedComposition | None
) -> tuple[Floats, Floats]:
    """`repeatability` and `spot_variances`, by an analysis of variance of each standard's shots."""
    analytes = len(composition.oxides) if composition else 0
    if not composition or not groups:
        return np.zeros(analytes, np.float32), np.zeros((len(groups), analytes), np.float32)
    run = runs_of(data.sample, data.spot)
    most = max(MOST_READ // len(groups), FEWEST_READ)
    expected, within, between = np.zeros((3, len(groups), analytes))
    shots, spots = np.zeros((2, len(groups), 1))
    groups = [group[:most] for group in groups]
    said = [composition.predict(block) for block in data.blocks(np.concatenate(groups))]
    ends = np.cumsum([len(group) for group in groups])[:-1]
    answers = np.split(np.hstack([[each.content, each.low, each.high] for each in said]), ends, 1)
    for standard, (rows, (content, low, high)) in enumerate(zip(groups, answers, strict=True)):
        reach = np.maximum(content - low, high - content).mean(axis=0)
        # The runtime's model of the errors: Laplace's distribution.
        expected[standard] = 2 * np.square(reach / np.log(1 - composition.level))
        _, spot, counts = np.unique(run[rows], return_inverse=True, return_counts=True)
        means = np.eye(len(counts))[spot].T @ content / counts[:, None]
        shots[standard], spots[standard] = len(rows) - len(counts), len(counts) - 1
        within[standard] = np.square(content - means[spot]).sum(axis=0) / max(
            len(rows) - len(counts), 1
        )
        if len(counts) > 1:
            between[standard] = means.var(axis=0, ddof=1) - within[standard] * np.mean(1 / counts)
    between = between.clip(0)
    # An analyte with no intervals has one variance for all standards.
    scale = np.where(expected > 0, expected, 1)
    pooled = _weighted_mean(between / scale, spots) * scale
    shrunk = (spots * between + POOLED_SPOTS * pooled) / (spots + POOLED_SPOTS)
    variances = shrunk * (1 + 1 / (spots + 1)) if spots.sum() >= POOLED_SPOTS else shrunk * np.nan
    share = np.where((expected > 0).all(axis=0), _weighted_mean(within / scale, shots), 0)
    return np.asarray(share.clip(0, 1), np.float32), np.asarray(variances, np.float32)


def _weighted_mean(rows: Doubles, weights: Doubles) -> Doubles:
    return np.asarray((weights * rows).sum(axis=0) / max(weights.sum(), 1), np.float64)
