"""Limits of detection and quantification, from the noise and the sensitivity at one line.

They are those of ICH Q2: 3.3 and 10 times the deviation of a blank's signal, over the slope of the
calibration line. Both are counted from what a blank reads, which need not be 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from libsadapt.arrays import Doubles, Floats, Indices
from libsadapt.training.by_sample import sample_weights
from libsadapt.training.composition.intervals import FEWEST_STANDARDS
from libsadapt.training.composition.line_windows import Window

DETECTION, QUANTIFICATION = 3.3, 10.0
# The best of many weak lines would be the luckiest.
TRIED_LINES = 8
# Lines saturate, so the slope is that of the poorer half of the standards, or of this many.
FITTED_STANDARDS = 7
# A content is near a blank's if it is at most this share of the standards' highest.
NEAR_A_BLANK = 0.1
# The contents, as shares of the highest, at which a line's error may begin to grow.
KNEES = np.logspace(-4, 1, 16)
# Likewise those at which its slope may have halved.
BENDS = np.logspace(-1.5, 1.5, 7)
STEPS = np.append(0, np.logspace(-4, 0, 60))
# Errors are Student's, so that one contaminated standard does not set the limit.
FREEDOM, REWEIGHTINGS = 2, 6


@dataclass(frozen=True, eq=False)
class Detection:
    """What a line can show of its element.

    Args:
        line: where the element is looked for.
        signal: the least net area that is no blank's.
        detection_limit: the content that gives that area.
        quantification_limit: the content at which a blank's deviation is a tenth of the signal.
    """

    line: Window
    signal: float
    detection_limit: float
    quantification_limit: float


def best_detection(
    lines: Sequence[Window], light: Floats, content: Doubles, sample: Indices
) -> Detection | None:
    """That of the most sensitive of the first `lines`, if any has one.

    Of the N rows of `light`, the standards are those whose `content` is not NaN.
    """
    rows = np.flatnonzero(np.isfinite(content))
    content = content[rows]
    _, first, sample = np.unique(sample[rows], return_index=True, return_inverse=True)
    if len(first) < FEWEST_STANDARDS:
        return None
    ranked = np.sort(content[first])
    # However many blanks there are, a slope needs standards that are none.
    fitted = max(FITTED_STANDARDS, len(ranked) // 2, np.count_nonzero(ranked == ranked[0]) + 3)
    poorer = content <= ranked[:fitted][-1]
    rows, content, weight = rows[poorer], content[poorer], sample_weights(sample)[poorer]
    if not np.ptp(content):
        return None
    near, poorest = ranked[0] <= NEAR_A_BLANK * ranked[-1], light[rows[content == content.min()]]
    calibration = _Calibration(content, weight)
    found = (
        _detection(line, calibration.of(line.read(light)[rows]), poorest, content.max(), near)
        for line in lines[:TRIED_LINES]
    )
    return min(filter(None, found), key=lambda each: each.detection_limit, default=None)


def _detection(
    line: Window, fit: tuple[Doubles, float, float], poorest: Floats, most: float, near: bool
) -> Detection | None:
    steps, (curve, scatter, doubt) = most * STEPS, fit
    if curve[-1] <= curve[0]:
        return None

    def content_at(area: float) -> float:
        beyond = max(area - curve[-1], 0) * steps[-1] / (curve[-1] - curve[0])
        return float(np.interp(area, np.maximum.accumulate(curve), steps) + beyond)

    # Far from the standards, the limit would tell of the extrapolation and not of the noise.
    if not near and content_at(curve[0] + DETECTION * doubt) > NEAR_A_BLANK * most:
        return None
    noise = float(np.median(line.noise(poorest)))
    # A line that vanishes before its element does leaves a blank with no area, and not with less.
    blank, deviation = max(float(curve[0]), 0), float(np.hypot(max(scatter, noise), doubt))
    signal, measurable = blank + DETECTION * deviation, blank + QUANTIFICATION * deviation
    return Detection(line, signal, content_at(signal), content_at(measurable))


class _Calibration:
    """Curves from the standards' contents to a line's area.

    The variance is a constant, which is a blank's, plus a term in the square of the signal, which
    is the matrix's (Rocke and Lorenzato 1995). Knees and bends are averaged by their likelihood.
    """

    def __init__(self, content: Doubles, weight: Doubles) -> None:
        # No standard could show a bend below the poorest that has any of the element.
        bend = (content.max() * BENDS[:, None]).clip(2 * content[content > 0].min())
        self._steps = bend * np.log1p(content.max() * STEPS / bend)
        # [bends, N], and what depends on the knee too is [bends, knees, N].
        self._bent, self._weight = bend * np.log1p(content / bend), weight
        growth = 1 + np.square(self._bent[:, None] / (content.max() * KNEES[:, None]))
        self._calm, self._cost = 1 / growth, np.log(growth) @ weight

    def of(self, area: Doubles) -> tuple[Doubles, float, float]:
        """The area at each content of `STEPS`, and at none its scatter and its standard error."""
        weight, count = self._weight, self._weight.sum()
        x, y = np.broadcast_arrays(self._bent, area)
        terms, usual = np.stack([x**0, x, y, x * x, x * y], axis=2), weight
        for _ in range(REWEIGHTINGS):
            sums = (self._calm * usual) @ terms
            total = sums[..., 0]
            middle, level, xx, xy = np.moveaxis(sums[..., 1:], 2, 0) / total
            spread = total * (xx - np.square(middle))
            slope = total * (xy - middle * level) / spread
            line = np.stack([slope * middle - level, -slope, np.ones_like(slope)], axis=2)
            surprise = np.square(line @ terms[..., :3].mT)
            surprise *= self._calm
            variance = np.vecdot(surprise, usual) / (count - 2) + 1e-30
            surprise *= 1 / (FREEDOM * variance[..., None])
            surprise += 1
            usual = (1 + 1 / FREEDOM) * weight / surprise
        cost = self._cost + (FREEDOM + 1) * np.log(surprise) @ weight
        # Restricted, since two of the few standards go into the line.
        cost += (count - 2) * np.log(variance) + np.log(total * spread)
        likelihood = np.exp((cost.min() - cost) / 2)
        likelihood /= likelihood.sum()
        doubt = variance * (1 / total + np.square(middle) / spread)
        curve = np.vdot(likelihood, level - slope * middle)
        curve += (likelihood * slope).sum(axis=1) @ self._steps
        scatter, error = (np.exp(np.vdot(likelihood, np.log(v)) / 2) for v in (variance, doubt))
        return curve, scatter, error
