"""A wavelength axis fitted to the lines of its own spectra, or a refusal that says why not."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from libsadapt.arrays import Array, Doubles, Flags
from libsadapt.errors import InputError
from libsadapt.lines.axis_search import REACH_NM, AxisSearch, Solution
from libsadapt.lines.peaks import Peaks, channel_widths, find_peaks
from libsadapt.lines.table import TABLE_NM
from libsadapt.spectra.axis import ascending_channels

# A fit is good to the largest of these: nm, a share of a channel, and a share of a line's width.
TOLERANCE_NM, TOLERANCE_CHANNELS, TOLERANCE_WIDTHS = 0.1, 0.5, 0.2
# As log likelihood ratios: against chance, and against any other fit.
LEAST_EVIDENCE, LEAST_ADVANTAGE = 12.0, 8.0
# The share of the peaks' light that must lie where the fit holds.
LEAST_LIGHT = 0.75
# The search goes on from its own result while that wins this share of the channels.
MOST_ROUNDS, LEAST_GAIN = 3, 0.03
# A peak that the user names may be read off a plot this badly, beyond a line's width, in nm.
PEAK_NM = 0.3


@dataclass(frozen=True)
class FittedLine:
    """A line that a fit rests on.

    Args:
        species: such as `Ca II`.
        wavelength: NIST's, in air, in nm.
        seen: where its peak lies on the axis as it was read.
        residual: how far above `wavelength` the other lines alone would put that peak, in nm.
        intensity: the spectrum's value there.
    """

    species: str
    wavelength: float
    seen: float
    residual: float
    intensity: float

    def __str__(self) -> str:
        return f"{self.species} {self.wavelength:.2f}"


@dataclass(frozen=True, eq=False)
class AxisFit:
    """A new axis for M channels.

    Args:
        recorded: [M] the axis as it was read, in nm or in pixel numbers.
        wavelength: [M] the fitted one, in air, in nm.
        sure: [M] whether lines bear the fit out there. Elsewhere it only carries on their trend.
        tolerance: [M] how far off it may be where it is sure, in nm.
        lines: those that it rests on, along the axis.
    """

    recorded: Doubles
    wavelength: Doubles
    sure: Flags
    tolerance: Doubles
    lines: tuple[FittedLine, ...]

    @property
    def unsure(self) -> list[tuple[float, float]]:
        """The stretches of the new axis that are not sure, in nm."""
        edges = np.flatnonzero(np.diff(~self.sure, prepend=False, append=False)).reshape(-1, 2)
        stretches = (self.wavelength[start:stop] for start, stop in edges)
        return sorted((float(one.min()), float(one.max())) for one in stretches)


def fit_axis(
    recorded: Doubles, spectra: Sequence[Array], peaks: Sequence[tuple[float, float]] = ()
) -> AxisFit:
    """Fit the axis of a few spectra. `peaks` are places on it, each with its true wavelength."""
    seen, true = np.array(sorted(peaks), np.float64).reshape(-1, 2).T
    _check_peaks(recorded, seen, true)
    if len(seen) < 2:
        return _fitted(recorded, recorded + (true - seen).sum(), spectra, seen, true)

    def through_peaks(degree: int) -> AxisFit:
        start = np.polynomial.Polynomial.fit(seen, true, degree)(recorded)
        return _fitted(recorded, start, spectra, seen, true)

    try:
        return through_peaks(min(len(seen) - 1, 2))
    except InputError:
        if len(seen) == 2:
            raise
        # A parabola through peaks that lie close together runs wild far from them.
        return through_peaks(1)


def _check_peaks(recorded: Doubles, seen: Doubles, true: Doubles) -> None:
    for place, wavelength in zip(seen, true, strict=True):
        pair = f"--peak {place:g}={wavelength:g}"
        if not recorded.min() <= place <= recorded.max():
            raise InputError(
                f"{pair}: {place:g} is not on the axis, which runs from {recorded.min():g} to "
                f"{recorded.max():g}"
            )
        if not TABLE_NM[0] <= wavelength <= TABLE_NM[1]:
            raise InputError(f"{pair}: lines are known only from {TABLE_NM[0]} to {TABLE_NM[1]} nm")
    if not np.diff(seen).all() or abs(np.sign(np.diff(true)).sum()) < len(true) - 1:
        raise InputError("the --peak pairs must be different peaks, in the order of their lines")


def _fitted(
    recorded: Doubles, axis: Doubles, spectra: Sequence[Array], seen: Doubles, true: Doubles
) -> AxisFit:
    """Search from a first `axis`, until a search from the result finds nothing more to mend."""
    if not (peaks := _peaks(axis, spectra)):
        raise InputError("no peak stands clear of the noise, so there is nothing to fit an axis to")
    reach = f"within {REACH_NM:g} nm of where the axis puts them"
    if len(seen):
        reach = "on an axis through the --peak pairs"
    first = axis
    solution = AxisSearch(first, axis, peaks, _carried(seen, recorded, axis)).from_scratch()
    if solution is None or solution.evidence < LEAST_EVIDENCE:
        raise _refusal(f"the peaks match too few lines of known elements {reach}", seen)
    if solution.evidence - solution.rival < LEAST_ADVANTAGE:
        raise _refusal("two different axes explain the peaks about equally well", seen)
    best, share = None, LEAST_LIGHT
    for _ in range(MOST_ROUNDS):
        fitted = axis - solution.error
        peaks = _peaks(fitted, spectra)
        if (again := AxisSearch(first, fitted, peaks).from_here(solution.tracked)) is None:
            break
        fit = _judged(recorded, axis, solution, again, peaks)
        if (own := min(_share_sure(fit, peaks[k]) for k in solution.spectra)) >= share:
            best, share = fit, own
        if best and np.mean(again.tracked & ~solution.tracked) < LEAST_GAIN:
            break
        axis, solution = fitted, again
    if best is None:
        raise _refusal("the lines that were found fix too little of the axis", seen)
    _check_agreement(best, peaks[0], seen, true)
    return best


def _peaks(axis: Doubles, spectra: Sequence[Array]) -> list[Peaks]:
    found = (find_peaks(axis, spectrum) for spectrum in spectra)
    return [peaks for peaks in found if peaks is not None and len(peaks.top) > 1]


def _carried(place: Doubles, axis: Doubles, other: Doubles) -> Doubles:
    """Where places on one axis lie on another of the same channels."""
    rising = ascending_channels(axis)
    return np.interp(place, axis[rising], other[rising])


def _judged(
    recorded: Doubles, axis: Doubles, solution: Solution, again: Solution, peaks: Sequence[Peaks]
) -> AxisFit:
    """The fit that a solution on `axis` gives. It is sure where a second search agrees."""
    fitted = axis - solution.error
    rising, span = fitted[ascending_channels(fitted)], min(one.span for one in peaks)
    channel = np.interp(fitted, rising, channel_widths(rising))
    tolerance = (max(TOLERANCE_CHANNELS, TOLERANCE_WIDTHS * span) * channel).clip(TOLERANCE_NM)
    place = np.array([line.position for line in solution.lines])
    width = span * channel
    sure = solution.tracked & again.tracked & (axis > place[0] - width) & (axis < place[-1] + width)
    sure &= np.maximum(2 * solution.doubt, 2 * np.abs(again.error)) <= tolerance
    rows = zip(solution.lines, _carried(place, axis, recorded), solution.residual, strict=True)
    lines = tuple(
        FittedLine(line.species, line.wavelength, float(seen), float(residual), line.intensity)
        for line, seen, residual in rows
    )
    return AxisFit(recorded, fitted, sure, tolerance, lines)


def _share_sure(fit: AxisFit, peaks: Peaks) -> float:
    sure = _carried(peaks.position, fit.wavelength, fit.sure.astype(np.float64))
    return float(np.average(sure, weights=peaks.height))


def _check_agreement(fit: AxisFit, peaks: Peaks, seen: Doubles, true: Doubles) -> None:
    fitted = _carried(seen, fit.recorded, fit.wavelength)
    allowed = PEAK_NM + np.interp(fitted, peaks.wavelength, peaks.resolution)
    for k in np.flatnonzero(np.abs(fitted - true) > allowed):
        raise InputError(
            f"--peak {seen[k]:g}={true[k]:g}: the other lines put that peak at {fitted[k]:.2f} nm. "
            "Mend the pair, or leave it out"
        )


def _refusal(reason: str, seen: Doubles) -> InputError:
    advice = "Name two or three peaks that you know, far apart, as in --peak 401.12=393.37"
    if len(seen) > 1:
        advice = "Check the pairs, and add one near each end of the axis"
    return InputError(
        f"no axis can be vouched for: {reason}. {advice}; or use spectra with more lines, such as "
        "a steel's or a basalt's"
    )
