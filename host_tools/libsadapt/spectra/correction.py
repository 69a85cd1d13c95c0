"""How an instrument differed from the trained one when it made a shot, as a device found it."""

import json
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import xxhash

from libsadapt.errors import InputError

Numbers = tuple[float, ...]


@dataclass(frozen=True)
class DriftCorrection:
    """docs/formats.md gives the meaning of each term. It serves a model with any binning.

    Args:
        wavelength: [B] in nm, rising: where the next five are given. Each may be empty.
        shift: [B] in nm.
        width: [B] the variance that lines have gained, in nm².
        gain: [B] the logarithm of the factor on the light.
        background: [B] the light that was added, at unit brightness.
        meter: [B] the weights whose product with a spectrum is its brightness.
        dark: counts that were added to every channel.
        broken: the wavelengths of stuck, dead and hot channels.
    """

    wavelength: Numbers
    shift: Numbers
    width: Numbers
    gain: Numbers
    background: Numbers
    meter: Numbers
    dark: float
    broken: Numbers

    @classmethod
    def of(cls, numbers: dict[str, Any]) -> "DriftCorrection":
        """From its fields as JSON has them. Unfit ones raise `ValueError` or `TypeError`."""
        arrays = {name: np.array(values, np.float64) for name, values in dict(numbers).items()}
        if not all(np.isfinite(values).all() for values in arrays.values()):
            raise ValueError("a number is not finite")
        plain: dict[str, Any] = {
            name: float(values) if name == "dark" else tuple(map(float, values.tolist()))
            for name, values in arrays.items()
        }
        found = cls(**plain)
        terms = found.shift, found.width, found.gain, found.background, found.meter
        if {len(term) for term in terms} - {0, len(found.wavelength)}:
            raise ValueError("its terms differ in length")
        return found

    @classmethod
    def from_text(cls, text: str | bytes, file: object) -> "DriftCorrection":
        try:
            return cls.of(json.loads(text))
        except (TypeError, ValueError) as error:
            raise InputError(f"{file}: has a damaged drift correction: {error}") from error

    def as_text(self) -> str:
        return json.dumps(asdict(self))

    def digest(self) -> str:
        """A short name, which differs for another correction."""
        return xxhash.xxh32_hexdigest(self.as_text().encode())
