"""Whether the lines of some spectra speak against their axis."""

from collections.abc import Callable, Sequence

from libsadapt.arrays import Doubles
from libsadapt.errors import InputError
from libsadapt.lines import Identification
from libsadapt.lines.matching import MOST_OFFSET_NM

PIXELS = (
    "its axis is pixel numbers. Name a file of wavelengths with --wavelengths, or make one with "
    "`libsadapt axis` and two or three --peak PIXEL=NM"
)
# Fewer strong peaks than this say nothing of an axis.
FEWEST_PEAKS = 5
# With this share of one spectrum's strong peaks named the axis is right, and with less than that
# share in every spectrum it is suspect even if no better one is found.
MOSTLY_NAMED, HARDLY_NAMED = 0.7, 0.3
# The share of a fit's lines that may lie further off than lines can be named.
STRAY_LINES = 0.1


def axis_fault(
    axis: Doubles, found: Sequence[Identification], means: Callable[[], Sequence[Doubles]]
) -> str | None:
    """What is wrong, given what some spectra on it show. In doubt, `means` are fitted."""
    if not (telling := [one for one in found if len(one.strong) >= FEWEST_PEAKS]):
        return None
    best = min(telling, key=lambda one: len(one.unnamed) / len(one.strong))
    named = 1 - len(best.unnamed) / len(best.strong)
    far = [line for line in best.lines if abs(line.position - line.wavelength) > MOST_OFFSET_NM]
    if named >= MOSTLY_NAMED and len(far) <= STRAY_LINES * len(best.lines):
        return None
    # These bring SciPy, which a sound axis need not wait for.
    from libsadapt.lines.axis_fit import fit_axis
    from libsadapt.reports.axis_fit import describe_error

    try:
        fit = fit_axis(axis, means())
    except InputError:
        if named >= HARDLY_NAMED:
            return None
        return (
            f"strong peaks, as at {', '.join(f'{place:.2f}' for place in best.unnamed[:3])} nm, "
            "match no known element. If these are LIBS spectra of known elements, the axis is "
            "wrong: `libsadapt axis` mends it from two or three --peak SEEN=TRUE"
        )
    stray = [line for line in fit.lines if abs(line.seen - line.wavelength) > MOST_OFFSET_NM]
    if len(stray) <= STRAY_LINES * len(fit.lines):
        return None
    example = max(stray, key=lambda line: line.intensity)
    return (
        f"its axis {describe_error(fit)}: {example} lies at {example.seen:.2f}. "
        "`libsadapt axis` mends it"
    )
