"""Test on a chunk, then retrain: the evaluation of Bhardwaj and Gokhale."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Literal

import numpy as np

from libsadapt.arrays import Floats, Names
from libsadapt.bundle import Bundle
from libsadapt.devices.device import Device
from libsadapt.devices.protocol import Fields
from libsadapt.devices.session import Session
from libsadapt.errors import InputError
from libsadapt.progress import progress
from libsadapt.reading.labels.columns import class_key
from libsadapt.spectra import Spectra
from libsadapt.streaming.feed import FEATURE_SAMPLE, FEATURES, Feed
from libsadapt.streaming.result import (
    Chunk,
    Decision,
    Example,
    FeatureSample,
    StreamResult,
    Summary,
)
from libsadapt.streaming.scores import accuracy, mean_or_none, oxide_scores

Adapt = Literal["guarded", "dann", "none"]
PAPER_CHUNK = 2500
EXAMPLES = 4


def run_prequential(
    bundle: Bundle,
    sets: Sequence[Spectra],
    device: Device,
    *,
    adapt: Adapt = "guarded",
    chunk: int = PAPER_CHUNK,
    ustm: int | None = None,
    seed: int = 0,
    per_spot: bool | None = None,
) -> StreamResult:
    """Stream the spectra from generation 0. Their labels stay on this side."""
    if chunk < 1:
        raise InputError("a chunk must hold at least one spectrum")
    feed = Feed(bundle, sets, per_spot, compare=True)
    options = ["--adapt", adapt, "--seed", str(seed)]
    if ustm is not None:
        options += ["--ustm", str(ustm)]
    with device.evaluation(bundle.path, options) as process:
        session = Session(process, device.name)
        with progress(f"Streaming {len(feed):,} spectra on {device.name}", len(feed)) as advance:
            for _ in range(0, len(feed), chunk):
                feed.send(session, chunk, advance)
                if adapt != "none":
                    feed.decisions.append(session.adapt())
        status = session.status()
    return _result(feed, status, device.name, chunk)


def _result(feed: Feed, status: Fields, device: str, chunk: int) -> StreamResult:
    answers, frozen, classes = feed.answers(), feed.answers(frozen=True), feed.bundle.classes
    label, content = _true_label(feed), _true_content(feed)
    chunks = []
    for start in range(0, len(feed), chunk):
        rows = slice(start, min(start + chunk, len(feed)))
        both = (accuracy(answers, label, classes, rows), accuracy(frozen, label, classes, rows))
        chunks.append(Chunk(start, rows.stop, *both, int(answers.generation[rows.stop - 1])))
    statuses, counts = np.unique(answers.status, return_counts=True)
    summary = Summary(
        model=str(feed.bundle.path),
        device=device,
        adapt=status["adapt"],
        chunk=chunk,
        ustm=status["ustm"],
        simulated=any(spectra.simulated for spectra in feed.sets),
        spectra=len(feed),
        accuracy=accuracy(answers, label, classes),
        frozen_accuracy=accuracy(frozen, label, classes),
        novel_share=None if answers.novel is None else mean_or_none(answers.novel),
        statuses=dict(zip(statuses.tolist(), counts.tolist(), strict=True)),
        oxides=oxide_scores(answers, frozen, content),
        generation=status["generation"],
        step_us=status["step_us"],
        spectrum_us=status["spectrum_us"],
        peak_rss_mb=status["peak_rss_mb"],
        anonymous_rss_mb=status["anonymous_rss_mb"],
        chunks=chunks,
        decisions=[Decision(*(d[f.name] for f in fields(Decision))) for d in feed.decisions],
    )
    return StreamResult(
        summary, classes, answers, frozen, label, content, _examples(feed), _features(feed)
    )


def _true_label(feed: Feed) -> Names | None:
    if all(spectra.label is None for spectra in feed.sets):
        return None
    given = feed.column(lambda s: np.full(len(s), "") if s.label is None else s.label)
    # Basalt on another day's sheet is the model's basalt, and must be scored.
    classes = feed.bundle.classes
    trained = {class_key(name): name for name in classes}
    names, which = np.unique(given, return_inverse=True)
    spelled = [n if n in classes else trained.get(class_key(n), n) for n in names.tolist()]
    return np.array(spelled)[which]


def _true_content(feed: Feed) -> Floats | None:
    oxides = feed.bundle.oxides
    if not any(oxide in spectra.oxides for spectra in feed.sets for oxide in oxides):
        return None

    def in_model_order(spectra: Spectra) -> Floats:
        content = np.full((len(spectra), len(oxides)), np.nan, np.float32)
        for k, oxide in enumerate(oxides):
            if spectra.composition is not None and oxide in spectra.oxides:
                content[:, k] = spectra.composition[:, spectra.oxides.index(oxide)]
        return content

    return feed.column(in_model_order)


def _examples(feed: Feed) -> tuple[Example, ...]:
    examples = []
    for answer in np.unique(np.linspace(0, len(feed) - 1, EXAMPLES).astype(int)).tolist():
        spectra, row = feed.locate(answer)
        examples.append(Example(answer, spectra.wavelength, spectra.rows(row, row + 1)[0]))
    return tuple(examples)


def _features(feed: Feed) -> FeatureSample | None:
    if not feed.bundle.classes:
        return None
    labels = feed.bundle.array("lltm_labels.i32")
    known = slice(None, None, -(-len(labels) // FEATURE_SAMPLE))
    stream = np.concatenate(feed.features)
    answered = np.isfinite(stream).all(axis=1)
    return FeatureSample(
        lltm=np.array(feed.bundle.array("lltm_features.f32").reshape(-1, FEATURES)[known]),
        lltm_label=np.array(feed.bundle.classes)[labels[known]],
        stream=stream[answered],
        stream_row=np.flatnonzero(answered) * feed.feature_stride,
    )
