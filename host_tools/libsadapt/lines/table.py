"""Atomic data, from the NIST Atomic Spectra Database.

The simulator's table is fixed, so that a seed always gives the same spectra. The `extended` one,
which names lines, adds elements after its 30, and lines whose rates are only estimated.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from libsadapt.arrays import Array, Doubles, Flags, Indices

BOLTZMANN_EV = 8.617333e-5
PHOTON_EV_NM = 1239.842
TABLE_NM = (195, 1005)
PARTITION_KELVIN = (4_000.0, 7_000.0, 10_000.0, 13_000.0, 16_000.0)


@dataclass(frozen=True, eq=False)
class Atoms:
    """E elements, each as an atom and a first ion.

    Args:
        symbols: [E].
        limit: [E, 2] ionisation energies in eV.
        partition: [E, 2, temperatures] partition functions at `PARTITION_KELVIN`.
    """

    symbols: tuple[str, ...]
    limit: Doubles
    partition: Doubles


@dataclass(frozen=True, eq=False)
class Lines:
    """Emission lines, in rising order of wavelength.

    Args:
        element: the position in `Atoms.symbols`.
        charge: 0 for the atom and 1 for the ion.
        wavelength: in air, in nm.
        rate: the upper level's degeneracy times the transition probability, in 1/s.
        upper: the upper level's energy in eV.
        estimated: whether the rate is only estimated, from an observed intensity.
    """

    element: Indices
    charge: Indices
    wavelength: Doubles
    rate: Doubles
    upper: Doubles
    estimated: Flags

    def take(self, chosen: Array) -> "Lines":
        """The lines that a mask or indices choose."""
        return Lines(**{name: column[chosen] for name, column in vars(self).items()})

    def species(self, line: int) -> str:
        """Such as `Ca II`."""
        return f"{atoms(extended=True).symbols[self.element[line]]} {'I' * (self.charge[line] + 1)}"


def _table(name: str, extended: bool) -> tuple[list[str], Doubles]:
    """Each row's symbol and its numbers. A column that only the further rows have is 0 before."""
    symbols, tables = [], []
    for file in (f"{name}.csv", f"more_{name}.csv")[: 1 + extended]:
        _, head, *rows = (Path(__file__).parent / "nist" / file).read_text("utf-8").splitlines()
        symbols += [row.partition(",")[0] for row in rows]
        tables.append(np.loadtxt(rows, delimiter=",", usecols=range(1, head.count(",") + 1)))
    widened = [np.pad(one, ((0, 0), (0, tables[-1].shape[1] - one.shape[1]))) for one in tables]
    return symbols, np.vstack(widened)


@cache
def atoms(*, extended: bool = False) -> Atoms:
    """The elements that have lines."""
    symbols, numbers = _table("elements", extended)
    numbers = numbers.reshape(len(symbols), 2, -1)
    return Atoms(tuple(symbols), numbers[..., 0], numbers[..., 1:])


@cache
def lines(*, extended: bool = False) -> Lines:
    """Every line of the table, from 200 to 1,000 nm."""
    symbols, numbers = _table("lines", extended)
    stage, wavelength, log_rate, upper, *flags = numbers.T
    estimated = flags[0] > 0 if flags else np.zeros(len(symbols), bool)
    element = np.array(list(map(atoms(extended=extended).symbols.index, symbols)))
    every = Lines(element, stage.astype(np.int64) - 1, wavelength, 10**log_rate, upper, estimated)
    return every.take(np.argsort(wavelength, kind="stable"))
