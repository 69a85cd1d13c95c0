"""A model's answers as it was trained, from the runtime on this computer."""

from collections.abc import Sequence

import numpy as np

from libsadapt.arrays import Indices
from libsadapt.bundle import Bundle
from libsadapt.client.answers import Answers
from libsadapt.client.feed import Feed
from libsadapt.client.session import Session
from libsadapt.devices.selection import open_device
from libsadapt.progress import progress
from libsadapt.spectra import Spectra


def answer(
    bundle: Bundle, sets: Sequence[Spectra], per_spot: bool | None
) -> tuple[Answers, Indices]:
    """The answers, and the first row of each, counted through all the sets."""
    feed = Feed(bundle, sets, per_spot)
    with (
        open_device("local") as device,
        device.evaluation(bundle.path, ["--adapt", "none"]) as process,
        progress(f"Answering {len(feed):,} spectra", len(feed)) as advance,
    ):
        answers = feed.send(Session(process, device.name), range(len(feed)), advance).answers
    before = dict(zip(sets, np.cumsum([0, *map(len, sets)]), strict=False))
    return answers, feed.column(range(len(feed)), lambda spectra, rows: before[spectra] + rows)
