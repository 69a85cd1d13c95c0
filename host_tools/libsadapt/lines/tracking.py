"""The likeliest course of an axis's error, from what each cell says of each shift.

The error keeps its slope from cell to cell, but may waver, bend or jump, each at a cost in
evidence. It may also be lost for a stretch, where no shift fits. This is the Viterbi algorithm, run
from both ends so that each cell also learns how much worse its next best shift would be.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from libsadapt.arrays import Doubles, Floats
from libsadapt.lines.detectors import Cells

SLOPES = np.linspace(-0.03, 0.03, 25)
USUAL_SLOPE = 0.005
WAVER_COST, BEND_COST = 1.5, 1.5
# At a seam that the axis shows, and anywhere else, since a resampled axis shows none.
SEAM_COST, JUMP_COST = 6.0, 16.0
# Shifts that are no more than so many steps apart are one answer.
SAME_STEPS = 2


@dataclass(frozen=True, eq=False)
class Course:
    """An axis's error in each of C cells.

    Args:
        shift: [C] how far the axis reads high, in nm.
        lead: [C] the evidence by which that beats any other shift, and being lost.
    """

    shift: Doubles
    lead: Doubles


def best_totals(evidence: Doubles, cells: Cells, shifts: Doubles) -> Doubles:
    """For each of several [cells, shifts] tables, the evidence for its best course."""
    for cell, (on, _) in enumerate(_entering(evidence, cells, shifts, 1)):
        total = (on + evidence[:, cell, None]).max(axis=(1, 2))
    return np.asarray(total)


def best_course(evidence: Doubles, cells: Cells, shifts: Doubles) -> Course:
    """The course with the most [cells, shifts] evidence."""
    ahead, behind = (list(_entering(evidence[None], cells, shifts, way)) for way in (1, -1))
    on, lost = (
        np.array([one[k][0] + other[k][0] for one, other in zip(ahead, behind[::-1], strict=True)])
        for k in (0, 1)
    )
    on += evidence[:, None]
    through = on.max(axis=1)
    best, each = through.argmax(axis=1), np.arange(len(cells))
    others = np.where(np.abs(np.arange(len(shifts)) - best[:, None]) > SAME_STEPS, through, -np.inf)
    lead = through[each, best] - np.maximum(others.max(axis=1), lost)
    return Course(shifts[best], lead)


def _entering(
    evidence: Doubles, cells: Cells, shifts: Doubles, way: int
) -> Iterator[tuple[Floats, Floats]]:
    """The best evidence on entering each cell: in [tables, slopes, shifts], and lost [tables]."""
    steep = np.log1p((SLOPES / USUAL_SLOPE) ** 2).astype(np.float32)[:, None]
    on = np.zeros((len(evidence), len(SLOPES), len(shifts)), np.float32) - steep
    lost = np.zeros(len(evidence), np.float32)
    climbed = np.rint(SLOPES[:, None] * cells.middle / (shifts[1] - shifts[0])).astype(np.int64)
    order, slope = range(len(cells))[::way], np.arange(len(SLOPES))[:, None]
    yield on, lost
    for last, cell in pairwise(order):
        on = on + evidence[:, last, None].astype(np.float32)
        half = (SEAM_COST if cells.detector[last] != cells.detector[cell] else JUMP_COST) / 2
        leaving = np.maximum(lost, on.max(axis=(1, 2)) - half)
        came = np.arange(len(shifts)) - (climbed[:, cell] - climbed[:, last])[:, None]
        inside = (came >= 0) & (came < len(shifts))
        on = np.where(inside, on[:, slope, came.clip(0, len(shifts) - 1)], -np.inf)
        for axis, cost in ((1, BEND_COST), (2, WAVER_COST)):
            view, moved = on.swapaxes(0, axis), on.swapaxes(0, axis) - cost
            np.maximum(view[1:], moved[:-1], out=view[1:])
            np.maximum(view[:-1], moved[1:], out=view[:-1])
        on, lost = np.maximum(on, leaving[:, None, None] - half - steep), leaving
        yield on, lost
