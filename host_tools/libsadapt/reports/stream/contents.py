"""A run's contents: against the true ones where those are known, and along the run if not."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np

from libsadapt.evaluation.stream.result import OxideScore
from libsadapt.evaluation.stream.scores import misfired
from libsadapt.reports.crowding import CROWDED_CAPTION, Crowd
from libsadapt.reports.page import Block, Table, Text, number, percent
from libsadapt.reports.plots import GREY, Series, scatter
from libsadapt.reports.stream.run import ADAPTED, COLOURS, Run
from libsadapt.spectra.analytes import unit_of

MARKED = "marked"
MARKS = {
    "below-detection": "cannot be told from none",
    "below-quantification": "is there, but too little to measure well",
    "out-of-range": "lies outside the standards' range",
    "unreliable": "is not to be trusted",
    "inferred": "is inferred from the matrix, and not measured at a line",
}


def content_blocks(run: Run, scores: Mapping[str, OxideScore]) -> list[Block]:
    """Errors and coverage, the marks, and a plot for each analyte."""
    scored = {name for name, score in scores.items() if score.rmse is not None}
    crowds: dict[str, dict[str, Crowd]] = defaultdict(lambda: defaultdict(Crowd))
    marks: dict[str, Counter[str]] = defaultdict(Counter)
    left_out = False
    for start, batch in run:
        place = np.arange(len(batch.answers)) + start + 1
        good = ~misfired(batch.answers)
        left_out |= not good.all()
        shots = np.char.add(np.char.add(batch.answers.source, ":"), batch.answers.index.astype(str))
        for k, name in enumerate(batch.answers.oxides):
            truth = batch.true_content
            along = truth[:, k] if truth is not None and name in scored else place
            for model, answers in reversed(run.answers(batch).items()):
                assert answers.content is not None
                content, marked = answers.content[:, k], np.zeros(len(along), bool)
                if answers.mark is not None and model == run.models[0]:
                    marked = answers.mark[:, k].astype("U1") != ""
                    marks[name].update(answers.mark[marked, k].tolist())
                for group, chosen in ((model, good & ~marked), (MARKED, good & marked)):
                    if group == model or chosen.any():
                        points = np.column_stack([along, np.where(chosen, content, np.nan)])
                        crowds[name][group].add(points, shots)
    plots: list[Block] = []
    for name, drawn in crowds.items():
        series = []
        for model, crowd in drawn.items():
            (x, y), colour = crowd.points.T, COLOURS.get(model, GREY)
            series.append(Series(model, x, y, colour=colour, notes=crowd.names.tolist()))
        x_label = f"True, {unit_of(name)}" if name in scored else "Spectra answered"
        y_label, diagonal = f"Predicted, {unit_of(name)}", name in scored
        plots.append(scatter(name, series, x_label, y_label, diagonal=diagonal, size="small"))
    thinned = any(crowd.thinned for drawn in crowds.values() for crowd in drawn.values())
    words = ["The plots leave out the bad shots."] * left_out + [CROWDED_CAPTION] * thinned
    note = [Text(" ".join(words))] if words and plots else []
    return [*_scores(scores, ADAPTED in run.models), *_marks(marks), *note, *plots]


def _scores(scores: Mapping[str, OxideScore], adapting: bool) -> list[Table]:
    head = ["Analyte", "RMSE, frozen", "RMSE, adapted", "Coverage, frozen", "Coverage, adapted"]
    rows = [
        [
            name,
            *(number(rmse, unit_of(name)) for rmse in (score.frozen_rmse, score.rmse)),
            *(percent(share) for share in (score.frozen_coverage, score.coverage)),
        ]
        for name, score in scores.items()
        if score.rmse is not None
    ]
    if not adapting:
        head, *rows = ([row[0], *row[1::2]] for row in (head, *rows))
    caption = "Coverage is the share of true contents inside their interval. Every answer counts."
    return [Table("", head, rows, caption)] if rows else []


def _marks(marks: Mapping[str, Counter[str]]) -> list[Table]:
    if not (met := [mark for mark in MARKS if any(counts[mark] for counts in marks.values())]):
        return []
    rows = [(name, *(f"{counts[mark]:,}" for mark in met)) for name, counts in marks.items()]
    meanings = "; ".join(f"{mark}: the content {MARKS[mark]}" for mark in met)
    return [Table("Marked contents", ("Analyte", *met), rows, f"Grey in the plots. {meanings}.")]
