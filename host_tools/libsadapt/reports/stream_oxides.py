"""The oxides of a stream's report."""

import numpy as np

from libsadapt.arrays import Indices
from libsadapt.reports.page import Block, Table, number, percent
from libsadapt.reports.plots import Series, scatter
from libsadapt.streaming.result import StreamResult, Stretch

MOST_POINTS = 300
# More than are drawn, since some oxides may be known for only a few.
SAMPLE = 1000


def _sampled_rows(result: StreamResult) -> Indices:
    """An even sample of the spectra with a known content, or of all if there is none."""
    known = sum(len(_known_rows(stretch)) for stretch in result.stretches)
    if not known:
        return np.arange(0, result.summary.spectra, result.summary.spectra // SAMPLE + 1)
    stride, start, seen, chosen = known // SAMPLE + 1, 0, 0, []
    for stretch in result.stretches:
        rows = _known_rows(stretch)
        chosen += (start + rows[-seen % stride :: stride]).tolist()
        start, seen = start + len(stretch.answers), seen + len(rows)
    return np.array(chosen)


def _known_rows(stretch: Stretch) -> Indices:
    if stretch.true_content is None:
        return np.arange(0)
    return np.flatnonzero(np.isfinite(stretch.true_content).any(axis=1))


def oxide_blocks(result: StreamResult) -> list[Block]:
    """Errors and coverage where the contents are known, and each oxide along the stream if not."""
    places = _sampled_rows(result)
    sample = result.at(places)
    answers, frozen, truth = sample.answers, sample.frozen, sample.true_content
    if answers.content is None or frozen.content is None:
        return []
    adapting = result.summary.adapt != "none"
    plots: list[Block] = []
    for k, oxide in enumerate(answers.oxides):
        known = truth is not None and bool(np.isfinite(truth[:, k]).any())
        x = truth[:, k] if truth is not None and known else places
        rows = np.flatnonzero(np.isfinite(x) & np.isfinite(answers.content[:, k]))
        rows = rows[:: len(rows) // MOST_POINTS + 1]
        series = [Series("frozen", x[rows], frozen.content[rows, k], colour=1)]
        if adapting:
            series.append(Series("adapted", x[rows], answers.content[rows, k], colour=0))
        labels = ("True wt.%" if known else "Spectrum", "Predicted wt.%")
        plots.append(scatter(oxide, series, *labels, diagonal=known, legend=False, size="small"))

    head = ["Oxide", "RMSE, frozen", "RMSE, adapted", "Coverage, frozen", "Coverage, adapted"]
    scores = [
        [
            oxide,
            number(s.frozen_rmse),
            number(s.rmse),
            percent(s.frozen_coverage),
            percent(s.coverage),
        ]
        for oxide, s in result.summary.oxides.items()
        if s.rmse is not None
    ]
    caption = "RMSE is in wt.%. Coverage is the share of true contents inside their interval."
    if adapting:
        caption += " In the plots, frozen is orange and adapted is blue."
    else:
        head, *scores = ([row[0], *row[1::2]] for row in (head, *scores))
    return [Table("", head, scores, caption), *plots] if scores else plots
