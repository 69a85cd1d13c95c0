"""Which of a device's own answers a new model learns from. The user's labels come first."""

import numpy as np

from libsadapt.arrays import Flags, Floats, Indices, Names
from libsadapt.spectra import Spectra

NEIGHBOURS = 10
BLOCK_ROWS = 512


def _texts(spectra: Spectra, field: str) -> Names:
    values: Names | None = getattr(spectra, field)
    return np.full(len(spectra), "") if values is None else values


def from_device(spectra: Spectra) -> Flags:
    """The shots that `pull` brought home. Each has an answer, or a warning, or both."""
    return np.asarray((_texts(spectra, "answer") != "") | (_texts(spectra, "warning") != ""))


def only_answered(spectra: Spectra) -> Flags:
    """The shots of which nothing is known but what a device said: no label, and no content."""
    known: Flags = _texts(spectra, "label") != ""
    if spectra.composition is not None:
        known |= np.isfinite(spectra.composition).any(axis=1)
    return from_device(spectra) & ~known


def trusted_answers(spectra: Spectra, sample: Indices) -> Names:
    """Each unlabelled shot's answer; or "" if it was warned of, or its sample has another label."""
    label, answer = _texts(spectra, "label"), _texts(spectra, "answer")
    if spectra.answer is None:
        return answer
    trusted = (label == "") & (_texts(spectra, "warning") == "")
    for name in np.unique(label[label != ""]):
        trusted &= (answer == name) | ~np.isin(sample, sample[label == name])
    return np.where(trusted, answer, "")


def choose_answers(answers: Names, classes: tuple[str, ...], labelled: Indices) -> Indices:
    """Rows in order, evenly spread over time: of each class, up to half its `labelled` count."""
    chosen = [np.empty(0, np.int64)]
    for name, count in zip(classes, labelled.tolist(), strict=True):
        newest_first = np.flatnonzero(answers == name)[::-1]
        places = np.linspace(0, len(newest_first) - 1, min((count + 1) // 2, len(newest_first)))
        chosen.append(newest_first[places.astype(np.int64)])
    return np.sort(np.concatenate(chosen))


def disputed(
    answered: Floats, answer: Indices, labelled: Floats, label: Indices, from_field: Flags
) -> Flags:
    """The answered shots among whose nearest shots the user mostly gave another label.

    A user who corrects some shots of a material seldom corrects them all, and the device gave the
    rest the same wrong answer. Only labels `from_field` have a say, since a class may have drifted
    to where another was in training. The answered class's training shots are neighbours too, so
    that a far label does not decide where field shots are few.
    """
    shots = np.vstack([labelled, answered])
    said = np.append(np.where(from_field, label, -1), np.full(len(answered), -1))
    lengths, found = np.square(shots).sum(axis=1), [np.zeros(0, bool)]
    count = min(NEIGHBOURS + 1, len(answered) + int(from_field.sum()))
    for start in range(0, len(answered), BLOCK_ROWS):
        own = answer[start : start + BLOCK_ROWS, None]
        distance = lengths - 2 * answered[start : start + BLOCK_ROWS] @ shots.T
        distance[:, : len(label)][~from_field & (label != own)] = np.inf
        near = said[np.argpartition(distance, count - 1, axis=1)[:, :count]]
        found.append(2 * (near == own).sum(axis=1) < (near >= 0).sum(axis=1))
    return np.concatenate(found)
