"""Which elements a spectrum shows, once it is known where on the axis their lines would lie.

Most peaks lie near some line of nearly every element, so nearness alone names nothing. Elements are
accepted one at a time, on the evidence of their whole patterns.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from libsadapt.arrays import Doubles, Indices
from libsadapt.lines.catalogue import PLASMAS
from libsadapt.lines.detectors import Cells
from libsadapt.lines.evidence import ZONE, Comparison, clutter, evidence_by_shift
from libsadapt.lines.patterns import Patterns
from libsadapt.lines.peaks import Peaks
from libsadapt.lines.table import atoms

# The evidence that an element needs: less for those that make up most rocks, metals and air.
NEEDED = dict.fromkeys(("Al", "Ca", "Fe", "H", "K", "Mg", "Na", "O", "Si"), 3.0)
NEEDED |= dict.fromkeys(("Ar", "C", "Cr", "Cu", "Li", "Mn", "N", "Ni", "Ti", "Zn"), 4.0)
NEEDED |= dict.fromkeys(("Ba", "Pb", "Sn", "Sr"), 5.0)
NEEDED_BY_OTHERS = 7.0
# Of the peaks that an element explains, this share still counts as chance: it has unlisted lines.
STILL_CHANCE = 0.25
# Of an element's blends, so many of the strongest show how far the axis is off.
GUIDING_BLENDS = 60


@dataclass(frozen=True, eq=False)
class Accepted:
    """An element, by how much its evidence passed, and what each of its blends makes of a peak."""

    symbol: str
    margin: float
    comparison: Comparison
    density: Doubles


@cache
def needed_evidence() -> Doubles:
    """For each element of the table."""
    return np.array([NEEDED.get(one, NEEDED_BY_OTHERS) for one in atoms(extended=True).symbols])


def margins(comparison: Comparison, density: Doubles) -> tuple[Indices, Doubles]:
    """Each pattern's element, and its evidence beyond what that needs."""
    element = comparison.patterns // len(PLASMAS)
    # An element whose strong lines are all off the axis shows only when there is much of it.
    needed = needed_evidence()[element] - 0.5 * np.log(comparison.reach)
    return element, comparison.evidence(density) - needed


def accept(
    peaks: Peaks, blends: Patterns, offset: Doubles, doubt: Doubles, most: int = 30
) -> tuple[list[Accepted], Doubles]:
    """The elements that pass, each on the peaks that those before it leave unexplained.

    Each blend lies `offset` too high, give or take `doubt`. Also gives the density of all that can
    make each peak: those elements, and chance.
    """
    every = Comparison(peaks, blends, offset, doubt)
    symbols, explained = atoms(extended=True).symbols, np.zeros(len(peaks.top))
    total = clutter(peaks, np.ones(len(peaks.top)))
    found: list[Accepted] = []
    passed = np.zeros(len(symbols), bool)
    tried = every
    while len(found) < most:
        element, margin = margins(tried, total)
        margin[passed[element]] = -np.inf
        if margin[best := margin.argmax()] <= 0:
            if tried is every:
                break
            tried = every
            continue
        comparison = tried.of_one(int(best))
        # Most patterns have no evidence at all, and are tried again only once the others fail.
        if tried is every:
            tried = every.among(margin > -needed_evidence()[element])
        density = comparison.densities(total)
        found.append(Accepted(symbols[element[best]], margin[best], comparison, density))
        passed[element[best]] = True
        made = np.bincount(comparison.peak, density, len(total))
        explained += made
        total = explained + clutter(peaks, 1 - (1 - STILL_CHANCE) * explained / (total + made))
    return found, total


def shifts_shown(
    peaks: Peaks, found: Sequence[Accepted], total: Doubles, cells: Cells, shifts: Doubles
) -> dict[str, Doubles]:
    """For each element, [cells, shifts] the evidence that the axis reads so much too high there."""
    found = sorted(found, key=lambda one: one.comparison.patterns[0])
    amplitudes = []
    for one in found:
        peak, own = one.comparison.peak, one.comparison.blends
        near = 1 / (1 + (np.log(cells.middle.clip(1)[:, None] / own.centre) / ZONE) ** 2)
        weight = near * (one.density / total[peak] + 1e-9)
        amplitudes.append(weight @ (np.log(peaks.height[peak]) - own.strength) / weight.sum(axis=1))
    blends = Patterns.joined([one.comparison.blends for one in found])
    blends = blends.take(blends.rank < GUIDING_BLENDS)
    evidence = evidence_by_shift(peaks, blends, np.array(amplitudes), cells, shifts)
    return {one.symbol: own for one, own in zip(found, evidence, strict=True)}
