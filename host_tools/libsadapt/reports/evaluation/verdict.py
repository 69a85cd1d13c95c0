"""What the differences between an evaluation's methods come to, in words."""

from collections.abc import Sequence
from itertools import groupby

from libsadapt.evaluation.difference import Difference
from libsadapt.evaluation.result import MODEL, Evaluation

LDA, PLS = "PCA + LDA", "PLS"


def title_of(evaluation: Evaluation, method: str, baseline: str) -> str:
    """What a table calls a method."""
    return method if evaluation.models else "Model" if method == MODEL else baseline


def verdicts(evaluation: Evaluation) -> list[str]:
    """For each two methods that are compared, a paragraph on classes and one on contents."""
    words = []
    for _, group in groupby(evaluation.differences, lambda one: (one.method, one.figure)):
        first, *_ = found = list(group)
        accuracy = first.figure == "accuracy"
        names = first.method, first.against
        if not evaluation.models:
            names = "the model", LDA if accuracy else PLS
        words.append(_of_classes(first, *names) if accuracy else _of_contents(found, *names))
    return words


def _of_classes(found: Difference, method: str, against: str) -> str:
    side = "above" if found.change > 0 else "below"
    amount = f"{100 * abs(found.change):.1f} points {side}" if found.change else "the same as"
    change = f"The accuracy of {method} is {amount} that of {against}"
    if found.low is None or found.high is None:
        return f"Classes: one sample cannot show which is better. {change}."
    change += f" (95% interval: {100 * found.low:+.1f} to {100 * found.high:+.1f} points)"
    if found.verdict == "unclear":
        chance = ", which could be chance" if found.change else ""
        return (
            f"Classes: these {found.samples:,} samples show no clear difference. {change}{chance}."
        )
    return (
        f"Classes: {method} is {found.verdict}. {change}, which is more than chance "
        f"explains with {found.samples:,} samples."
    )


def _of_contents(found: Sequence[Difference], method: str, against: str) -> str:
    def analytes(verdict: str) -> str:
        return ", ".join(str(one.analyte) for one in found if one.verdict == verdict)

    clear = [f"{side} for {analytes(side)}" for side in ("better", "worse") if analytes(side)]
    if not clear:
        return f"Contents: for no analyte do {method} and {against} differ by more than chance."
    rest = f" For {analytes('unclear')} the difference could be chance." * bool(analytes("unclear"))
    return f"Contents: against {against}, {method} is {', and '.join(clear)}.{rest}"
