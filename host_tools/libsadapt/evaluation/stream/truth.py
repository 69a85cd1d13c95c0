"""The labels and compositions that a stream's files give, in the model's terms."""

from collections.abc import Sequence

import numpy as np

from libsadapt.arrays import Floats, Indices, Names
from libsadapt.client.feed import Feed
from libsadapt.reading.labels.columns import class_key
from libsadapt.spectra import Spectra


class Truth:
    """What is known of a feed's spectra. None where no file says anything."""

    def __init__(self, feed: Feed) -> None:
        self._feed, self._classes, self._oxides = feed, feed.bundle.classes, feed.bundle.oxides
        self._has_labels = any(spectra.label is not None for spectra in feed.sets)
        self._has_contents = any(
            np.isfinite(spectra.contents(self._oxides)).any() for spectra in feed.sets
        )

    def label(self, run: range) -> Names | None:
        """The material of each, or ""."""
        if not self._has_labels:
            return None
        return spelled_as(self._classes, self._feed.column(run, _given_label))

    def content(self, run: range) -> Floats | None:
        """The model's oxides in each, or NaN."""
        return self._feed.column(run, self._in_model_order) if self._has_contents else None

    def _in_model_order(self, spectra: Spectra, rows: Indices) -> Floats:
        return spectra.take(rows).contents(self._oxides)


def _given_label(spectra: Spectra, rows: Indices) -> Names:
    return np.full(len(rows), "") if spectra.label is None else spectra.label[rows]


def spelled_as(classes: Sequence[str], labels: Names) -> Names:
    """Basalt on another day's sheet is the model's basalt, and must be scored."""
    trained = {class_key(name): name for name in classes}
    names, which = np.unique(labels, return_inverse=True)
    spelled = [
        name if name in classes else trained.get(class_key(name), name) for name in names.tolist()
    ]
    return np.array(spelled, np.str_)[which]
