"""The samples that harm the scores of an evaluation's contents most."""

import numpy as np

from libsadapt.evaluation.result import Evaluation
from libsadapt.reports.page import MISSING, Table, number, percent
from libsadapt.spectra.analytes import unit_of

MOST_ROWS = 12


def worst_samples(evaluation: Evaluation, method: str, most: int = MOST_ROWS) -> Table:
    """Samples by their share of an analyte's squared error, each with its worst spectrum."""
    model, truth = evaluation.estimates[method], evaluation.truth
    names, sample = np.unique(evaluation.sample, return_inverse=True)
    squared = np.nan_to_num(np.square(model.content - truth))
    share = np.zeros((len(names), truth.shape[1]))
    np.add.at(share, sample, squared.sum(axis=0))
    share /= share.sum(axis=0).clip(1e-30)
    rows = []
    for place in np.argsort(-share, axis=None, kind="stable")[: min(most, np.count_nonzero(share))]:
        one, column = divmod(int(place), share.shape[1])
        own = np.where(sample == one, squared[:, :, column], -1)
        repeat, row = divmod(int(own.argmax()), len(truth))
        content, low, high = (
            float(each[repeat, row, column]) for each in (model.content, model.low, model.high)
        )
        analyte = evaluation.oxides[column]
        rows.append(
            (
                names[one],
                analyte,
                number(truth[row, column], unit_of(analyte)),
                number(content, unit_of(analyte)),
                f"{number(low)} to {number(high)}" if np.isfinite(low) else MISSING,
                percent(share[one, column], 0),
            )
        )
    head = ("Sample", "Analyte", "Given", "Predicted", "Interval", "Of the error")
    caption = (
        "By their share of an analyte's squared error, each with its worst spectrum. Where one "
        "sample has most of it, look for a slip in its label or a mix-up of samples."
    )
    title = "The worst samples for contents" + (f", with {method}" if evaluation.models else "")
    return Table(title, head, rows, caption)
