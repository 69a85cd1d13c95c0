"""What a prequential run found: the report's input."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from libsadapt.arrays import Array, Doubles, Floats, Indices, Names
from libsadapt.client.answers import Answers
from libsadapt.client.protocol import Fields
from libsadapt.evaluation.class_scores import Confusion


@dataclass(frozen=True)
class Chunk:
    """Rows `start` to `stop` of the stream. Accuracies are over spectra of trained classes."""

    start: int
    stop: int
    accuracy: float | None
    frozen_accuracy: float | None
    generation: int


@dataclass(frozen=True)
class Decision:
    """One adaptation, after `spectra` of the stream, and the generation in force after it.

    Args:
        accepted: whether it made a new generation.
        reason: why, or why not.
        drift: the instrument's drift in physical terms, or "".
        milliseconds: the time that it took inside the runtime.
        findings: what `reason` and `drift` word, each a `code` and its `numbers`.
    """

    spectra: int
    generation: int
    accepted: bool
    reason: str
    drift: str
    milliseconds: float
    findings: Sequence[Fields] = ()

    @classmethod
    def of(cls, entry: Fields) -> "Decision":
        """From the runtime's reply, or its log."""
        return cls(**{field.name: entry[field.name] for field in fields(cls)})


@dataclass(frozen=True)
class OxideScore:
    """RMSE in the analyte's unit and the intervals' coverage, over known contents."""

    rmse: float | None
    coverage: float | None
    frozen_rmse: float | None
    frozen_coverage: float | None


@dataclass(frozen=True)
class Summary:
    """`summary.json`. Times and memory are measured inside the runtime."""

    model: str
    device: str
    adapt: str
    chunk: int
    ustm: int
    simulated: bool
    spectra: int
    accuracy: float | None
    frozen_accuracy: float | None
    novel_share: float | None
    statuses: dict[str, int]
    oxides: dict[str, OxideScore]
    generation: int
    step_us: float | None
    spectrum_us: float | None
    peak_rss_mb: float
    anonymous_rss_mb: float
    chunks: list[Chunk]
    decisions: list[Decision]
    good_accuracy: float | None = None
    frozen_good_accuracy: float | None = None
    confusion: Confusion = field(default_factory=dict)
    frozen_confusion: Confusion = field(default_factory=dict)


@dataclass(frozen=True)
class Shot:
    """Its file, its index there, and its number in the run, from 1."""

    source: str
    index: int
    number: int


@dataclass(frozen=True, eq=False)
class Example:
    """Row `row` of the stream, as recorded."""

    row: int
    wavelength: Doubles
    intensity: Floats


@dataclass(frozen=True, eq=False)
class FeatureSample:
    """The encoder's 100 features for a bounded sample of LLTM and of the stream."""

    lltm: Floats
    lltm_label: Names
    stream: Floats
    stream_row: Indices


@dataclass(frozen=True, eq=False)
class Batch:
    """Some of a stream's spectra.

    Args:
        answers: the adapting model's.
        frozen: generation 0's, for the same spectra.
        true_label: [N], "" where unknown; None if the stream has no labels.
        true_content: [N, K] in the order of `answers.oxides`, NaN where unknown; or None.
    """

    answers: Answers
    frozen: Answers
    true_label: Names | None
    true_content: Floats | None


@dataclass(frozen=True, eq=False)
class StreamResult:
    """A finished run. Its answers stay in a scratch file until they are asked for.

    Args:
        summary: the scores.
        classes: the model's materials; empty without a classifier.
        batches: the whole stream in order, a few hundred spectra at a time.
        examples: a few spectra from along the stream.
        features: None without a classifier.
        reasons: why a few of the last answers are what they are.
    """

    summary: Summary
    classes: tuple[str, ...]
    batches: Iterable[Batch]
    examples: tuple[Example, ...]
    features: FeatureSample | None
    reasons: dict[Shot, str] = field(default_factory=dict)

    @cached_property
    def _whole(self) -> Batch:
        whole: Batch = _joined(list(self.batches))
        return whole

    @property
    def answers(self) -> Answers:
        """The adapting model's."""
        return self._whole.answers

    @property
    def frozen(self) -> Answers:
        """Generation 0's, for the same spectra."""
        return self._whole.frozen

    @property
    def true_label(self) -> Names | None:
        """As `Batch` has it, for the whole stream."""
        return self._whole.true_label

    @property
    def true_content(self) -> Floats | None:
        """As `Batch` has it, for the whole stream."""
        return self._whole.true_content

    def at(self, rows: Array) -> Batch:
        """Only these rows, which must ascend, with no need to hold the rest."""
        chosen: list[Batch] = []
        start = 0
        for batch in self.batches:
            stop = start + len(batch.answers)
            within = rows[(start <= rows) & (rows < stop)] - start
            if len(within) or not chosen:
                chosen.append(_joined([batch], within))
            start = stop
        together: Batch = _joined(chosen)
        return together


def _joined(parts: Sequence[Any], rows: Array | slice = slice(None)) -> Any:
    """These rows of each of some batches, answers or arrays, as one."""
    first = parts[0]
    if isinstance(first, np.ndarray):
        return np.concatenate([part[rows] for part in parts])
    if isinstance(first, dict):
        return {name: _joined([part[name] for part in parts], rows) for name in first}
    if not isinstance(first, Batch | Answers):
        return first
    names = (field.name for field in fields(first))
    return replace(first, **{n: _joined([getattr(part, n) for part in parts], rows) for n in names})
