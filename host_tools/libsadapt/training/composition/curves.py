"""Calibration curves of single lines, and their share of the answer beside the ridge's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from libsadapt.arrays import Doubles, Floats, Indices
from libsadapt.errors import InputError
from libsadapt.training.composition.averaging import Standards, model_weights
from libsadapt.training.composition.line_windows import EMPTY, Window

MOST_CURVES = 8
# An answer is not said to rest on a curve with less of it.
LEAST_SHARE = 0.01
# The prior that some single line serves better than the whole spectrum.
SINGLE_LINE = 0.3
TRUST = 0.7
# Of its mean in the standards. In another matrix an internal standard may be all but absent.
LEAST_REFERENCE = 0.5
ALL_LIGHT = replace(EMPTY, name="all the light")


@dataclass(frozen=True, eq=False)
class Curve:
    """A straight line from a line's area, over a reference's, to the content.

    Args:
        line: the analyte's.
        reference: scaled to a mean of 1, or `ALL_LIGHT`, which is 1 in every prepared spectrum.
        share: of the answer.
        slope: [members].
        intercept: [members].
        signal: [samples] each standard's mean ratio.
        content: [samples] its content.
        sample: [samples] its number.
    """

    line: Window
    reference: Window
    share: float
    slope: Doubles
    intercept: Doubles
    signal: Doubles
    content: Doubles
    sample: Indices


def least_reference(reference: Window) -> float:
    """What a reference that reads less is taken to be."""
    return LEAST_REFERENCE if len(reference.bins) else 1.0


def fit_curves(
    light: Floats,
    pairs: Sequence[tuple[Window, Window]],
    standards: Standards,
    ridge: Doubles | None,
) -> tuple[list[Curve], Doubles]:
    """The best curves, and [N] the blend's content for each row when its fold is left out.

    Args:
        light: [all rows, bins].
        pairs: a line of the analyte's, and what it may be divided by. There is at least one.
        standards: its N rows.
        ridge: [N] the ridge's left-out contents, or None if the lines are to answer alone.
    """
    scaled = {
        each: replace(each, weights=each.weights / mean) if len(each.bins) else each
        for each in {reference for _, reference in pairs}
        if (mean := each.read(light)[standards.rows].mean()) > 0 or not len(each.bins)
    }
    pairs = [(line, scaled[reference]) for line, reference in pairs if reference in scaled]
    if not pairs:
        raise InputError("the line named as an internal standard is absent from its standards")
    ratios = np.stack(
        [line.read(light) / over.read(light).clip(least_reference(over)) for line, over in pairs]
    )[:, standards.rows]
    regression = _Regression(ratios, standards)
    slope, intercept = regression.solve(standards.fits)
    left_out = slope[standards.fold].T * ratios + intercept[standards.fold].T

    prior = np.array([line.prior * reference.prior for line, reference in pairs])
    prior = np.append(SINGLE_LINE * prior / prior.sum(), (1 - SINGLE_LINE) * (ridge is not None))
    rivals = np.vstack([left_out, 0 * standards.content if ridge is None else ridge])
    # On the roots, so that the richest standard does not decide for the poorest.
    errors = np.sqrt(rivals.clip(0)) - np.sqrt(standards.content)
    weights = model_weights(errors, prior, standards, TRUST)
    ranked = np.argsort(-weights[:, :-1], axis=1)
    np.put_along_axis(weights, ranked[:, MOST_CURVES:], 0, axis=1)
    weights /= weights.sum(axis=1, keepdims=True)
    parts = weights[standards.fold].T * rivals

    slope, intercept = regression.solve(np.vstack([standards.draws, standards.fits[-1]]))
    signal, content = regression.signal, regression.content
    curves = [
        Curve(
            pairs[c][0],
            pairs[c][1],
            float(weights[-1, c]),
            slope[:, c],
            intercept[:, c],
            signal[:, c],
            content,
            np.unique(standards.sample),
        )
        for c in ranked[-1, :MOST_CURVES]
    ]
    return curves, parts[:-1].sum(axis=0).clip(0) + parts[-1]


class _Regression:
    """Straight lines through the standards' means, for C `ratios` [C, N] at once."""

    def __init__(self, ratios: Doubles, standards: Standards) -> None:
        _, first, sample = np.unique(standards.sample, return_index=True, return_inverse=True)
        means = np.zeros((len(first), len(ratios) + 1))
        np.add.at(means, sample, (np.vstack([ratios, standards.content]) * standards.weight).T)
        self.signal, self.content = means[:, :-1], means[:, -1]
        self._fold = standards.fold[first]
        # Noise grows with the content, and an unweighted line would misread the poorest standards.
        self._weight = 1 / (self.content + 0.1 * self.content.mean() + 1e-12)

    def solve(self, counts: Doubles) -> tuple[Doubles, Doubles]:
        """Slopes and intercepts [fits, C], with each fold counted [fits, F] times."""
        # A trace of every standard, for a replica that drew none.
        weight = (counts[:, self._fold] + 1e-9) * self._weight
        weight /= weight.sum(axis=1, keepdims=True)
        x, y = weight @ self.signal, (weight @ self.content)[:, None]
        variance = weight @ np.square(self.signal) - np.square(x)
        covariance = (weight * self.content) @ self.signal - x * y
        slope = covariance.clip(0) / (variance.clip(0) + 1e-3 * self.signal.var(axis=0) + 1e-30)
        return slope, y - slope * x
