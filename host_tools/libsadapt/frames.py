"""What the headings of a pandas or Polars table say: wavelengths, and the analytes' names."""

import re

import numpy as np

from libsadapt.arrays import Doubles
from libsadapt.errors import InputError
from libsadapt.reading.axis_check import NANOMETRES, PER_NANOMETRE, is_nanometres, stated_unit
from libsadapt.spectra.analytes import PERCENT, WHOLE, analyte_name, element_of
from libsadapt.spectra.headings import measured_in, whole_in

# 324.75, "324,75 nm", "wl_324.75", or "X324.75" as R writes it.
ONE_NUMBER = re.compile(r"\D*(\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?)\D*")
CHANNEL = re.compile(r"p(i?x)|ch", re.IGNORECASE)
SILICON_ENDS_NM = 1100


def headed_wavelengths(table: object) -> Doubles | None:
    """[columns] in nm. None if the table has no headings, or they only name or count channels."""
    headings = [str(heading) for heading in getattr(table, "columns", ())]
    found = [ONE_NUMBER.fullmatch(heading) for heading in headings]
    values = np.array([float(each[1].replace(",", ".")) for each in found if each])
    if len(values) <= len(headings) / 2 or _count_channels(headings[0], values):
        return None
    if None in found:
        raise InputError(f"X: the column {headings[found.index(None)]!r} is no wavelength; drop it")
    values /= PER_NANOMETRE.get(stated_unit(headings[0]) or "nm", np.inf)
    if not is_nanometres(values):
        raise InputError(
            f"X: its headings run from {headings[0]} to {headings[-1]}, which does not look like "
            "nanometres; head the columns in nm, or give `wavelength`"
        )
    return values


def _count_channels(heading: str, values: Doubles) -> bool:
    """Whether these are channels' numbers, of which some may have been dropped."""
    if stated_unit(heading) or (values % 1).any():
        return False
    # A silicon detector sees nothing there.
    beyond = values.max() > SILICON_ENDS_NM and np.abs(np.diff(values)).min() == 1
    return bool(CHANNEL.match(heading) or values.min() < NANOMETRES[0] or beyond)


def headed_analytes(contents: object) -> list[str] | None:
    """A table's headings or a series' name, with `Copper (mg/kg)` as `Cu_ppm`. None if unnamed."""
    headings = list(getattr(contents, "columns", [getattr(contents, "name", None)]))
    if not all(isinstance(heading, str) and heading for heading in headings):
        return None
    return list(map(_analyte, headings))


def _analyte(heading: str) -> str:
    units = {None: PERCENT} | {whole: unit for unit, whole in WHOLE.items()}
    substance, unit = measured_in(heading), units.get(whole_in(heading))
    if element_of(heading) or not substance or not unit:
        return heading
    return analyte_name(substance, unit)
