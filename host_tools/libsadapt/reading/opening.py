"""Going through files and folders, to find what each file holds."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
import xxhash

from libsadapt.arrays import Doubles
from libsadapt.errors import InputError
from libsadapt.progress import log, progress
from libsadapt.reading.axis_check import in_nanometres, is_counting
from libsadapt.reading.bands import is_band, join_bands
from libsadapt.reading.folders import files_in
from libsadapt.reading.formats import MODULES, TEXT, read_file
from libsadapt.reading.given_axis import read_axis, with_axis
from libsadapt.reading.labels.annotating import annotate
from libsadapt.reading.labels.table import TEST_LABELS
from libsadapt.reading.limits import MOST_FILES
from libsadapt.reading.options import DEFAULT_OPTIONS, ReadOptions
from libsadapt.reading.recording import NotSpectraError, Recording, listed
from libsadapt.reading.text import is_text
from libsadapt.spectra import Spectra
from libsadapt.spectra.merging import NOT_A_SHOT
from libsadapt.spectra.stored import Spool

Input = str | Path | Spectra
# Once this much has been parsed, further files go to a scratch file.
RESIDENT_BYTES = 32 << 20
# In a folder, these are copies, darks, references and documents, whatever numbers they hold.
NOT_SHOTS = re.compile(r"(?i)(~|\.(bak|old|orig|tmp|da?rk|ref|cal|bkg|html?|json|xml|svg|py|md))$")


def survey(
    *inputs: Input,
    options: ReadOptions = DEFAULT_OPTIONS,
    without: Collection[Path] = (),
    pixels: bool = False,
    unread: dict[Path, InputError] | None = None,
) -> list[Recording]:
    """What each file holds, with its labels, in order.

    Args:
        without: files for folders to skip.
        pixels: keep an axis of pixel numbers, with the unit `pixels`, and do not refuse it.
        unread: gets the files of a folder that are damaged, or are named as its spectra are but
            hold none. A damaged one then does not stop the reading.
    """
    if not inputs:
        raise InputError("no spectra were given")
    aside = [Path(path) for path in (options.labels, options.wavelengths) if path]
    for path in aside:
        if not path.is_file():
            raise InputError(f"{path}: no such file")
    reader = _Reader(options, {path.resolve() for path in (*aside, *without)}, pixels, unread)
    paths = [Path(given) for given in inputs if not isinstance(given, Spectra)]
    # Files given from several folders, as `basalt granite` or `*/*.txt`, are named by them.
    apart = len({_home(path if path.is_dir() else path.parent) for path in paths}) > 1
    recordings: list[Recording] = []
    for given in inputs:
        if isinstance(given, Spectra):
            if not len(given):
                raise InputError(f"{given.name}: holds no spectra")
            recordings.append(Recording(None, "in memory", given))
        elif Path(given).is_dir():
            recordings += reader.folder(Path(given), apart=apart)
        elif not options.labels or Path(given).resolve() != Path(options.labels).resolve():
            recording, home = reader.file(Path(given)), _home(Path(given).parent)
            placed = replace(recording, folders=(home.name,), outer=home.parent.name)
            recordings.append(placed if apart else recording)
    if not recordings:
        raise InputError(f"{options.labels}: is the table of labels, and no spectra were given")
    recordings = join_bands(recordings) if options.join else recordings
    if options.wavelengths:
        given_axis = read_axis(Path(options.wavelengths))
        # Beside files that have no axis, those that have one keep it.
        lacking = {recording for recording in recordings if recording.unit == "pixels"}
        recordings = [
            with_axis(each, given_axis, options) if each in lacking or not lacking else each
            for each in recordings
        ]
    recordings = annotate(recordings, options)
    if options.spot != "auto":
        recordings = _number_shots(recordings, options.spot)
    return [_traced(recording) for recording in recordings]


def _home(folder: Path) -> Path:
    folder = folder.resolve()
    return folder.parent if is_band(folder.name) else folder


def _twins(recordings: list[Recording]) -> set[Recording]:
    """Files that say no more than their text export beside them, as an instrument's own do."""
    names, twins = {r: Path(r.spectra.name) for r in recordings}, set[Recording]()
    keys = {r: (name.with_suffix(""), r.spectra.intensity.shape) for r, name in names.items()}
    text = {r for r, name in names.items() if MODULES.get(name.suffix.lower()) == TEXT}
    exports = {keys[export]: export.spectra for export in text}
    for own in (r for r in recordings if r not in text and keys[r] in exports):
        one, other = (np.nan_to_num(s.rows(0, 1)) for s in (own.spectra, exports[keys[own]]))
        told = own.spectra.label, own.spectra.sample, own.spectra.composition
        if all(t is None for t in told) and abs(one - other).max() <= 1e-3 * abs(one).max():
            twins.add(own)
    return twins


