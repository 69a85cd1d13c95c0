"""Wavelength axes: overlaps, gaps, and moving spectra from one axis to another.

`runtime/spectrum/resampler.cpp` is the twin of this file.
"""

from dataclasses import dataclass

import numpy as np

from libsadapt.arrays import Doubles, Flags, Floats, Indices
from libsadapt.errors import InputError

LEAST_COVERAGE = 0.98
GAP_STEPS = 20.0
STEP_NEIGHBOURS = 3


def _rising_runs(wavelength: Doubles) -> list[Indices]:
    channels = np.arange(len(wavelength))
    steps = np.diff(wavelength)
    if np.count_nonzero(steps < 0) > np.count_nonzero(steps > 0):
        channels = channels[::-1]
    detectors = np.split(channels, np.flatnonzero(np.diff(wavelength[channels]) < 0) + 1)
    return sorted(detectors, key=lambda run: tuple(wavelength[run[:1]]))


def ascending_channels(wavelength: Doubles) -> Indices:
    """Channels in strictly rising order. Where detectors overlap, the bluer one is kept."""
    channels = np.concatenate(_rising_runs(wavelength))
    reached = np.maximum.accumulate(wavelength[channels])
    return channels[np.diff(reached, prepend=-np.inf) > 0]


def gaps(wavelength: Doubles) -> Flags:
    """For each step of a rising axis, whether it is a gap: far wider than the steps around it."""
    steps = np.diff(wavelength)
    if not len(steps):
        return np.zeros(0, bool)
    # A gap is that much wider than the finest step too, which rules out nearly all at once.
    wide = steps > GAP_STEPS * steps.min()
    if wide.any():
        around = np.pad(steps, STEP_NEIGHBOURS, constant_values=np.median(steps))
        windows = np.lib.stride_tricks.sliding_window_view(around, 2 * STEP_NEIGHBOURS + 1)[wide]
        # Just below the median, so that the finer of two detectors sets the scale.
        wide[wide] = steps[wide] > GAP_STEPS * np.sort(windows, axis=1)[:, STEP_NEIGHBOURS - 1]
    return np.asarray(wide)


def detector_changes(recorded: Doubles) -> Flags:
    """For each step of the ascending channels, whether it crosses a gap or leaves an overlap."""
    detector = np.empty(len(recorded), np.int64)
    for number, run in enumerate(_rising_runs(recorded)):
        detector[run] = number
    channels = ascending_channels(recorded)
    overlap_ends: Flags = np.diff(detector[channels]) != 0
    return gaps(recorded[channels]) | overlap_ends


@dataclass(frozen=True, eq=False)
class Resampler:
    """Linear interpolation onto a rising axis. Uncovered channels repeat the nearest one."""

    left: Indices
    right: Indices
    share: Floats
    covered: Flags

    @classmethod
    def between(cls, source: Doubles, target: Doubles) -> "Resampler":
        """The map from spectra as recorded on `source` to `target`, however little is covered."""
        channels = ascending_channels(source)
        if len(channels) < 2:
            raise InputError("the wavelength axis has fewer than two different values")
        rising = source[channels]
        step = np.clip(np.searchsorted(rising, target, side="right") - 1, 0, len(rising) - 2)
        width = rising[step + 1] - rising[step]
        share = (target - rising[step]) / width
        between = (share >= 0) & (share <= 1) & ~gaps(rising)[step]
        share = np.where(between, share, share > 0.5)
        nearest = np.where(share > 0.5, rising[step + 1], rising[step])
        # An axis that was rounded on export still covers its own ends.
        covered = between | (np.abs(target - nearest) <= 0.5 * np.median(np.diff(rising)))
        left = np.where(share == 1, channels[step + 1], channels[step])
        share = np.where(share == 1, 0, share)
        right = np.where(share == 0, left, channels[step + 1])
        return cls(left, right, share.astype(np.float32), covered)

    @classmethod
    def covering(cls, source: Doubles, target: Doubles, name: str) -> "Resampler":
        """As `between`, but refuses the spectra called `name` if they cover too little."""
        resampler = cls.between(source, target)
        if (coverage := resampler.covered.mean()) < LEAST_COVERAGE:
            missing = target[~resampler.covered]
            raise InputError(
                f"{name}: its axis covers {coverage:.1%} of the model's channels, and "
                f"{LEAST_COVERAGE:.0%} is needed; the rest lie between {missing[0]:.1f} and "
                f"{missing[-1]:.1f} nm. Train with --range or --mask to leave those out"
            )
        return resampler

    def __call__(self, intensity: Floats) -> Floats:
        """[N, source channels] to [N, target channels]."""
        left = intensity.take(self.left, axis=1)
        if not self.share.any():
            return left
        with np.errstate(invalid="ignore", over="ignore"):
            return left + self.share * (intensity.take(self.right, axis=1) - left)
