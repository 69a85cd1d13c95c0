"""Shots that belong together: numbering them, and averaging them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from libsadapt.arrays import Array, Flags, Indices
from libsadapt.errors import InputError
from libsadapt.progress import log
from libsadapt.reading.merging import NOT_A_SHOT
from libsadapt.reading.options import ReadOptions
from libsadapt.reading.recording import Recording
from libsadapt.reading.stored import bounds
from libsadapt.spectra import Preparation, Spectra


def number_shots(recordings: list[Recording], spot: str) -> list[Recording]:
    """Number the shots so that a spot is a file, or a run of one folder or one sample."""
    numbered, previous, count = [], None, 0
    for place, recording in enumerate(recordings):
        spectra, path = recording.spectra, recording.path
        keys: list[object] = [path.parent if path and spot == "folder" else place] * len(spectra)
        if spot == "sample":
            if spectra.sample is None:
                raise InputError(f"{spectra.name}: names no samples, which --spot sample needs")
            keys = spectra.sample.tolist()
        shot = np.empty(len(spectra), np.int64)
        for row, key in enumerate(keys):
            count = count + 1 if key == previous else 0
            shot[row], previous = NOT_A_SHOT if key == "" else count, key
        numbered.append(recording.changed(shot=shot))
    return numbered


def averaged(spectra: Spectra, by: str, preparation: Preparation) -> Spectra:
    """The mean of each spot or sample, without its dust shots and its non-finite or flat ones."""
    if by == "sample" and spectra.sample is None:
        raise InputError(f"{spectra.name}: names no samples to average; see --folders and --labels")
    if by == "spot" and spectra.shot is None:
        raise InputError(f"{spectra.name}: has no spots to average; say what one is with --spot")
    shot = np.full(len(spectra), NOT_A_SHOT) if spectra.shot is None else spectra.shot
    group: Indices = np.cumsum(shot <= 0)
    if by == "sample" and spectra.sample is not None:
        group = np.where(spectra.sample == "", group, -1 - _codes(spectra.sample))
    if spectra.label is not None:
        group = _codes(np.stack([group, _codes(spectra.label)], axis=1))
    drop_first, used = preparation.drop_first, preparation.uses(spectra.wavelength)
    if not used.any():
        raise InputError(f"{spectra.name}: has no channel within the range and outside the masks")
    kept = np.flatnonzero((shot < 0) | (shot >= drop_first))
    if not len(kept):
        raise InputError(f"{spectra.name}: no spot has more than the {drop_first} dust shots")
    if lost := len(np.setdiff1d(group, group[kept])):
        log.warning("%s: left out %d with only dust shots", spectra.name, lost)
    kept = kept[np.argsort(group[kept], kind="stable")]
    members = sorted(np.split(kept, np.flatnonzero(np.diff(group[kept])) + 1), key=min)
    firsts = spectra.take(np.array([rows[0] for rows in members]))
    intensity = _MeanRows(spectra, members, used, (len(members), len(spectra.wavelength)))
    saturated = None
    if spectra.saturated is not None:
        saturated = np.array([spectra.saturated[rows].any() for rows in members])
    return replace(firsts, intensity=intensity, shot=None, saturated=saturated)


def _codes(values: Array) -> Indices:
    return np.unique(values, axis=0, return_inverse=True)[1].reshape(-1)


@dataclass(frozen=True)
class _MeanRows:
    spectra: Spectra
    members: list[Indices]
    used: Flags
    shape: tuple[int, int]

    def __getitem__(self, rows: slice, /) -> Array:
        start, stop = bounds(rows, self.shape[0])
        means = np.empty((stop - start, self.shape[1]), np.float32)
        for mean, members in zip(means, self.members[start:stop], strict=True):
            total, count = np.zeros(self.shape[1]), 0
            for _, block in self.spectra.take(members).blocks():
                seen = block[:, self.used]
                good = np.isfinite(seen).all(axis=1) & (seen.max(axis=1) > seen.min(axis=1))
                with np.errstate(invalid="ignore"):
                    total += block[good].sum(axis=0, dtype=np.float64)
                count += int(good.sum())
            # A spot of bad shots stands as its first, so that its row says what is wrong.
            mean[:] = total / count if count else self.spectra.rows(members[0], members[0] + 1)[0]
        return means


def warn_if_spotless(
    sets: Sequence[Spectra], options: ReadOptions, preparation: Preparation
) -> None:
    """Say so if dust is to be dropped or spots answered, and nothing tells what a spot is."""
    wanted = preparation.drop_first or preparation.per_spot
    if wanted and options.average == "none" and all(spectra.shot is None for spectra in sets):
        log.warning(
            "%s: no shots are grouped in spots, so each spectrum stands alone and none is dust; "
            "say what holds a spot with --spot",
            sets[0].name,
        )
