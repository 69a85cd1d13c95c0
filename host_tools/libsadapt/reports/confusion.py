"""Which materials were named, and which were taken for which."""

from collections import Counter

import numpy as np

from libsadapt.reports.page import Matrix, Table, percent

MOST_CLASSES = 30
MOST_UNTRAINED = 8
MOST_MISTAKES = 40
NO_ANSWER = "(no answer)"


def confusion(
    title: str, pairs: Counter[tuple[str, str]], classes: tuple[str, ...]
) -> Matrix | Table:
    """A matrix, or the commonest mistakes where there are too many classes for one.

    `pairs` counts each true material with each answer.
    """
    pairs = Counter({(true, named or NO_ANSWER): n for (true, named), n in pairs.items() if true})
    met: Counter[str] = Counter()
    for (true, _), n in pairs.items():
        met[true] += n
    if len(classes) > MOST_CLASSES:
        mistakes = [(pair, n) for pair, n in pairs.most_common() if pair[0] != pair[1]]
        listed = [
            (true, named, f"{n:,}", percent(n / met[true]))
            for (true, named), n in mistakes[:MOST_MISTAKES]
        ]
        head = ("True", "Named", "Spectra", "Of its class")
        return Table(title, head, listed, "The commonest mistakes.", wide=False)
    untrained = [name for name, _ in met.most_common() if name not in classes]
    rows = [name for name in classes if name in met] + untrained[:MOST_UNTRAINED]
    unanswered = any(named == NO_ANSWER for _, named in pairs)
    columns = [*classes, NO_ANSWER] if unanswered else list(classes)
    counts = np.array([[pairs[true, named] for named in columns] for true in rows])
    caption = "Each row is a true material: the % of its spectra that got each answer."
    if untrained:
        caption += " Untrained materials come last."
    if len(untrained) > MOST_UNTRAINED:
        caption += f" Only the commonest {MOST_UNTRAINED} of those {len(untrained):,} are shown."
    return Matrix(title, rows, columns, counts, caption)
