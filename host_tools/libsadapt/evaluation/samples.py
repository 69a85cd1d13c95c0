"""What an evaluation calls its samples, and says of them."""

import numpy as np

from libsadapt.arrays import Indices, Names
from libsadapt.spectra import Spectra

UNNAMED = (
    "No samples are named, so each spot or lone spectrum counts as one. If several are of one "
    "specimen, the scores are surer than they should be, and from folds they are too good."
)


def under_correction(spectra: Spectra, rows: Indices) -> Indices:
    """The places among these rows of the shots whose drift a device was correcting."""
    return np.flatnonzero([] if spectra.correction is None else spectra.correction[rows] != "")


def drift_notes(spectra: Spectra, rows: Indices) -> list[str]:
    """What to know of such shots, if any of these rows is one."""
    if not (count := len(under_correction(spectra, rows))):
        return []
    return [
        f"{count:,} of the spectra were shot while a device was correcting drift. They are scored "
        "as recorded, as predict would answer them, so a deployed model may do better."
    ]


def spot_numbers(spectra: Spectra) -> Indices:
    """[N] each row's spot, rising. A lone spectrum is its own."""
    begins = np.ones(len(spectra), bool) if spectra.shot is None else spectra.shot <= 0
    return np.cumsum(begins, dtype=np.int64)


def sample_names(spectra: Spectra, rows: Indices, sample: Indices) -> Names:
    """Each row's sample by name, or else by its first spectrum's name or place."""
    _, first, inverse = np.unique(sample, return_index=True, return_inverse=True)
    names, first = np.array([f"#{number + 1}" for number in range(len(first))]), rows[first]
    better = [] if spectra.spectrum_name is None else [spectra.spectrum_name[first]]
    if spectra.source is not None and spectra.index is not None:
        better.insert(0, np.array([f"{spectra.source[r]}:{spectra.index[r]}" for r in first]))
    for given in better:
        # Scores are gathered by name, so two samples must not share one.
        _, same, counts = np.unique(given, return_inverse=True, return_counts=True)
        names = np.where((given != "") & (counts[same] == 1), given, names)
    if spectra.sample is None:
        return names[inverse]
    return np.where(spectra.sample[rows] == "", names[inverse], spectra.sample[rows])
