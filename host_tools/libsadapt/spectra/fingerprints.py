"""Numbers by which a spectrum is recognised, wherever its file has gone."""

import numpy as np
from xxhash import xxh3_64_intdigest

from libsadapt.arrays import Floats, Indices

# In a bundle: those of the spectra that it was trained on.
FINGERPRINTS = "fingerprints.i64"


def fingerprints(rows: Floats) -> Indices:
    """[N] a hash of each row's counts, as they were recorded."""
    hashes = [xxh3_64_intdigest(row.data) for row in np.ascontiguousarray(rows, "<f4")]
    return np.array(hashes, np.uint64).view(np.int64)
