"""Single channels that a cosmic ray or a hot pixel has raised."""

import numpy as np

from libsadapt.arrays import Array, Indices

# Beside a spike the channels rise by less than this share of it, and beside a line by more.
SPIKE_SHOULDER, LINE_SHOULDER = 0.15, 0.3
FOOT_CHANNELS, COMPARED_PEAKS = 6, 12
# A spike matters from this share of the strongest line, and this many times the noise.
LEAST_SHARE, LEAST_SIGMAS = 0.25, 20.0
# Where lines too are one channel wide, only one that is so many times all others is a spike.
TOWERING = 8.0


def may_have_spikes(block: Array) -> Indices:
    """The rows of [N, channels] that are worth searching."""
    with np.errstate(all="ignore"):
        middle, beside = block[:, 2:-2], np.maximum(block[:, 1:-3], block[:, 3:-1])
        rise = middle - np.minimum(block[:, :-4], block[:, 4:])
        narrow = middle - beside > (1 - 2 * SPIKE_SHOULDER) * rise
        high = middle - beside > LEAST_SHARE / 2 * np.ptp(block, axis=1, keepdims=True)
        return np.flatnonzero((narrow & high).any(axis=1))


def spikes(counts: Array, *, towering: bool = False) -> Indices:
    """The channels far narrower than the spectrum's lines or, with `towering`, far higher."""
    counts = counts.astype(np.float64)
    tops = 1 + np.flatnonzero((counts[1:-1] > counts[:-2]) & (counts[1:-1] >= counts[2:]))
    around = np.arange(-FOOT_CHANNELS, FOOT_CHANNELS + 1)
    foot = counts.take(tops[:, None] + around, mode="clip").min(axis=1)
    highest = np.argsort(foot - counts[tops])[:COMPARED_PEAKS]
    tops, foot = tops[highest], foot[highest]
    height = counts[tops] - foot
    lower, higher = np.sort([counts[tops - 1] - foot, counts[tops + 1] - foot], axis=0) / height
    if (narrow := higher < SPIKE_SHOULDER).all():
        return tops[:0]
    noise = np.median(np.abs(np.diff(counts)))
    clear = height > LEAST_SIGMAS * noise
    # If most clear peaks are narrow, that is how this instrument shows a line.
    if 2 * np.count_nonzero(clear & (lower > LINE_SHOULDER)) >= max(1, clear.sum()):
        return np.asarray(tops[narrow & clear & (height > LEAST_SHARE * height[~narrow].max())])
    alone = towering & narrow[:1] & clear[:1] & (height[0] > TOWERING * height[1:].max(initial=0))
    return np.asarray(tops[:1][alone])
