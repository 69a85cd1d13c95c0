"""The methods that the adaptation benchmarks compare, and how a stream is scored."""

import argparse
import json
import shutil
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

import libsadapt
from libsadapt.arrays import Flags
from libsadapt.bundle import Bundle
from libsadapt.bundle.bundle import MANIFEST, MANIFEST_HASH
from libsadapt.client.answers import Answers
from libsadapt.devices.local import LocalDevice
from libsadapt.evaluation.stream.prequential import Adapt, run_prequential
from libsadapt.evaluation.stream.result import StreamResult
from libsadapt.jobs.train import Preset
from libsadapt.spectra import Spectra


@dataclass(frozen=True)
class Method:
    """A value of `--adapt`, and changes to the bundle's `GuardedSettings`."""

    adapt: Adapt
    changes: Mapping[str, float] = field(default_factory=dict)


METHODS = {
    "guarded": Method("guarded"),
    "dann": Method("dann"),
    "no masking": Method("guarded", {"masks": False}),
    "no drift correction": Method("guarded", {"calibrates": False}),
    "no retraining": Method("guarded", {"retrains": False}),
    "no shot noise": Method("guarded", {"noise": 0}),
    "no tracks": Method("guarded", {"tracks": False}),
    "no strangers": Method("guarded", {"strangers": False}),
    "no balance": Method("guarded", {"balances": False}),
    "no guard": Method("guarded", {"guards": False}),
}


def add_options(parser: argparse.ArgumentParser) -> None:
    """The options that the benchmarks share."""
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["guarded", "dann"])
    parser.add_argument("--models", type=Path, help="keep the models here, and use those found")


def trained(spectra: Spectra, path: Path, preset: Preset = "field", seed: int = 0) -> Bundle:
    """The default model of these spectra, unless one is at `path` already."""
    if path.exists():
        return Bundle.open(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    return libsadapt.train(spectra, out=path, preset=preset, seed=seed)


def edited(bundle: Bundle, path: Path, edit: Callable[[dict[str, Any]], object]) -> Bundle:
    """A copy at `path`, whose manifest `edit` has changed in place."""
    shutil.copytree(bundle.path, path, dirs_exist_ok=True)
    manifest = json.loads((path / MANIFEST).read_bytes())
    edit(manifest)
    text = json.dumps(manifest).encode()
    (path / MANIFEST).write_bytes(text)
    (path / MANIFEST_HASH).write_text(xxhash.xxh64_hexdigest(text))
    return Bundle.open(path)


def streamed(
    bundle: Bundle, spectra: Spectra, method: str, chunk: int, per_spot: bool = False
) -> StreamResult:
    """The spectra through the runtime. An ablation runs on a copy beside the bundle."""
    if changes := METHODS[method].changes:
        path = bundle.path.with_name(f"{bundle.path.name}, {method}")
        bundle = edited(bundle, path, lambda each: each["reference"]["guarded"].update(changes))
    adapt = METHODS[method].adapt
    return run_prequential(
        bundle, [spectra], LocalDevice(), adapt=adapt, chunk=chunk, per_spot=per_spot
    )


def late_rows(result: StreamResult, lit: Flags | None = None) -> Flags:
    """The second half's shots of trained classes: those that are `lit`, or else not weak."""
    assert result.true_label is not None
    scored = np.isin(result.true_label, result.classes)
    scored &= result.answers.status != "weak" if lit is None else lit
    scored[: len(scored) // 2] = False
    return scored


def percent_right(result: StreamResult, answers: Answers, rows: Flags) -> float:
    """The accuracy of the result's adapted or frozen answers on these rows."""
    return 100 * float(np.asarray(answers.label == result.true_label)[rows].mean())


def warnings_text(result: StreamResult, rows: Flags) -> str:
    """What a user who keeps only the unwarned of these rows gets."""
    answers = result.answers
    assert answers.confidence is not None
    assert answers.warning is not None
    kept = rows & (answers.warning == "")
    wrong = f"{100 - percent_right(result, answers, kept):.1f}%" if kept.any() else "none"
    reasons, counts = np.unique(" ".join(answers.warning[rows]).split(), return_counts=True)
    shares = ", ".join(f"{r} {n / rows.sum():.0%}" for r, n in zip(reasons, counts, strict=True))
    return (
        f"confidence {np.nanmean(answers.confidence[rows]):.1%}; "
        f"unwarned {kept.sum() / rows.sum():.0%}, of which {wrong} wrong ({shares})"
    )


class Comparison:
    """Late accuracy for each stream and method, over any number of runs."""

    def __init__(self, methods: Sequence[str], chunk: int) -> None:
        self.methods, self.chunk = methods, chunk
        self.scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def run(
        self, name: str, bundle: Bundle, spectra: Spectra, lit: Flags | None = None
    ) -> StreamResult:
        """Score the stream under each method, and return the first one's result."""
        results = [streamed(bundle, spectra, method, self.chunk) for method in self.methods]
        first, scores = results[0], self.scores[name]
        rows = late_rows(first, lit)
        scores["frozen"].append(percent_right(first, first.frozen, rows))
        for method, result in zip(self.methods, results, strict=True):
            scores[method].append(percent_right(result, result.answers, rows))
        summary = first.summary
        longest = max((decision.milliseconds for decision in summary.decisions), default=0)
        print(
            f"{name}:",
            *(f"{runs[-1]:.1f}" for runs in scores.values()),
            f"| {warnings_text(first, rows)} | {summary.generation} generations, "
            f"at most {longest:.0f} ms; {summary.peak_rss_mb:.0f} MB",
            flush=True,
        )
        return first

    def print_table(self) -> None:
        """Each stream's mean over its runs, as Markdown."""
        columns = ["frozen", *self.methods]
        print("| stream |", " | ".join(columns), "|\n|" + " --- |" * (len(columns) + 1))
        for stream, runs in self.scores.items():
            print(f"| {stream} |", " | ".join(f"{np.mean(runs[c]):.1f}" for c in columns), "|")
        for method in self.methods:
            gains = [np.subtract(runs[method], runs["frozen"]) for runs in self.scores.values()]
            print(f"{method}: the worst run is {np.concatenate(gains).min():+.1f} against frozen")
