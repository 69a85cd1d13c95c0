"""A set of spectra with its wavelength axis."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from dataclasses import field as dataclass_field
from typing import Protocol

import numpy as np

from libsadapt.arrays import Array, Doubles, Flags, Floats, Indices, Names
from libsadapt.errors import InputError
from libsadapt.spectra.analytes import standard_name, substance_of, whole_of
from libsadapt.spectra.correction import DriftCorrection

BLOCK_BYTES = 8 << 20
MOST_SPECTRA = 10_000_000
PER_ROW = (
    *("label", "sample", "composition", "source", "index", "shot", "saturated"),
    *("spectrum_name", "site", "fired", "x", "y", "answer", "warning", "correction"),
)


class StoredRows(Protocol):
    """A table of intensities that stays in its file until rows are asked for."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: slice, /) -> Array: ...


@dataclass(frozen=True)
class _ChosenRows:
    table: StoredRows
    chosen: Indices

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.chosen), self.table.shape[1]

    def __getitem__(self, rows: slice, /) -> Array:
        wanted = self.chosen[rows]
        if not len(wanted):
            return self.table[0:0]
        runs = np.split(wanted, np.flatnonzero(np.diff(wanted) != 1) + 1)
        return np.concatenate([self.table[int(run[0]) : int(run[-1]) + 1] for run in runs])


@dataclass(frozen=True, eq=False)
class Spectra:
    """N spectra on one axis of M wavelengths. All but the first two fields are optional.

    Args:
        intensity: [N, M] counts of any real type, in memory or still in a file.
        wavelength: [M] in nm, as recorded: overlapping detectors make it step backwards.
        label: [N] the material, or "" where unknown.
        sample: [N] the physical specimen. Every validation split keeps a sample together.
        composition: [N, K] in each analyte's unit, NaN where unknown.
        oxides: the K analytes' names. `Sr ppm` becomes `Sr_ppm`, and a bare name is in wt.%.
        source: [N] the file that each spectrum came from.
        index: [N] its position in that file.
        shot: [N] its position among the shots at one spot. Each 0 begins a new spot, and -1
            is a spectrum that is not one of a series.
        saturated: [N] whether the file itself says that the detector clipped.
        name: what to call the set in an error.
        simulated: whether they came from the simulator, which every result then says.
        spectrum_name: [N] what its file calls the spectrum, or "".
        site: [N] where the sample was shot, or "".
        fired: [N] when, in ISO 8601, or "".
        x: [N] the shot's place in a map, in the file's unit; NaN where unknown.
        y: [N] likewise.
        answer: [N] the class that a device gave the shot's spot, or "". It is a model's label,
            and never the truth that anything is scored against.
        warning: [N] what the device warned of in that answer, or "".
        correction: [N] the key of the drift correction that the shot was made under, or "".
        corrections: those drift corrections. `intensity` is always as recorded.
    """

    intensity: StoredRows
    wavelength: Doubles
    label: Names | None = None
    sample: Names | None = None
    composition: Floats | None = None
    oxides: tuple[str, ...] = ()
    source: Names | None = None
    index: Indices | None = None
    shot: Indices | None = None
    saturated: Flags | None = None
    name: str = "spectra"
    simulated: bool = False
    spectrum_name: Names | None = None
    site: Names | None = None
    fired: Names | None = None
    x: Doubles | None = None
    y: Doubles | None = None
    answer: Names | None = None
    warning: Names | None = None
    correction: Names | None = None
    corrections: Mapping[str, DriftCorrection] = dataclass_field(default_factory=dict)

    def __post_init__(self) -> None:
        kinds: dict[str, type] = {"wavelength": np.float64, "composition": np.float32}
        kinds |= {"index": np.int64, "shot": np.int64, "saturated": np.bool_}
        kinds |= {"x": np.float64, "y": np.float64}
        for field in ("wavelength", *PER_ROW):
            if (value := getattr(self, field)) is not None:
                try:
                    converted: Array = np.asarray(value).astype(
                        kinds.get(field, np.str_), copy=False
                    )
                except (TypeError, ValueError) as error:
                    raise InputError(f"{self.name}: cannot read {field}: {error}") from error
                object.__setattr__(self, field, converted)
        object.__setattr__(self, "oxides", tuple(standard_name(str(name)) for name in self.oxides))
        if problem := self._problem():
            raise InputError(f"{self.name}: {problem}")

    def _problem(self) -> str | None:
        shape = tuple(self.intensity.shape)
        if self.wavelength.ndim != 1 or not np.isfinite(self.wavelength).all():
            return "wavelength must be one row of finite numbers"
        if len(shape) != 2 or shape[1] != len(self.wavelength):
            return f"intensity has shape {shape}, not [spectra, {len(self.wavelength)} channels]"
        if isinstance(self.intensity, np.ndarray) and self.intensity.dtype.kind not in "fiu":
            return f"intensity must be real numbers, not {self.intensity.dtype}"
        for field in PER_ROW:
            wanted = (shape[0], len(self.oxides)) if field == "composition" else (shape[0],)
            if (value := getattr(self, field)) is not None and value.shape != wanted:
                return f"{field} has shape {value.shape}, but should have {wanted}"
        if len(set(self.oxides)) < len(self.oxides):
            return "an oxide is named twice"
        if self.correction is not None and set(self.correction.tolist()) - {"", *self.corrections}:
            return "a shot names a drift correction that is not there"
        return None

    def __len__(self) -> int:
        return self.intensity.shape[0]

    def rows(self, start: int = 0, stop: int | None = None) -> Floats:
        """Rows `start` to `stop` in memory, as contiguous float32."""
        with np.errstate(over="ignore"):
            return np.ascontiguousarray(self.intensity[start:stop], dtype=np.float32)

    def blocks(
        self, start: int = 0, stop: int | None = None, size: int | None = None
    ) -> Iterator[tuple[int, Floats]]:
        """Rows `start` to `stop`, `size` or a few megabytes at a time, each with its first row."""
        stop = len(self) if stop is None else min(stop, len(self))
        size = size or max(1, BLOCK_BYTES // (4 * max(1, len(self.wavelength))))
        for first in range(start, stop, size):
            yield first, self.rows(first, min(first + size, stop))

    def contents(self, analytes: Sequence[str]) -> Floats:
        """[N, these analytes], converted to the units that their names say. NaN where unknown."""
        contents = np.full((len(self), len(analytes)), np.nan, np.float32)
        for place, wanted in enumerate(map(standard_name, analytes)):
            alike = (name for name in self.oxides if substance_of(name) == substance_of(wanted))
            own = wanted if wanted in self.oxides else next(alike, None)
            if own is not None and self.composition is not None:
                given = self.composition[:, self.oxides.index(own)].astype(np.float64)
                contents[:, place] = given * (whole_of(wanted) / whole_of(own))
        return contents

    def take(self, rows: Array | slice) -> "Spectra":
        """The rows that a slice, a mask or indices choose. Stored rows stay in their file."""
        chosen = np.arange(len(self))[rows]
        fields = {f: v[chosen] for f in PER_ROW if (v := getattr(self, f)) is not None}
        return replace(self, intensity=_ChosenRows(self.intensity, chosen), **fields)
