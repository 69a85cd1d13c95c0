"""How accuracy, confidence and warnings went along a run, in a running window."""

from collections.abc import Callable

import numpy as np

from libsadapt.arrays import Array, Doubles, Names
from libsadapt.client.answers import Answers
from libsadapt.evaluation.stream.scores import misfired
from libsadapt.reports.page import Block, Text
from libsadapt.reports.plots import GREY, Plot, Series, Size, curves
from libsadapt.reports.stream.novelty import flagged
from libsadapt.reports.stream.run import COLOURS, Run

MOST_POINTS = 1000
WINDOWS = 5
LONGEST_WINDOW = 500
BAD_SHOTS = "Bad shots"
SHOWN_IF_ANY = ("Warned as drifting", BAD_SHOTS)
CAPTIONS = {
    "Accuracy": "Over good shots of trained classes. Each is answered before it is learnt from.",
    BAD_SHOTS: "Misfires and dust shots, which say nothing of the model. No other curve has them.",
}
ROUND = [digit * 10**power for power in range(9) for digit in (1, 2, 5)]
# For each answer a value, or NaN where it has none; or None if the model gives no such thing.
Measure = Callable[[Answers, Names | None], Array | None]


def course_blocks(run: Run) -> list[Block]:
    """A plot for each measure that the run has."""

    def right(answers: Answers, truth: Names | None) -> Array | None:
        if truth is None or answers.label is None:
            return None
        return np.where(np.isin(truth, run.classes), answers.label == truth, np.nan)

    def warned(answers: Answers, _: Names | None) -> Array | None:
        return None if answers.warning is None else answers.warning != ""

    def drifting(answers: Answers, _: Names | None) -> Array | None:
        return None if answers.warning is None else np.char.find(answers.warning, "drifting") >= 0

    measures: dict[str, Measure] = {
        "Accuracy": right,
        "Mean confidence": lambda answers, _: answers.confidence,
        "Flagged as novel": lambda answers, _: flagged(answers),
        "With any warning": warned,
        "Warned as drifting": drifting,
        BAD_SHOTS: lambda answers, _: misfired(answers),
    }
    if not run.spectra:
        return []
    # Each point adds `step` answers, and is the mean over `window` such steps.
    step = next(size for size in ROUND if size * MOST_POINTS >= run.spectra)
    wanted = max(min(run.spectra // WINDOWS, LONGEST_WINDOW), 10 * step if step > 1 else 1)
    window = max(size for size in ROUND if size <= wanted) // step
    ends = np.minimum(np.arange(step, run.spectra + step, step), run.spectra)[window - 1 :]
    totals, counts = np.zeros((2, len(measures), len(run.models), -(-run.spectra // step)))
    for start, batch in run:
        for side, answers in enumerate(run.answers(batch).values()):
            good = ~misfired(answers)
            for place, (title, measure) in enumerate(measures.items()):
                if (values := measure(answers, batch.true_label)) is not None:
                    rows = np.flatnonzero(np.isfinite(values) & (good | (title == BAD_SHOTS)))
                    steps = (start + rows) // step
                    totals[place, side] += np.bincount(steps, values[rows], totals.shape[2])
                    counts[place, side] += np.bincount(steps, minlength=totals.shape[2])
    renewed = [decision.spectra for decision in run.decisions if decision.accepted]

    def plot(place: int, title: str, size: Size) -> Plot:
        count = _running_sum(counts[place], window)
        shares = 100 * _running_sum(totals[place], window) / np.where(count, count, np.nan)
        series = [
            Series(name, ends, share, colour=COLOURS[name])
            for name, share in zip(run.models, shares, strict=True)
        ]
        if title == BAD_SHOTS:
            series = [Series(title, ends, shares[0], colour=GREY)]
        return curves(
            title,
            series,
            "Spectra answered",
            "Percent",
            ticks=renewed,
            x_limits=(0, run.spectra),
            y_limits=(0, 100),
            size=size,
            caption=CAPTIONS.get(title, ""),
        )

    plots = [
        plot(place, title, "wide" if title == "Accuracy" else "half")
        for place, title in enumerate(measures)
        if (totals if title in SHOWN_IF_ANY else counts)[place].any()
    ]
    words = f"Each point is the mean over the last {window * step:,} spectra."
    words = words if window * step > 1 else "Each point is one spectrum."
    words += " A tick on the axis marks a new generation." if renewed else ""
    return [Text(words), *plots] if plots else []


def _running_sum(values: Doubles, window: int) -> Doubles:
    total = np.cumsum(np.pad(values, ((0, 0), (1, 0))), axis=1)
    return total[:, window:] - total[:, :-window]
