"""Which source of labels counts: options, then a table, then the file, then its folders."""

from pathlib import Path

import numpy as np

from libsadapt.progress import log
from libsadapt.reading.labels.folder_names import named_by_default, named_by_pattern
from libsadapt.reading.labels.joining import FILE, join_table
from libsadapt.reading.labels.table import LabelTable, is_label_list, read_label_list
from libsadapt.reading.options import ReadOptions
from libsadapt.reading.recording import Recording, listed


def annotate(recordings: list[Recording], options: ReadOptions) -> list[Recording]:
    """Fill in labels, samples and compositions."""
    if options.folders not in ("auto", "none"):
        recordings = [named_by_pattern(recording, options.folders) for recording in recordings]
    given = recordings
    folders_label = [recording.spectra.composition is None for recording in recordings]
    if options.labels and is_label_list(Path(options.labels)):
        return _in_order(recordings, Path(options.labels))
    if options.labels:
        table = LabelTable.read(Path(options.labels), options)
        recordings, kinds = join_table(recordings, table, by_sample="sample" in options.folders)
        # With a table of compositions, folders are classes only if they hold its samples.
        folders_label = [
            not table.label and (kinds == {FILE} or len(recording.folders) > 1)
            for recording in recordings
        ]
    if options.folders != "auto":
        return recordings
    recordings = [
        named_by_default(recording, label=label)
        for recording, label in zip(recordings, folders_label, strict=True)
    ]
    named = [
        recording.folders[0]
        for recording, before, label in zip(recordings, given, folders_label, strict=True)
        if label and recording.folders and before.spectra.label is None
    ]
    if named:
        log.info("Labels from folder names (see --folders): %s", listed(list(dict.fromkeys(named))))
    return recordings


def _in_order(recordings: list[Recording], path: Path) -> list[Recording]:
    ends = np.cumsum([len(recording.spectra) for recording in recordings])
    names = listed([recording.spectra.name for recording in recordings], 2)
    labels = np.split(read_label_list(path, int(ends[-1]), names), ends[:-1])
    return [
        recording.changed(label=part) for recording, part in zip(recordings, labels, strict=True)
    ]
