"""What `axis` did, for a terminal."""

import numpy as np

from libsadapt.lines.axis_fit import AxisFit
from libsadapt.reading.axis_check import is_counting
from libsadapt.reports.page import Table
from libsadapt.reports.terminal import print_table


def describe_error(fit: AxisFit) -> str:
    """Such as `reads 1.20 to 3.05 nm too high`, where the fit is sure."""
    error = (fit.recorded - fit.wavelength)[fit.sure].round(2)
    if error.min() < 0 < error.max():
        return f"reads from {-error.min():.2f} nm too low to {error.max():.2f} nm too high"
    sizes = dict.fromkeys(f"{size:.2f}" for size in (np.abs(error).min(), np.abs(error).max()))
    return f"reads {' to '.join(sizes)} nm too {'high' if error.min() >= 0 else 'low'}"


def print_fit(fit: AxisFit) -> None:
    """Every line that was used, and then how good the fit is and where."""
    rows = [(line, f"{line.seen:.2f}", f"{line.residual:+.3f}") for line in fit.lines]
    caption = "A residual is how far from its wavelength the other lines alone would put a peak."
    head = "Line", "Seen at", "Residual (nm)"
    print_table(Table(f"{len(rows)} lines were used", head, rows, caption), whole=True)
    print()
    if not is_counting(fit.recorded):
        print(f"The old axis {describe_error(fit)}.")
    sure, residual = fit.wavelength[fit.sure], np.median([abs(one.residual) for one in fit.lines])
    print(
        f"The new axis is good to {fit.tolerance[fit.sure].max():.2f} nm from {sure.min():.1f} to "
        f"{sure.max():.1f} nm. The median residual is {residual:.3f} nm."
    )
    if stretches := ", ".join(f"{a:.1f}–{b:.1f}" for a, b in fit.unsure if b - a > 0.1):
        print(f"Too few lines fix it in {stretches} nm, where it only follows their trend.")
