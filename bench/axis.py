"""How well `axis` mends measured spectra whose axes were distorted.

    python -m bench.axis [--draws N] [--seed S]

The truth is the fit of the undistorted axis, where that is sure. For the soils, whose echelle is
well calibrated, and for ChemCam, whose axis is in vacuum, it is the instrument's own axis.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

import libsadapt
from bench.line_names import DATA
from libsadapt.arrays import Doubles
from libsadapt.errors import InputError
from libsadapt.lines.axis_fit import AxisFit, fit_axis
from libsadapt.reports.shots import Shots

# Air's refractive index, to within 0.01 nm of a line's place.
AIR = 1.00028
Distortion = Callable[[Doubles, np.random.Generator], Doubles]


@dataclass(frozen=True, eq=False)
class Instrument:
    """Its axis and a few means. `own` turns that axis into the truth, if it is known to be good."""

    axis: Doubles
    means: list[Doubles]
    own: float | None


def instruments() -> Iterator[Instrument]:
    for pattern, own in (
        ("aceh_soils/soils.npz", 1.0),
        ("instrument_files/CL5_398*", 1 / AIR),
        ("csa_planetary/*.npz", None),
        ("instrument_files/Alloy.csv", None),
        ("instrument_files/TestSS_*", None),
        ("chemicam/alloys_first.npz", None),
        ("andor_metals/train.npz", None),
    ):
        spectra = libsadapt.read(*sorted(DATA.glob(pattern)))
        means = Shots([spectra], libsadapt.Preparation()).few_means()
        yield Instrument(spectra.wavelength, means, own)


def along(axis: Doubles) -> Doubles:
    return np.asarray(2 * (axis - axis.min()) / np.ptp(axis) - 1)


def bent(axis: Doubles, rng: np.random.Generator) -> Doubles:
    return axis + np.polyval(rng.uniform(-1, 1, 3) * (0.7, 1.5, 3), along(axis))


def stepped(axis: Doubles, rng: np.random.Generator) -> Doubles:
    later = np.arange(len(axis)) > rng.uniform(0.3, 0.7) * len(axis)
    return np.asarray(axis + rng.uniform(-2, 2) + rng.uniform(0.5, 1.5) * later)


def too_high(axis: Doubles, rng: np.random.Generator) -> Doubles:
    return axis * (1.0235 + 0.0095 * int(rng.choice((-1, 1))) * along(axis))


def pixels(axis: Doubles, rng: np.random.Generator) -> Doubles:
    return np.arange(float(len(axis)))


def far(axis: Doubles, rng: np.random.Generator) -> Doubles:
    return axis + int(rng.choice((-1, 1))) * rng.uniform(10, 40)


def named_peaks(fit: AxisFit, axis: Doubles, count: int) -> list[tuple[float, float]]:
    """The highest line in each of `count` parts of the axis, to the nearest channel."""
    edges = np.linspace(fit.lines[0].seen, fit.lines[-1].seen, count + 1)[1:-1]
    part = np.searchsorted(edges, [line.seen for line in fit.lines])
    pairs = []
    for number in np.unique(part):
        lines = (fit.lines[k] for k in np.flatnonzero(part == number))
        line = max(lines, key=lambda line: line.intensity)
        pairs.append((float(axis[np.abs(fit.recorded - line.seen).argmin()]), line.wavelength))
    return pairs


KINDS: dict[str, tuple[Distortion, int]] = {
    "shifted, stretched and bent, by up to 5 nm": (bent, 0),
    "shifted, with a step of 0.5 to 1.5 nm": (stepped, 0),
    "1.4 to 3.3% high, with two peaks": (too_high, 2),
    "pixel numbers, with three peaks": (pixels, 3),
    "10 to 40 nm off, with no peaks": (far, 0),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=2, help="of each kind, for each instrument")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    rng = np.random.default_rng(given.seed)
    sets = [(one, fit_axis(one.axis, one.means)) for one in instruments()]
    print("| axis | fitted | channels sure | of those, within 0.1 nm or half a channel | worst |")
    for title, (distort, count) in KINDS.items():
        rows: list[list[float]] = []
        draws = 1 if distort is pixels else given.draws
        for one, clean in sets * draws:
            axis = distort(one.axis, rng)
            try:
                fit = fit_axis(axis, one.means, named_peaks(clean, axis, count) if count else ())
            except InputError:
                continue
            truth = one.axis * one.own if one.own else clean.wavelength
            scored = fit.sure & (clean.sure | bool(one.own))
            error = np.abs(fit.wavelength - truth)[scored]
            allowed = np.maximum(0.1, np.abs(np.gradient(one.axis)) / 2)[scored]
            rows.append([fit.sure.mean(), float(np.mean(error <= allowed)), error.max()])
        sure, within, worst = np.array(rows or [[np.nan] * 3]).T
        cells = f"{sure.mean():.0%} | {within.mean():.1%} | {worst.max():.2f} nm"
        print(f"| {title} | {len(rows)} of {len(sets) * draws} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
