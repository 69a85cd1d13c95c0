"""What is wrong with whole files: those that `train` would refuse, or would read without labels."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from libsadapt.errors import InputError
from libsadapt.reading.labels.joining import FOLDERS
from libsadapt.reading.recording import CUT_SHORT, NotSpectraError, Recording
from libsadapt.reports.axis_text import describe_axis
from libsadapt.reports.shots import Problem, Shots, grouped
from libsadapt.spectra import Preparation
from libsadapt.spectra.merging import on_axis_of, same_axis


def unread_files(
    unread: Mapping[Path, InputError], recordings: Sequence[Recording]
) -> Iterator[Problem]:
    """The files that gave no spectra, and those that have fewer channels than they say."""
    for path, error in unread.items():
        reason = str(error).removeprefix(f"{path}: ")
        if isinstance(error, NotSpectraError):
            yield Problem(str(path), 0, "unread", f"{reason}, so it is passed over")
        else:
            yield Problem(str(path), 0, "damaged", f"{reason}. Other commands stop at this file")
    for recording in recordings:
        for notice in recording.notices:
            if notice.endswith(CUT_SHORT):
                yield Problem(recording.spectra.name, 0, "cut-short", notice)


def other_axes(axes: Sequence[Shots], preparation: Preparation) -> Iterator[Problem]:
    """The files that stop early, or that cannot be resampled to the usual axis or it to theirs."""
    if not axes:
        return
    usual = max(axes, key=lambda shots: (len(shots.sets), len(shots.wavelength))).sets[0]
    for shots in axes:
        count, every = len(shots.wavelength), len(usual.wavelength)
        ends = usual.wavelength[:count], usual.wavelength[-count:]
        if count < every and any(same_axis(end, shots.wavelength) for end in ends):
            kind, detail = (
                "cut-short",
                f"has only {count:,} of the {every:,} channels of {usual.name}",
            )
        else:
            try:
                on_axis_of(usual, shots.sets[0], preparation)
                on_axis_of(shots.sets[0], usual, preparation)
                continue
            except InputError:
                kind, detail = (
                    "other-axis",
                    (
                        f"has another range than {usual.name} ({describe_axis(shots.wavelength)}). "
                        "To train on both, keep what they share with --range"
                    ),
                )
        yield from (Problem(spectra.name, 0, kind, detail) for spectra in shots.sets)


def without_rows(recordings: Sequence[Recording]) -> Iterator[Problem]:
    """One problem for each name that the table of labels lacks, of the kind that it goes by."""
    first: dict[tuple[str, str], tuple[str, int]] = {}
    counts: Counter[tuple[str, str]] = Counter()
    for recording in recordings:
        if recording.unlisted is None or not recording.unlisted.any():
            continue
        spectra = recording.spectra.take(recording.unlisted)
        assert spectra.source is not None
        assert spectra.index is not None
        path = (recording.path or Path(spectra.name)).absolute()
        names = np.full(len(spectra), path.stem)
        for better in (spectra.spectrum_name, spectra.sample):
            names = names if better is None else np.where(better == "", names, better)
        if folder := dict(zip(FOLDERS, path.parents, strict=False)).get(recording.matched_by):
            names = np.full(len(spectra), folder.name)
        for name, rows in grouped(names).items():
            key = name, str(folder or path.parent)
            first.setdefault(key, (str(spectra.source[rows[0]]), int(spectra.index[rows[0]])))
            counts[key] += len(rows)
    for key, count in counts.items():
        detail = f"{key[0]} has no row in the table of labels" + f" ({count:,} spectra)" * (
            count > 1
        )
        yield Problem(*first[key], "no-label-row", detail)
