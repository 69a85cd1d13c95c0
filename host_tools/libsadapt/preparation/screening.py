"""Faulty shots among spectra that no model has seen, and shots unlike their fellows."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from libsadapt.arrays import Flags, Floats, Indices, Names
from libsadapt.preparation.front_end import FEWEST_CHANNELS, FrontEnd
from libsadapt.preparation.spikes import may_have_spikes, spikes
from libsadapt.preparation.spot_mean import with_weak_and_dust, with_weak_threshold
from libsadapt.spectra import Preparation, Spectra
from libsadapt.spectra.axis import Resampler, ascending_channels
from libsadapt.spectra.status import Status
from libsadapt.spectra.stored import end_to_end

NOISE_CONTRAST = 4.0
SHAPE_BINS = 512
FEWEST_FELLOWS = 3
MOST_COMPARED = 200
# A shot is as far from its fellows as from the nearest tenth of them, so a sample may drift.
NEIGHBOURS = 0.1
# An outlier's distance is this many times the usual one, and more than the least that matters.
OUTLYING, LEAST_DISTANCE = 3.5, 0.05
# A sample belongs to another label if it is so many times nearer to the samples of that.
NEARER, LABELS_SAMPLES = 2.5, 20
# Samples of one material may differ much more than their shots, up to about this distance.
OTHER_MATERIAL = 0.25
# Beside a bright shot of the group, since most may be misfires.
FAINT, BRIGHT_PERCENTILE = 0.1, 90


@dataclass(frozen=True, eq=False)
class Screening:
    """N shots on one axis.

    Args:
        status: [N] as `predict` would give it, with a model trained on them.
        brightness: [N] the strongest line's height.
        shape: [N, bins] the root of each bin's share of the light, in a scratch file.
        spikes: for each shot that has any, where the highest lies, in nm.
    """

    status: Indices
    brightness: Floats
    shape: Floats
    spikes: dict[int, float] = field(default_factory=dict)

    def outliers(self, rows: Indices) -> tuple[Flags, Flags]:
        """Which of these shots are far fainter than the others, and which of another shape."""
        if len(rows) < FEWEST_FELLOWS:
            return np.zeros(len(rows), bool), np.zeros(len(rows), bool)
        fellows = self.shape[rows[:: -(-len(rows) // MOST_COMPARED)]]
        nearest = max(1, int(NEIGHBOURS * len(fellows)))
        distance = np.empty(len(rows))
        for start in range(0, len(rows), MOST_COMPARED):
            part = slice(start, start + MOST_COMPARED)
            squared = (2 - 2 * self.shape[rows[part]] @ fellows.T).clip(0)
            distance[part] = np.sqrt(np.partition(squared, nearest, axis=1)[:, nearest])
        brightness = self.brightness[rows]
        faint = brightness < FAINT * np.percentile(brightness, BRIGHT_PERCENTILE, method="lower")
        return faint, ~faint & (distance > max(OUTLYING * np.median(distance), LEAST_DISTANCE))

    def strangers(self, samples: Sequence[Indices], labels: Names) -> dict[int, str]:
        """The samples unlike their label's others, each with the label that it is like, or ""."""
        names, own = np.unique(labels, return_inverse=True)
        if len(names) == len(samples):
            return {}
        shape = np.array([self.shape[rows[:MOST_COMPARED]].mean(axis=0) for rows in samples])
        shape /= np.linalg.norm(shape, axis=1, keepdims=True).clip(1e-9)
        usual = np.full((len(samples), len(names)), np.inf, np.float32)
        lonely = np.zeros(len(samples), bool)
        for label in range(len(names)):
            members = np.flatnonzero(own == label)
            fellows = members[:: -(-len(members) // LABELS_SAMPLES)]
            distance = np.sqrt((2 - 2 * shape @ shape[fellows].T).clip(0))
            distance[fellows, np.arange(len(fellows))] = np.inf
            distance.sort(axis=1)
            usual[:, label] = distance[:, (len(fellows) - 1) // 2]
            # A sample is no fellow of its own.
            usual[fellows, label] = distance[fellows, max(len(fellows) - 2, 0) // 2]
            if len(members) >= FEWEST_FELLOWS:
                nearest = distance[members, 0]
                lonely[members] = nearest > max(OUTLYING * np.median(nearest), OTHER_MATERIAL)
        at_home = usual[np.arange(len(samples)), own]
        elsewhere = np.isfinite(at_home) & (
            at_home > (NEARER * usual.min(axis=1)).clip(LEAST_DISTANCE)
        )
        like = np.where(elsewhere, names[usual.argmin(axis=1)], "")
        return {place: str(like[place]) for place in np.flatnonzero(elsewhere | lonely).tolist()}


def screen(sets: Sequence[Spectra], preparation: Preparation) -> Screening:
    """Judge the shots of some sets that share an axis, in one pass."""
    count, axis = sum(map(len, sets)), sets[0].wavelength
    if preparation.uses(axis[ascending_channels(axis)]).sum() < FEWEST_CHANNELS:
        # No model could use so few channels, and nothing can be said of them.
        return Screening(np.zeros(count, np.int64), np.ones(count, "f4"), np.ones((count, 1), "f4"))
    front_end = FrontEnd.for_axis(axis, preparation)
    resample = Resampler.between(axis, front_end.wavelength)
    starts = np.unique(np.linspace(0, front_end.bins, SHAPE_BINS, endpoint=False).astype(int))
    status, (contrast, brightness) = np.empty(count, np.int64), np.empty((2, count), np.float32)
    with tempfile.TemporaryFile() as scratch:
        shape = np.memmap(scratch, np.float32, "w+", shape=(count, len(starts)))
    rows, spiked = slice(0, 0), {}
    # Many small files are judged faster together.
    together = Spectra(end_to_end([spectra.intensity for spectra in sets]), axis)
    for _, block in together.blocks():
        rows, resampled = slice(rows.stop, rows.stop + len(block)), resample(block)
        for row in may_have_spikes(resampled).tolist():
            for channel in spikes(resampled[row], towering=True)[:1]:
                spiked[rows.start + row] = float(front_end.wavelength[channel])
        binned = front_end.bin(resampled)
        status[rows] = front_end.status(resampled, binned)
        contrast[rows] = front_end.contrast(resampled, binned)
        with np.errstate(all="ignore"):
            coarse = np.add.reduceat(binned, starts, axis=1) / np.diff(
                starts, append=front_end.bins
            )
            light = (coarse - coarse.min(axis=1, keepdims=True)).clip(0)
            shape[rows] = np.nan_to_num(np.sqrt(light / light.sum(axis=1, keepdims=True)))
            brightness[rows] = binned.max(axis=1) - np.median(coarse, axis=1)
    marked = [np.zeros(len(one), bool) if one.saturated is None else one.saturated for one in sets]
    status[np.concatenate(marked) & (status == Status.OK)] = Status.SATURATED
    shot = np.concatenate([np.full(len(one), -1) if one.shot is None else one.shot for one in sets])
    front_end = with_weak_threshold(front_end, status, contrast)
    # Shots that are all noise set no standard for one another.
    front_end = replace(front_end, weak_below=max(front_end.weak_below, NOISE_CONTRAST))
    return Screening(
        with_weak_and_dust(front_end, status, contrast, shot), brightness, shape, spiked
    )
