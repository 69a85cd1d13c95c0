"""The novelty of a run's answers."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from libsadapt.arrays import Array, Flags, Floats
from libsadapt.client.answers import Answers
from libsadapt.evaluation.stream.result import Batch
from libsadapt.evaluation.stream.scores import Mean, misfired
from libsadapt.reports.page import Block, Table, percent
from libsadapt.reports.plots import boxes
from libsadapt.reports.stream.run import Run

GROUPS = ("any material", "trained classes", "untrained", "unlabelled")
MOST_SCORES = 10_000


def flagged(answers: Answers) -> Array | None:
    """1 if novel, 0 if not, and NaN if there was no answer."""
    if answers.novel is None or answers.novelty is None:
        return None
    return np.where(np.isnan(answers.novelty), np.nan, answers.novel)


@dataclass
class _Group:
    """Exact counts, and every `stride`th score."""

    count: int = 0
    shares: dict[str, Mean] = field(default_factory=lambda: defaultdict(Mean))
    stride: int = 1
    scores: Floats = field(default_factory=lambda: np.empty(0, np.float32))

    def add(self, scores: Floats) -> None:
        self.scores = np.append(self.scores, scores[-self.count % self.stride :: self.stride])
        if len(self.scores) > MOST_SCORES:
            self.scores, self.stride = self.scores[::2], 2 * self.stride
        self.count += len(scores)


def _members(batch: Batch, classes: tuple[str, ...]) -> dict[str, Flags]:
    truth = batch.true_label
    if truth is None or not classes:
        return {GROUPS[0]: np.ones(len(batch.answers), bool)}
    trained, blank = np.isin(truth, classes), truth == ""
    return dict(zip(GROUPS[1:], (trained, ~trained & ~blank, blank), strict=True))


def novelty_blocks(run: Run) -> list[Block]:
    """The scores, and the shares flagged, for trained and untrained materials apart."""
    found: dict[str, _Group] = defaultdict(_Group)
    for _, batch in run:
        if (novelty := batch.answers.novelty) is None:
            return []
        for name, members in _members(batch, run.classes).items():
            rows = members & ~misfired(batch.answers)
            found[name].add(novelty[rows])
            for model, answers in run.answers(batch).items():
                flags = flagged(answers)
                found[name].shares[model].add(None if flags is None else flags[rows])
    if not (groups := {name: found[name] for name in GROUPS if found[name].count}):
        return []
    head = ("Spectra of", "Count", *(model.capitalize() for model in run.models))
    shares = [
        (name, f"{group.count:,}", *(percent(group.shares[model].value) for model in run.models))
        for name, group in groups.items()
    ]
    scores = {name: group.scores for name, group in groups.items()}
    caption = "Median, quartiles, and 5th and 95th percentiles of the good shots."
    caption += " Above the dashed line is novel."
    if any(group.stride > 1 for group in groups.values()):
        caption += " A large group is drawn from an even sample."
    return [
        boxes("Novelty", scores, "Score", reference=1.0, caption=caption),
        Table("Flagged as novel", head, shares, wide=False),
    ]
