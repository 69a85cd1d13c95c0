"""How an evaluation's methods named the materials."""

from collections import Counter

import numpy as np

from libsadapt.evaluation.class_scores import MOST_WORST, ClassScore, pairs_of, share_interval
from libsadapt.evaluation.result import BASELINE, MODEL, Evaluation
from libsadapt.reports.confusion import NO_ANSWER, confusion
from libsadapt.reports.evaluation.verdict import LDA, title_of
from libsadapt.reports.page import MISSING, Block, Table, Text, Tile, percent

LISTED_MISTAKES = 2


def tiles(evaluation: Evaluation) -> list[Tile]:
    """Each finished model's accuracy, or the model's beside the baseline's and its warnings."""
    scores = evaluation.class_scores
    if evaluation.models or not scores:
        return [
            Tile(f"Accuracy, {name}", percent(score.accuracy), _interval(score))
            for name, score in scores.items()
        ]
    ours, linear = scores[MODEL], f"{LDA} {percent(scores[BASELINE].accuracy)}"
    return [
        Tile("Accuracy", percent(ours.accuracy), linear),
        Tile("Without a warning", percent(ours.unwarned_share), f"{_wrong(ours)} are wrong"),
    ]


def tables(evaluation: Evaluation, most: int) -> list[Block]:
    """The scores, and at `most` so many of the weakest classes and of the worst samples."""
    if not evaluation.class_scores:
        return []
    judged = _judged(evaluation)[-1]
    weak = _recalls(evaluation, judged, most)
    return [_scores(evaluation), *_untrained(evaluation), weak, *_worst(evaluation, judged, most)]


def blocks(evaluation: Evaluation) -> list[Block]:
    """Those tables in full, and each method's confusion matrix."""
    if not evaluation.class_scores:
        return []
    judged, matrices = _judged(evaluation), []
    met = set(evaluation.label[evaluation.trained.any(axis=0)].tolist())
    truth = np.broadcast_to(evaluation.label, evaluation.fold.shape)
    for naming in evaluation.namings.values():
        met |= set(np.unique(naming.label[truth != ""]).tolist()) - {""}
    for method, naming in evaluation.namings.items():
        title = f"Confusion: {title_of(evaluation, method, LDA)}"
        matrices.append(confusion(title, pairs_of(truth, naming.label), tuple(sorted(met))))
    return [
        _scores(evaluation),
        *_untrained(evaluation),
        _recalls(evaluation, judged[-1], len(met)),
        *matrices,
        *(table for method in judged for table in _worst(evaluation, method, MOST_WORST)),
    ]


def _judged(evaluation: Evaluation) -> list[str]:
    return list(evaluation.namings) if evaluation.models else [MODEL]


def _interval(score: ClassScore) -> str:
    return f"{percent(score.accuracy_low)} to {percent(score.accuracy_high)}"


def _wrong(score: ClassScore) -> str:
    if not score.unwarned or score.unwarned_wrong is None:
        return MISSING
    share = percent(score.unwarned_wrong / score.unwarned)
    return f"{score.unwarned_wrong:,} of {score.unwarned:,} ({share})"


def _scores(evaluation: Evaluation) -> Table:
    rows = [
        (
            title_of(evaluation, method, LDA),
            *(percent(score.accuracy), _interval(score)),
            *(percent(score.unwarned_share), _wrong(score)),
        )
        for method, score in evaluation.class_scores.items()
    ]
    head = ("", "Accuracy", "95% interval", "Without a warning", "Wrong among those")
    caption = "The interval counts samples, since the shots of one sample tend to err together."
    if not evaluation.models:
        caption += f" {LDA} has its number of components tuned by sample."
    if len(evaluation.fold) > 1:
        caption += f" Each spectrum is answered {len(evaluation.fold)} times."
    return Table("Naming the materials", head, rows, caption)


def _untrained(evaluation: Evaluation) -> list[Text]:
    scores = [(name, evaluation.class_scores[name]) for name in _judged(evaluation)]
    if not (count := scores[0][1].untrained):
        return []
    if evaluation.models:
        why = "that no model knows"
        silent = ", ".join(f"{score.untrained_unwarned:,} from {name}" for name, score in scores)
    else:
        why, silent = (
            "whose samples were all held out together",
            f"{scores[0][1].untrained_unwarned:,}",
        )
    return [
        Text(
            f"{count:,} more answers are for materials {why}. They cannot be right, and are not in "
            f"the accuracy. Of these, {silent} had no warning."
        )
    ]


def _recalls(evaluation: Evaluation, judged: str, most: int) -> Table:
    scores, rows = evaluation.class_scores, []
    recall, label = scores[judged].recall, evaluation.label
    for name in sorted(recall, key=recall.__getitem__)[:most]:
        answered = evaluation.trained & (label == name)
        samples = np.broadcast_to(evaluation.sample, answered.shape)[answered]
        low, high = share_interval(recall[name], samples)
        named = Counter(evaluation.namings[judged].label[answered].tolist())
        del named[name]
        mistakes = (
            f"{other or NO_ANSWER} ({percent(count / len(samples), 0)})"
            for other, count in named.most_common(LISTED_MISTAKES)
        )
        rows.append(
            (
                *(name, f"{len(np.unique(samples)):,}"),
                *(percent(score.recall[name]) for score in scores.values()),
                *(f"{percent(low, 0)} to {percent(high, 0)}", ", ".join(mistakes)),
            )
        )
    titles = [title_of(evaluation, method, LDA) for method in scores]
    whose = judged if evaluation.models else "the model"
    caption = (
        "Recall is the share of a class's spectra that were named rightly. The order, the interval "
        f"and the mistakes are those of {whose}."
    )
    title = "Recall, the weakest first" if len(recall) <= most else f"Recall of the {most} weakest"
    return Table(title, ("Class", "Samples", *titles, "95% interval", "Taken for"), rows, caption)


def _worst(evaluation: Evaluation, method: str, most: int) -> list[Table]:
    rows = [
        (
            *(one.sample, one.label, one.named or NO_ANSWER),
            *(f"{one.wrong:,} of {one.answers:,}", f"{one.unwarned_wrong:,}"),
        )
        for one in evaluation.class_scores[method].worst_samples[:most]
    ]
    head = ("Sample", "Label", "Named", "Wrong", "Of those, unwarned")
    title = "The samples most often misnamed" + (f" by {method}" if evaluation.models else "")
    caption = "Where nearly all of a sample's answers are wrong and unwarned, check its label."
    return [Table(title, head, rows, caption)] if rows else []
