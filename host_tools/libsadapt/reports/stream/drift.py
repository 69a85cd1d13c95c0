"""The instrument's drift as the runtime measured it, and each decision."""

from collections.abc import Sequence

import numpy as np

from libsadapt.arrays import Doubles
from libsadapt.evaluation.stream.result import Decision
from libsadapt.reports.page import MOST_PRINTED, Block, Table, Text
from libsadapt.reports.plots import Series, curves
from libsadapt.reports.stream.run import Run

MOST_DECISIONS = 2000
# The numbers of the finding `instrument`, in order, as each plot's curves with their factor.
PLOTS = (
    ("Shift of the lines", "nm", ("blue end", "mean", "red end"), 1),
    ("Blue response, against the red", "Change, %", ("response",), 100),
    ("Broadening of the lines", "Relative", ("broadening",), 1),
    ("Dark level", "Change, counts", ("dark level",), 1),
    ("Fringes", "Depth, %", ("fringes",), 100),
    ("Broken channels", "Masked", ("channels",), 1),
)
NUMBERS = sum(len(names) for _, _, names, _ in PLOTS)


def drift_blocks(run: Run) -> list[Block]:
    """A plot for each part of the transfer that was ever corrected."""
    if not run.decisions:
        return []
    values = _corrections(run.decisions)
    x = [0, *(decision.spectra for decision in run.decisions), run.spectra]
    columns = iter(np.vstack([np.zeros(NUMBERS), values, values[-1]]).T)
    blocks: list[Block] = []
    for title, unit, names, factor in PLOTS:
        # Blue and orange mean the two models elsewhere on the page.
        series = [
            Series(name, x, factor * next(columns), colour=colour, style="steps")
            for name, colour in zip(names, (7, 9, 3) if len(names) > 1 else (9,), strict=True)
        ]
        if any(np.nan_to_num(one.y).any() for one in series):
            limits = (0, run.spectra)
            blocks.append(curves(title, series, "Spectra answered", unit, x_limits=limits))
    words = "The next plots show the drift that was corrected, since training. " * bool(blocks)
    if drift := run.decisions[-1].drift:
        words += f"At the end: {drift}."
    elif blocks:
        words += "At the end, no correction was in force."
    return [Text(words or "Adaptation made no correction of the instrument."), *blocks]


def _corrections(decisions: Sequence[Decision]) -> Doubles:
    """[decisions, numbers] of the transfer in force after each. A rollback restores one."""
    by_generation: dict[int, Sequence[float]] = {}
    rows = []
    for decision in decisions:
        for finding in decision.findings:
            if finding["code"] == "instrument":
                by_generation[decision.generation] = finding["numbers"][:NUMBERS]
        # A drift that is worded but has no numbers is unknown, as in a log of format 1.
        unstated = [np.nan if decision.drift else 0.0] * NUMBERS
        rows.append(by_generation.get(decision.generation, unstated))
    return np.array(rows, np.float64)


def decision_blocks(decisions: Sequence[Decision]) -> list[Block]:
    """Each decision with its reason."""
    if not decisions:
        return []
    rows = [
        (
            f"{decision.spectra:,}",
            "accepted" if decision.accepted else "unchanged",
            decision.generation,
            decision.reason,
            decision.drift,
            f"{decision.milliseconds:,.1f}",
        )
        for decision in decisions[-MOST_DECISIONS:]
    ]
    accepted = sum(decision.accepted for decision in decisions)
    outcome = f"{accepted:,} of {len(decisions):,} decisions made a new generation."
    caption = f"These are the last {len(rows):,}." if len(rows) < len(decisions) else ""
    head = ("After", "Outcome", "Generation", "Reason", "Drift", "ms")
    return [Text(outcome), Table("", head, rows, caption, printed=range(len(rows))[-MOST_PRINTED:])]
