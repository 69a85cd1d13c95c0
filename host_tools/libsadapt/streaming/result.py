"""What a prequential run found: the report's input."""

from dataclasses import dataclass

from libsadapt.arrays import Doubles, Floats, Indices, Names
from libsadapt.streaming.answers import Answers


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
    """

    spectra: int
    generation: int
    accepted: bool
    reason: str
    drift: str
    milliseconds: float


@dataclass(frozen=True)
class OxideScore:
    """RMSE in wt.% and the intervals' coverage, over spectra whose content is known."""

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
class StreamResult:
    """A finished run.

    Args:
        summary: the scores.
        classes: the model's materials; empty without a classifier.
        answers: the adapting model's.
        frozen: generation 0's, for the same spectra.
        true_label: [N], "" where unknown; None if the stream has no labels.
        true_content: [N, K] in the order of `answers.oxides`, NaN where unknown; or None.
        examples: a few spectra from along the stream.
        features: None without a classifier.
    """

    summary: Summary
    classes: tuple[str, ...]
    answers: Answers
    frozen: Answers
    true_label: Names | None
    true_content: Floats | None
    examples: tuple[Example, ...]
    features: FeatureSample | None
