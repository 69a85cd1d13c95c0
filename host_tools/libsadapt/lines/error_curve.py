"""A smooth curve through the errors of an axis's lines, which may step between detectors.

It is a Gaussian process: a parabola and a gentle wave over the whole axis, and for each detector a
step, a slope and a wave of its own. The lines decide how large each part may be, so a plain shift
is fitted as one, and the curve knows how sure it is between and beyond its lines.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from libsadapt.arrays import Doubles, Indices

# The sizes in nm that each part may have, and the lines' scatter as a share of what was expected.
SIZES = (0.003, 0.02, 0.1, 0.5, 3.0)
SCATTERS = (0.25, 0.4, 0.6, 1.0, 1.5)
WHOLE_SHIFT_NM = 10.0
# A wave's length as a share of the axis, and a detector's own in nm.
WAVE_SHARE, DETECTOR_NM = 0.25, 60.0
# Student's t, since a blend or a Stark shift moves a few lines far.
DEGREES_OF_FREEDOM = 3


class ErrorCurve:
    """Fitted to lines at `place` on `detector`, whose `error` should scatter by `scatter`.

    Attributes:
        residual: each line's error, less what the other lines alone foretell for it.
    """

    def __init__(
        self, axis: Doubles, place: Doubles, detector: Indices, error: Doubles, scatter: Doubles
    ) -> None:
        self._middle, self._length = (axis.min() + axis.max()) / 2, np.ptp(axis)
        self._place, self._detector = place, detector
        parts = self._parts(place[:, None], detector[:, None], place, detector)
        sizes, weight = np.array([WHOLE_SHIFT_NM, *[0.5] * (len(parts) - 1), 0.6]), 1.0

        def solved(sizes: Doubles) -> tuple[float, tuple[Doubles, bool]]:
            noise = np.diag((sizes[-1] * scatter) ** 2 / weight)
            factor = cho_factor(np.tensordot(sizes[:-1] ** 2, parts, 1) + noise)
            return error @ cho_solve(factor, error) / 2 + np.log(np.diag(factor[0])).sum(), factor

        for _ in range(3):
            for part in range(len(sizes) - 1, 0, -1):
                choices = SCATTERS if part == len(parts) else SIZES
                tried = (np.where(np.arange(len(sizes)) == part, size, sizes) for size in choices)
                sizes = min(tried, key=lambda sizes: solved(sizes)[0])
            inverse = cho_solve(solved(sizes)[1], np.eye(len(place)))
            missed = inverse @ error * (sizes[-1] * scatter) / weight
            weight = np.minimum(1, (DEGREES_OF_FREEDOM + 1) / (DEGREES_OF_FREEDOM + missed**2))
        self._variances = sizes[:-1] ** 2
        self._inverse = cho_solve(solved(sizes)[1], np.eye(len(place)))
        self._pull = self._inverse @ error
        self.residual: Doubles = self._pull / np.diag(self._inverse)

    def __call__(self, place: Doubles, detector: Indices) -> tuple[Doubles, Doubles]:
        """The error at these places, and its standard error."""
        parts = self._parts(place[:, None], detector[:, None], self._place, self._detector)
        shared = np.tensordot(self._variances, parts, 1)
        own = self._variances @ self._parts(place, detector, place, detector)
        say = shared @ self._inverse
        left = own - (say * shared).sum(axis=1)
        # A stretch that hangs on one line is no surer than the others are of that line.
        without_one = np.abs(say * self.residual).max(axis=1)
        return shared @ self._pull, np.sqrt(left.clip(0) + without_one**2 / 2)

    def _parts(self, one: Doubles, its: Indices, other: Doubles, others: Indices) -> Doubles:
        """How alike the error is at two places, by each part of the curve."""
        along = 4 * (one - self._middle) * (other - self._middle) / self._length**2
        apart, same = (one - other) ** 2 / 2, its == others
        whole = np.exp(-apart / (WAVE_SHARE * self._length) ** 2)
        own = same * along, same * np.exp(-apart / DETECTOR_NM**2)
        return np.array([np.ones_like(along), along, along**2, whole, same, *own])
