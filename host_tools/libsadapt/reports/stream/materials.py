"""The materials that a run named: against the true ones, or else counted."""

from collections import Counter

import numpy as np

from libsadapt.evaluation.class_scores import pairs_of
from libsadapt.evaluation.stream.scores import misfired
from libsadapt.reports.confusion import confusion
from libsadapt.reports.page import Block, Table, Text
from libsadapt.reports.stream.run import Run


def material_blocks(run: Run) -> list[Block]:
    """A confusion matrix for each model or, without labels, the count of each answer."""
    pairs: dict[str, Counter[tuple[str, str]]] = {model: Counter() for model in run.models}
    bad = 0
    for _, batch in run:
        good = ~misfired(batch.answers)
        truth = np.full(len(good), "") if batch.true_label is None else batch.true_label
        bad += int(np.count_nonzero(~good))
        for model, answers in run.answers(batch).items():
            if answers.label is not None:
                pairs[model].update(pairs_of(truth[good], answers.label[good]))
    if not run.classes:
        return []
    note: list[Block] = [Text(f"{bad:,} bad shots are left out.")] if bad else []
    if any(true for true, _ in pairs[run.models[0]]):
        return note + [
            confusion(f"Confusion, {model}", counts, run.classes) for model, counts in pairs.items()
        ]
    order = sorted(run.classes, key=lambda name: -pairs[run.models[0]]["", name])
    rows = [(name, *(f"{counts['', name]:,}" for counts in pairs.values())) for name in order]
    head = ("Material", *(model.capitalize() for model in run.models))
    return [*note, Table("Spectra named as each material", head, rows)]
