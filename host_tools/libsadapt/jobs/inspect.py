"""`inspect`: what is in some files of spectra, or in a model."""

import os
from collections.abc import Sequence
from pathlib import Path

from libsadapt.bundle import Bundle
from libsadapt.bundle.bundle import MANIFEST_HASH
from libsadapt.errors import InputError
from libsadapt.reading import Input, ReadOptions, survey
from libsadapt.reports.inspection import Inspection
from libsadapt.reports.page import Page, check_page_name, write_page
from libsadapt.reports.spectra_page import spectra_page
from libsadapt.spectra import Preparation


def is_model(given: Input | Bundle) -> bool:
    """Whether this is a bundle, sound or damaged, and so not spectra."""
    if not isinstance(given, str | os.PathLike):
        return False
    return any((Path(given) / name).is_file() for name in (MANIFEST_HASH, "wavelength.f64"))


def inspect(
    *inputs: Input | Bundle,
    out: str | os.PathLike[str] | None = None,
    reading: ReadOptions | None = None,
    preparation: Preparation | None = None,
    shots: Sequence[str] = (),
    samples: Sequence[str] = (),
) -> Page:
    """Describe spectra, or one model. `reports.terminal.print_page` prints the result.

    A page of spectra also has `problems`, `elements` and `samples`, as `--json` prints them.

    Args:
        inputs: files, folders or `Spectra`; or a model.
        out: an .html file to write the page to.
        reading: how to read the files and their labels.
        preparation: the range, masks, dust and saturation by which shots are judged.
        shots: shots to draw, each as `FILE:INDEX`.
        samples: samples to draw first, by name.
    """
    if out is not None:
        check_page_name(out)
    models = [given for given in inputs if isinstance(given, str | os.PathLike) and is_model(given)]
    if models and len(inputs) > 1:
        raise InputError(f"{os.fspath(models[0])}: is a model, so inspect it on its own")
    if models:
        # It brings SciPy, which spectra need not wait for.
        from libsadapt.reports.model_page import model_page

        page = model_page(Bundle.open(models[0]))
    else:
        spectra = [given for given in inputs if not isinstance(given, Bundle)]
        options, unread = reading or ReadOptions(), dict[Path, InputError]()
        recordings = survey(*spectra, options=options, pixels=True, unread=unread)
        labels = str(options.labels or "")
        inspection = Inspection(recordings, preparation or Preparation(), labels, unread)
        page = spectra_page(inspection, shots, samples)
    if out is not None:
        write_page(page, Path(out))
    return page
