"""How well a method named the materials."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from libsadapt.arrays import Flags, Floats, Names
from libsadapt.training.classifier.validation import wilson_interval

MOST_WORST = 12
Confusion = dict[str, dict[str, int]]


@dataclass(frozen=True, eq=False)
class Naming:
    """One method's answers, each [repeats, N]. A baseline has no confidence and no warnings."""

    label: Names
    confidence: Floats | None = None
    warning: Names | None = None


@dataclass(frozen=True)
class MisnamedSample:
    """A sample of which `wrong` of the `answers` were wrong, most of them being `named`."""

    sample: str
    label: str
    named: str
    answers: int
    wrong: int
    unwarned_wrong: int | None


@dataclass(frozen=True)
class ClassScore:
    """One method's figures. A spectrum is counted once in each repeat.

    Args:
        accuracy: the share that was named rightly, of the answers for trained classes.
        accuracy_low: the lower end of its 95% interval, which counts samples.
        accuracy_high: the upper end.
        answers: how many those are.
        samples: of how many samples.
        recall: each class's own accuracy.
        confusion: for each true material, how often it got each name. No answer is "".
        unwarned_share: the share of the answers that had no warning. None for a baseline.
        unwarned: their number.
        unwarned_wrong: how many of those were wrong.
        untrained: the answers for materials that were not trained on, which cannot be right.
        untrained_unwarned: how many of those had no warning.
        worst_samples: those with the most wrong answers, the unwarned ones counting first.
    """

    accuracy: float
    accuracy_low: float
    accuracy_high: float
    answers: int
    samples: int
    recall: dict[str, float]
    confusion: Confusion
    unwarned_share: float | None
    unwarned: int | None
    unwarned_wrong: int | None
    untrained: int
    untrained_unwarned: int | None
    worst_samples: list[MisnamedSample]


def score_naming(naming: Naming, truth: Names, sample: Names, trained: Flags) -> ClassScore:
    """Against [N] true labels. `trained` [repeats, N] says where the true class could be named."""
    truth, sample = (np.broadcast_to(each, trained.shape) for each in (truth, sample))
    right, untrained = naming.label == truth, ~trained & (truth != "")
    unwarned = None if naming.warning is None else naming.warning == ""

    def without_warning(among: Flags) -> int | None:
        return None if unwarned is None else int(np.count_nonzero(unwarned & among))

    accuracy, answers = float(right[trained].mean()), int(trained.sum())
    low, high = share_interval(accuracy, sample[trained])
    classes, of_class = np.unique(truth[trained], return_inverse=True)
    recall = np.bincount(of_class, right[trained]) / np.bincount(of_class)
    return ClassScore(
        accuracy=accuracy,
        accuracy_low=low,
        accuracy_high=high,
        answers=answers,
        samples=len(np.unique(sample[trained])),
        recall=dict(zip(classes.tolist(), recall.tolist(), strict=True)),
        confusion=confusion_of(pairs_of(truth, naming.label)),
        unwarned_share=None if unwarned is None else float(unwarned[trained].mean()),
        unwarned=without_warning(trained),
        unwarned_wrong=without_warning(trained & ~right),
        untrained=int(untrained.sum()),
        untrained_unwarned=without_warning(untrained),
        worst_samples=_worst(
            sample[trained],
            truth[trained],
            naming.label[trained],
            None if unwarned is None else unwarned[trained],
        ),
    )


def share_interval(share: float, sample: Names) -> tuple[float, float]:
    """The 95% interval of a share of these rows. A sample's rows err together, so count as one.

    Samples with unequal numbers of rows count as fewer (Kish's effective size).
    """
    rows = np.unique(sample, return_counts=True)[1]
    return wilson_interval(share, round(float(rows.sum() ** 2 / np.square(rows).sum())))


def pairs_of(truth: Names, named: Names) -> Counter[tuple[str, str]]:
    """How often each true label got each answer."""
    return Counter(zip(truth.ravel().tolist(), named.ravel().tolist(), strict=True))


def confusion_of(pairs: Mapping[tuple[str, str], int]) -> Confusion:
    """The counts by true label and then by answer, without the spectra that have no label."""
    confusion: Confusion = {}
    for (true, named), count in sorted(pairs.items()):
        if true:
            confusion.setdefault(true, {})[named] = count
    return confusion


def _worst(
    sample: Names, truth: Names, named: Names, unwarned: Flags | None
) -> list[MisnamedSample]:
    names, number = np.unique(sample, return_inverse=True)
    wrong = named != truth
    silent = wrong & (False if unwarned is None else unwarned)
    answers, wrongs, silents = (np.bincount(number, each) for each in (None, wrong, silent))
    worst = []
    for one in np.lexsort((-wrongs, -silents))[: min(MOST_WORST, np.count_nonzero(wrongs))]:
        rows = wrong & (number == one)
        (label, instead), _ = pairs_of(truth[rows], named[rows]).most_common(1)[0]
        counts = (
            int(answers[one]),
            int(wrongs[one]),
            None if unwarned is None else int(silents[one]),
        )
        worst.append(MisnamedSample(str(names[one]), label, instead, *counts))
    return worst
