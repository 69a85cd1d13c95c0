"""Drift that no correction of the instrument accounts for: warnings, and classes that moved."""

from libsadapt.reports.page import Block, Text
from libsadapt.reports.plots import Series, curves
from libsadapt.reports.stream.inputs import Inputs
from libsadapt.reports.stream.run import Run


def movement_blocks(run: Run, inputs: Inputs) -> list[Block]:
    """How many answers were `drifting`, how often the network retrained, and what it followed."""
    retrained, moved = [], {}
    for decision in run.decisions:
        codes = {finding["code"]: finding.get("numbers") for finding in decision.findings}
        if decision.accepted and codes.keys() & {"ustm-shots", "dann"}:
            retrained.append(decision.spectra)
        if distance := codes.get("classes-moved"):
            moved[decision.spectra] = distance[0]
    words = []
    if count := inputs.reasons["drifting"]:
        words.append(
            f"{count:,} answers carry the warning drifting, of a change that was not corrected "
            f"when they were given. The last is answer {inputs.last_with['drifting']:,} of "
            f"{run.spectra:,}."
        )
    if retrained:
        times = "once" if len(retrained) == 1 else f"{len(retrained):,} times"
        why = ", to follow classes that had moved" if moved else ""
        words.append(f"The network was retrained on recent spectra {times}{why}.")
    blocks: list[Block] = [Text(" ".join(words))] if words else []
    if not moved:
        return blocks
    plot = curves(
        "How far the classes have moved",
        [Series("moved", list(moved), list(moved.values()), colour=9, style="points")],
        "Spectra answered",
        "Times the usual distance",
        ticks=retrained,
        x_limits=(0, run.spectra),
        y_range=(0.9, 1.1 * max(moved.values())),
        reference=1,
        caption=(
            "How far recent shots lay from the nearest trained class, after any drift correction. "
            "The dashed line is the distance at training. A point is drawn when the device looked "
            "and found it clearly greater, and a tick marks a retraining."
        ),
    )
    return [*blocks, plot]
