"""The per-channel front end in NumPy: the twin of `runtime/spectrum/front_end.cpp`.

A spectrum is *resampled* to the model's axis, then *binned* (blurred and thinned), and then
*prepared* (normalised). A device's transfer acts between the last two.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from libsadapt.arrays import Doubles, Floats, Indices
from libsadapt.errors import InputError
from libsadapt.spectra.axis import ascending_channels, detector_changes
from libsadapt.spectra.preparation import Preparation
from libsadapt.spectra.status import Status

FEWEST_CHANNELS = 16
CLIPPED_CHANNELS = 3
MOST_STRETCHES, STRETCH_CHANNELS = 16, 64


@dataclass(frozen=True)
class Segment:
    """A run of channels with no gap or mask in it. Filters never reach across its ends."""

    channels: int
    detector: int


@dataclass(frozen=True, eq=False)
class FrontEnd:
    """The model's axis, and all that turns a spectrum on it into a model's input.

    Args:
        preparation: the user's settings.
        wavelength: the model's channels, rising, with the masked ones left out.
        segments: those channels, run by run.
        bin_width: channels in a bin.
        weak_below: the contrast (strongest line over noise) under which a shot is weak.
        noise_stretches: the axis is cut into so many, and the quietest shows the noise.
    """

    preparation: Preparation
    wavelength: Doubles
    segments: tuple[Segment, ...]
    bin_width: int
    weak_below: float = 0.0
    noise_stretches: int = 1

    @classmethod
    def for_axis(cls, recorded: Doubles, preparation: Preparation) -> "FrontEnd":
        """The front end for an instrument that records on this axis."""
        channels = ascending_channels(recorded)
        rising = recorded[channels]
        used = preparation.uses(rising)
        if used.sum() < FEWEST_CHANNELS:
            raise InputError(
                f"{used.sum()} channels are left after the range and masks, "
                f"and {FEWEST_CHANNELS} are needed"
            )
        declared = np.searchsorted(sorted(preparation.detector_borders), rising)
        border = detector_changes(recorded) | (np.diff(declared) != 0)
        detector = np.concatenate([[0], np.cumsum(border)])[used]
        detector = np.unique(detector, return_inverse=True)[1]
        cuts = np.flatnonzero((np.diff(np.flatnonzero(used)) != 1) | (np.diff(detector) != 0)) + 1
        segments = tuple(Segment(len(run), int(run[0])) for run in np.split(detector, cuts))
        count = int(used.sum())
        stretches = min(max(count // STRETCH_CHANNELS, 1), MOST_STRETCHES)
        width = -(-count // preparation.max_bins)
        return cls(preparation, rising[used], segments, width, noise_stretches=stretches)

    @property
    def taps(self) -> Floats:
        """The binning filter, centred on its bin."""
        width = self.bin_width
        if self.preparation.blur == 0:
            return np.full(width, 1 / width, np.float32)
        sigma = max(self.preparation.blur, width / 2)
        length = width + 2 * int(np.ceil(max(0.0, 2.5 * sigma - (width - 1) / 2)))
        weights = np.exp(-0.5 * ((np.arange(length) - (length - 1) / 2) / sigma) ** 2)
        return np.asarray(weights / weights.sum(), np.float32)

    @property
    def baseline_reach(self) -> int:
        """Bins to each side that the rolling minimum sees, or 0 for no baseline removal."""
        return -(-(self.preparation.baseline // 2) // self.bin_width)

    def spans(self) -> Iterator[tuple[slice, slice, int]]:
        """Each segment's channels, bins and detector."""
        channel = first_bin = 0
        for segment in self.segments:
            bins = -(-segment.channels // self.bin_width)
            channels = slice(channel, channel + segment.channels)
            yield channels, slice(first_bin, first_bin + bins), segment.detector
            channel, first_bin = channels.stop, first_bin + bins

    @property
    def bins(self) -> int:
        """The length of a binned or prepared spectrum."""
        return sum(-(-segment.channels // self.bin_width) for segment in self.segments)

    @property
    def bin_wavelength(self) -> Doubles:
        """Each bin's centre, in nm."""
        centres = []
        for channels, bins, _ in self.spans():
            axis = self.wavelength[channels]
            middle = np.arange(bins.stop - bins.start) * self.bin_width + (self.bin_width - 1) / 2
            centres.append(np.interp(middle, np.arange(len(axis)), axis))
        return np.concatenate(centres)

    def bin(self, resampled: Floats) -> Floats:
        """[N, channels] to [N, bins]."""
        taps, width = self.taps, self.bin_width
        margin = (len(taps) - width) // 2
        binned = np.empty((len(resampled), self.bins), np.float32)
        for channels, bins, _ in self.spans():
            short = (bins.stop - bins.start) * width - (channels.stop - channels.start)
            padded = np.pad(resampled[:, channels], ((0, 0), (margin, margin + short)), "edge")
            windows = np.lib.stride_tricks.sliding_window_view(padded, len(taps), axis=1)
            with np.errstate(invalid="ignore", over="ignore"):
                part = np.einsum("nbk,k->nb", windows[:, ::width], taps)
                if self.baseline_reach:
                    from scipy.ndimage import minimum_filter1d

                    part -= minimum_filter1d(part, 2 * self.baseline_reach + 1, mode="nearest")
            binned[:, bins] = part
        return binned

    def prepare(self, binned: Floats) -> Floats:
        """[N, bins] to the models' input: non-negative, and free of the shot's overall strength."""
        prepared = np.empty_like(binned)
        groups = self._normalised_together()
        for bins in groups:
            part = binned[:, bins]
            if self.preparation.normalisation == "root":
                part = np.maximum(part, 0)
                scale = part.sum(axis=1, keepdims=True) * np.float32(len(groups))
            else:
                part = part - part.min(axis=1, keepdims=True)
                scale = part.max(axis=1, keepdims=True)
            np.divide(part, np.where(scale > 0, scale, np.float32(1)), out=prepared[:, bins])
        if self.preparation.normalisation == "root":
            np.sqrt(prepared, out=prepared)
        return prepared

    def _normalised_together(self) -> list[slice]:
        groups: dict[int, slice] = {}
        for _, bins, detector in self.spans():
            key = detector if self.preparation.by_detector else 0
            groups[key] = slice(groups.get(key, bins).start, bins.stop)
        return list(groups.values())

    def contrast(self, resampled: Floats, binned: Floats) -> Floats:
        """The strongest line's height over the mean step between channels where that is least."""
        edges = np.arange(self.noise_stretches + 1) * (resampled.shape[1] - 1)
        edges //= self.noise_stretches
        with np.errstate(all="ignore"):
            steps = np.add.reduceat(np.abs(np.diff(resampled, axis=1)), edges[:-1], axis=1)
            # A dead stretch says nothing of the noise.
            noise = np.where(steps > 0, steps / np.diff(edges), np.inf).min(axis=1)
            return np.asarray((binned.max(axis=1) - binned.mean(axis=1)) / noise, np.float32)

    def status(self, resampled: Floats, binned: Floats) -> Indices:
        """Each shot's `Status`, as far as the spectrum itself shows it."""
        top = resampled.max(axis=1, keepdims=True)
        saturated = (resampled == top).sum(axis=1) >= CLIPPED_CHANNELS
        if self.preparation.saturation is not None:
            saturated |= top[:, 0] >= self.preparation.saturation
        with np.errstate(all="ignore"):
            finite = np.isfinite(np.abs(np.diff(resampled, axis=1)).sum(axis=1) + binned.sum(1))
        flat = (top[:, 0] == resampled.min(axis=1)) | (binned.max(axis=1) == binned.min(axis=1))
        weak = self.weak_below > 0 and self.contrast(resampled, binned) < self.weak_below
        return np.select(
            [~finite, flat, weak, saturated],
            [Status.NON_FINITE, Status.FLAT, Status.WEAK, Status.SATURATED],
            Status.OK,
        )