def _number_shots(recordings: list[Recording], spot: str) -> list[Recording]:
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


def _traced(recording: Recording) -> Recording:
    spectra, count = recording.spectra, len(recording.spectra)
    source = np.broadcast_to(str(recording.path or spectra.name), count)
    return recording.changed(
        source=source if spectra.source is None else spectra.source,
        index=np.arange(count) if spectra.index is None else spectra.index,
    )


class _Reader:
    """Reads files, and keeps their memory bounded."""

    def __init__(
        self,
        options: ReadOptions,
        aside: set[Path],
        pixels: bool,
        unread: dict[Path, InputError] | None,
    ) -> None:
        self._unread = unread
        self._pixels = pixels
        self._options = options
        self._aside = aside
        self._resident = 0
        self._axes: dict[tuple[bytes, str | None], tuple[Doubles, str | None]] = {}
        self._spool = cache(Spool)

    def folder(self, folder: Path, *, apart: bool) -> list[Recording]:
        files = list(islice(files_in(folder), MOST_FILES + 1))
        if len(files) > MOST_FILES:
            raise InputError(f"{folder}: has more than the limit of {MOST_FILES:,} files")
        files = [f for f in files if f.resolve() not in self._aside and f.name != TEST_LABELS]
        recordings, refusals, others = [], dict[Path, InputError](), dict[Path, InputError]()
        outer = _home(folder).name if apart else None
        with progress(f"Opening {len(files):,} files in {folder}", len(files)) as advance:
            for file in files:
                try:
                    if NOT_SHOTS.search(file.name):
                        raise NotSpectraError(f"{file}: is named as a copy, a dark or a document")
                    below = file.parent.relative_to(folder).parts
                    folders = tuple(name for name in below if not is_band(name))
                    recordings.append(replace(self.file(file), folders=folders, outer=outer))
                except InputError as error:
                    if file.suffix.lower() not in MODULES:
                        others[file] = error
                    elif isinstance(error, NotSpectraError) or self._unread is not None:
                        refusals[file] = error
                    else:
                        raise
                advance(1)
        if not recordings:
            seen = next(iter([*refusals.values(), *others.values()]), "it has no files")
            raise InputError(f"{folder}: holds no spectra in a known format ({seen})")
        # Text that is named as the spectra beside it are, as S.2 beside S.1, is one of them.
        family = {file: re.sub(r"\d+", "0", file.suffix.lower()) for file in files}
        families = {family[recording.path] for recording in recordings if recording.path}
        for file in [file for file in others if family[file] in families and file.is_file()]:
            if not isinstance(others[file], NotSpectraError) and is_text(file, self._options):
                if self._unread is None:
                    raise others[file]
                refusals[file] = others.pop(file)
        if self._unread is not None:
            for file, refusal in refusals.items():
                if family[file] in families or not isinstance(refusal, NotSpectraError):
                    self._unread[file] = refusal
        twins = _twins(recordings)
        for said in [
            *refusals.values(),
            *sorted(f"{t.path}: has its export beside it" for t in twins),
        ]:
            log.warning("passed over %s", said)
        if names := listed([*others.values()], 5):
            log.warning("%s: passed over files of other kinds: %s", folder, names)
        return [recording for recording in recordings if recording not in twins]

    def file(self, path: Path) -> Recording:
        recording = read_file(path, self._options)
        # The files of one instrument share an axis, which is checked and kept once.
        key = xxhash.xxh128_digest(recording.spectra.wavelength.tobytes()), recording.unit
        if key not in self._axes:
            self._axes[key] = self._in_nanometres(recording)
        return self._compact(recording.on_axis(*self._axes[key]))

    def _in_nanometres(self, recording: Recording) -> tuple[Doubles, str | None]:
        """Its axis and unit. One that is to be replaced, or may stay in pixels, is left alone."""
        axis, unit, chosen = recording.spectra.wavelength, recording.unit, self._options.unit
        counting = unit == "pixels" or is_counting(axis)
        if self._options.wavelengths or (self._pixels and counting and chosen == "auto"):
            return axis, "pixels" if counting else unit
        return in_nanometres(axis, unit, chosen, recording.spectra.name), "nm"

    def _compact(self, recording: Recording) -> Recording:
        if isinstance(intensity := recording.spectra.intensity, np.ndarray):
            self._resident += intensity.nbytes
            if self._resident > RESIDENT_BYTES:
                return recording.changed(intensity=self._spool().keep(intensity))
        return recording
