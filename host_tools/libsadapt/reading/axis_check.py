"""Telling wavelengths in nanometres from other numbers."""

import re

import numpy as np

from libsadapt.arrays import Doubles
from libsadapt.errors import InputError

LEAST_CHANNELS = 4
# Where the middle of a LIBS axis can lie.
NANOMETRES = (50.0, 1500.0)
PER_NANOMETRE = {"nm": 1.0, "angstrom": 10.0, "um": 0.001}
_STATED = {
    "angstrom": re.compile(r"å|angstr|[(\[/]\s*aa?\b", re.IGNORECASE),
    "um": re.compile(r"[µμ]m|micro|\bum\b", re.IGNORECASE),
    "wavenumbers": re.compile(r"wave.?number|raman|cm\W{0,3}[1¹]|1/cm", re.IGNORECASE),
    "pixels": re.compile(r"^\W*(pixel|px|channel)s?\W*(no|nr|number|index)?\W*$", re.IGNORECASE),
}


def stated_unit(heading: str) -> str | None:
    """The unit that an axis's heading names, if it is other than nanometres."""
    return next((unit for unit, pattern in _STATED.items() if pattern.search(heading)), None)


def is_axis(values: Doubles) -> bool:
    """Whether values run one way, apart from overlaps of detectors and rounding."""
    if len(values) < LEAST_CHANNELS or not np.isfinite(values).all():
        return False
    steps = np.diff(values)
    back, forth = sorted((np.count_nonzero(steps < 0), np.count_nonzero(steps > 0)))
    return bool(back <= (len(steps) + 4) // 10 and forth >= 0.7 * len(steps))


def is_counting(values: Doubles) -> bool:
    """Whether values number pixels or rows: whole numbers in steps of one, from near zero."""
    whole = np.array_equal(values, np.round(values))
    return whole and values.min() < NANOMETRES[0] and bool((np.abs(np.diff(values)) == 1).all())


def is_nanometres(values: Doubles) -> bool:
    """Whether values lie where LIBS wavelengths do."""
    middle = float(np.median(values))
    return NANOMETRES[0] <= middle <= NANOMETRES[1] and values.min() > 0 and not is_counting(values)


def is_descending(values: Doubles) -> bool:
    """Whether most steps go down."""
    return bool(np.sign(np.diff(values)).sum() < 0)


def in_nanometres(values: Doubles, stated: str | None, chosen: str, name: str) -> Doubles:
    """An axis in nm, given the unit that the file states and the one that the user chose."""
    span = f"{name}: its axis runs from {values[0]:g} to {values[-1]:g}"
    unit = stated if chosen == "auto" else chosen
    if unit == "pixels" or (unit is None and is_counting(values)):
        raise InputError(
            f"{span}, which are pixel numbers. Name a file that has the wavelengths with "
            "--wavelengths (`libsadapt axis` makes one), or pass --unit nm if they are nanometres"
        )
    if stated == "wavenumbers" and chosen != "nm":
        raise InputError(f"{span} in wavenumbers. Export it in nm, or pass --unit nm if it is")
    if chosen == "auto" and not is_nanometres(values / PER_NANOMETRE[unit or "nm"]):
        if is_nanometres(values / PER_NANOMETRE["angstrom"]):
            raise InputError(f"{span}, which looks like ångströms. Pass --unit angstrom (or nm)")
        raise InputError(f"{span}, which does not look like nanometres. Say what it is with --unit")
    _refuse_stray_value(values, name)
    return values if unit in (None, "nm") else values / PER_NANOMETRE[unit]


def _refuse_stray_value(values: Doubles, name: str) -> None:
    """One mistyped wavelength would pass for a detector that hides all that it overlaps."""
    steps = np.diff(values)
    if len(steps) < 2:
        return
    leap = np.minimum(np.abs(steps[:-1]), np.abs(steps[1:]))
    stray = (steps[:-1] * steps[1:] < 0) & (leap > 20 * np.median(np.abs(steps)))
    stray &= np.abs(steps[:-1] + steps[1:]) < 0.2 * leap
    if stray.any():
        before, value, after = values[stray.argmax() :][:3]
        raise InputError(f"{name}: the wavelength {value:g} lies between {before:g} and {after:g}")
