"""Test on a chunk, then retrain: the evaluation of Bhardwaj and Gokhale."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

import numpy as np

from libsadapt.arrays import Floats
from libsadapt.bundle import Bundle
from libsadapt.client.answers import Answers
from libsadapt.client.feed import FEATURES, Feed
from libsadapt.client.protocol import Fields
from libsadapt.client.reasons import RECENT_ANSWERS, worth_explaining
from libsadapt.client.session import Session
from libsadapt.client.standards import standardize_first
from libsadapt.devices.device import Device
from libsadapt.errors import InputError
from libsadapt.evaluation.class_scores import confusion_of, pairs_of
from libsadapt.evaluation.stream.result import (
    Batch,
    Chunk,
    Decision,
    Example,
    FeatureSample,
    Shot,
    StreamResult,
    Summary,
)
from libsadapt.evaluation.stream.scores import Mean, hits, misfired, oxide_scores
from libsadapt.evaluation.stream.stored_list import StoredList
from libsadapt.evaluation.stream.truth import Truth
from libsadapt.progress import progress
from libsadapt.spectra import Spectra

Adapt = Literal["guarded", "dann", "none"]
PAPER_CHUNK = 2500
BATCH_ROWS = 500
EXAMPLES = 4
FEATURE_SAMPLE = 1500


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
    standards: Sequence[Spectra] = (),
) -> StreamResult:
    """Stream the spectra from generation 0. Their labels stay on this side."""
    if chunk < 1:
        raise InputError("a chunk must hold at least one spectrum")
    feed = Feed(bundle, sets, per_spot, compare=True)
    record = _Record(feed)
    options = ["--adapt", adapt, "--seed", str(seed)]
    if ustm is not None:
        options += ["--ustm", str(ustm)]
    with device.evaluation(bundle.path, options) as process:
        session = Session(process, device.name)
        standardize_first(session, standards)
        with progress(f"Streaming {len(feed):,} spectra on {device.name}", len(feed)) as advance:
            for run in _pieces(range(len(feed)), chunk):
                record.answer_chunk(session, run, advance)
                if run.stop == len(feed):
                    record.explain(session)
                if adapt != "none":
                    record.note([session.adapt()])
        status = session.status()
    return record.result(status, device.name, chunk)


def _pieces(run: range, size: int) -> Iterator[range]:
    return (run[start : start + size] for start in range(0, len(run), size))


class _Record:
    """Running scores and bounded samples. The answers themselves go to disk."""

    def __init__(self, feed: Feed) -> None:
        self._feed, self._truth, self._classes = feed, Truth(feed), feed.bundle.classes
        self._batches: StoredList[Batch] = StoredList()
        self._chunks: list[Chunk] = []
        self._decisions: list[Decision] = []
        self._accuracy, self._frozen_accuracy, self._novel = Mean(), Mean(), Mean()
        self._statuses: Counter[str] = Counter()
        self._pairs: Counter[tuple[str, str]] = Counter()
        self._frozen_pairs: Counter[tuple[str, str]] = Counter()
        self._stride = -(-len(feed) // FEATURE_SAMPLE)
        self._features: list[Floats] = []
        self._recent: deque[tuple[int, Shot, str, str]] = deque(maxlen=RECENT_ANSWERS)
        self._reasons: dict[Shot, str] = {}

    def note(self, decisions: list[Fields]) -> None:
        self._decisions += map(Decision.of, decisions)

    def answer_chunk(self, session: Session, run: range, advance: Callable[[int], None]) -> None:
        accuracy, frozen_accuracy = Mean(), Mean()
        for piece in _pieces(run, BATCH_ROWS):
            reply, label = self._feed.send(session, piece, advance), self._truth.label(piece)
            answers, frozen = reply.answers, reply.frozen
            assert frozen is not None
            self._batches.append(Batch(answers, frozen, label, self._truth.content(piece)))
            self.note(reply.decisions)
            accuracy.add(hits(answers, label, self._classes))
            frozen_accuracy.add(hits(frozen, label, self._classes))
            if label is not None and answers.label is not None and frozen.label is not None:
                good = ~misfired(answers)
                self._pairs += pairs_of(label[good], answers.label[good])
                self._frozen_pairs += pairs_of(label[good], frozen.label[good])
            self._novel.add(answers.novel)
            self._statuses.update(answers.status.tolist())
            if piece.stop > len(self._feed) - RECENT_ANSWERS:
                self._remember(piece, answers)
            if len(sampled := reply.features[-piece.start % self._stride :: self._stride]):
                self._features.append(sampled.copy())
        self._accuracy.include(accuracy)
        self._frozen_accuracy.include(frozen_accuracy)
        generation = int(answers.generation[-1])
        self._chunks.append(
            Chunk(run.start, run.stop, accuracy.value, frozen_accuracy.value, generation)
        )

    def _remember(self, piece: range, answers: Answers) -> None:
        assert answers.warning is not None
        for place, row in enumerate(piece):
            name = Shot(str(answers.source[place]), int(answers.index[place]), row + 1)
            label = "" if answers.label is None else answers.label[place]
            self._recent.append((row, name, label, answers.warning[place]))

    def explain(self, session: Session) -> None:
        if "reference" not in self._feed.bundle.manifest:
            return
        rows, names, labels, warnings = zip(*self._recent, strict=True)
        for place in worth_explaining(labels, warnings):
            self._reasons[names[place]] = self._feed.explain(session, rows[place])["text"]

    def result(self, status: Fields, device: str, chunk: int) -> StreamResult:
        feed = self._feed
        summary = Summary(
            model=str(feed.bundle.path),
            device=device,
            adapt=status["adapt"],
            chunk=chunk,
            ustm=status["ustm"],
            simulated=any(spectra.simulated for spectra in feed.sets),
            spectra=len(feed),
            accuracy=self._accuracy.value,
            frozen_accuracy=self._frozen_accuracy.value,
            novel_share=self._novel.value,
            statuses=dict(sorted(self._statuses.items())),
            oxides=oxide_scores(self._batches, feed.bundle.oxides),
            generation=status["generation"],
            step_us=status["step_us"],
            spectrum_us=status["spectrum_us"],
            peak_rss_mb=status["peak_rss_mb"],
            anonymous_rss_mb=status["anonymous_rss_mb"],
            chunks=self._chunks,
            decisions=self._decisions,
            good_accuracy=self._accuracy_of(self._pairs),
            frozen_good_accuracy=self._accuracy_of(self._frozen_pairs),
            confusion=confusion_of(self._pairs),
            frozen_confusion=confusion_of(self._frozen_pairs),
        )
        features = self._feature_sample() if self._classes else None
        return StreamResult(
            summary, self._classes, self._batches, _examples(feed), features, self._reasons
        )

    def _accuracy_of(self, pairs: Counter[tuple[str, str]]) -> float | None:
        scored = sum(count for (true, _), count in pairs.items() if true in self._classes)
        return sum(pairs[name, name] for name in self._classes) / scored if scored else None

    def _feature_sample(self) -> FeatureSample:
        bundle = self._feed.bundle
        labels = bundle.array("lltm_labels.i32")
        known = slice(None, None, -(-len(labels) // FEATURE_SAMPLE))
        stream = np.concatenate(self._features)
        answered = np.isfinite(stream).all(axis=1)
        return FeatureSample(
            lltm=np.array(bundle.array("lltm_features.f32").reshape(-1, FEATURES)[known]),
            lltm_label=np.array(self._classes)[labels[known]],
            stream=stream[answered],
            stream_row=np.flatnonzero(answered) * self._stride,
        )


def _examples(feed: Feed) -> tuple[Example, ...]:
    examples = []
    for answer in np.unique(np.linspace(0, len(feed) - 1, EXAMPLES).astype(int)).tolist():
        spectra, row = feed.locate(answer)
        examples.append(Example(answer, spectra.wavelength, spectra.rows(row, row + 1)[0]))
    return tuple(examples)
