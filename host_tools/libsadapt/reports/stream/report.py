"""`report.html`: how a model fared on a stream, frozen and adapting, or in a deployment."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from libsadapt.evaluation.stream.result import Example, OxideScore, Shot, StreamResult, Summary
from libsadapt.lines import identify
from libsadapt.lines.matching import AxisError
from libsadapt.reports.page import (
    Block,
    Page,
    Section,
    Table,
    Text,
    Tile,
    number,
    percent,
    write_page,
)
from libsadapt.reports.plots import NAMES_CAPTION, Series, line_labels, spectrum
from libsadapt.reports.stream.contents import content_blocks
from libsadapt.reports.stream.course import course_blocks
from libsadapt.reports.stream.drift import decision_blocks, drift_blocks
from libsadapt.reports.stream.feature_map import feature_maps
from libsadapt.reports.stream.glossary import glossary
from libsadapt.reports.stream.inputs import Inputs
from libsadapt.reports.stream.materials import material_blocks
from libsadapt.reports.stream.movement import movement_blocks
from libsadapt.reports.stream.novelty import novelty_blocks
from libsadapt.reports.stream.run import ADAPTED, FROZEN, Run


def write_stream_report(result: StreamResult, path: str | Path) -> None:
    """Write one self-contained page. What the model or the stream lacks is left out."""
    write_page(stream_page(result), path)


def stream_page(result: StreamResult) -> Page:
    """The page of `write_stream_report`."""
    summary = result.summary
    models = (FROZEN,) if summary.adapt == "none" else (ADAPTED, FROZEN)
    run = Run(result.batches, summary.spectra, result.classes, models, summary.decisions)
    inputs = Inputs(run)
    subtitle = (
        f"{summary.model} on {inputs.files} · device {summary.device} · "
        f"adaptation {summary.adapt} · chunks of {summary.chunk:,} · USTM of {summary.ustm:,}"
    )
    more = [
        reason_section(result.reasons, inputs),
        Section("Feature map", _feature_map(result)),
        _examples(result, inputs),
    ]
    sections = run_sections(run, inputs, summary.oxides, more)
    if result.classes and summary.accuracy is None:
        note = Text("No spectrum is labelled with a trained class, so there is no accuracy.")
        sections[0] = Section(sections[0].title, [note, *sections[0].blocks])
    return Page("Stream report", subtitle, sections, _tiles(summary, inputs), summary.simulated)


def run_sections(
    run: Run, inputs: Inputs, scores: Mapping[str, OxideScore], more: Sequence[Section]
) -> list[Section]:
    """What every run's report has, with `more` before the inputs."""
    return [
        Section("Along the way", course_blocks(run)),
        Section("Drift", [*movement_blocks(run, inputs), *drift_blocks(run)]),
        Section("Faults and warnings", inputs.warning_blocks()),
        Section("Materials", material_blocks(run)),
        Section("Contents", content_blocks(run, scores)),
        Section("Novelty", novelty_blocks(run)),
        Section("Adaptation", decision_blocks(run.decisions)),
        *more,
        Section("Inputs", inputs.file_blocks()),
        Section("Words and colours", [glossary(run)]),
    ]


def count_tiles(spectra: int, inputs: Inputs) -> list[Tile]:
    """How many spectra there were, and how many have something against them."""
    share = percent(inputs.warned / spectra if spectra else None)
    return [
        Tile("Spectra", f"{spectra:,}", f"{inputs.faulty:,} with a fault"),
        Tile("With a warning", share, f"{inputs.warned:,} of the answers"),
    ]


def example_section(examples: Mapping[str, Example]) -> Section:
    """Some spectra by name, with their lines named."""
    series: list[Series] = []
    known: dict[bytes, AxisError] = {}
    for name, example in examples.items():
        axis, counts = example.wavelength, example.intensity
        # How far the first shows its axis to be off saves the others most of the search.
        if (found := identify(axis, counts, known.get(axis.tobytes()))).lines:
            known.setdefault(axis.tobytes(), found.offset)
        series.append(Series(name, axis, counts, labels=line_labels(found), hidden=bool(series)))
    plots = [spectrum("Examples, as recorded", series, caption=NAMES_CAPTION)] if series else []
    return Section("Spectra", plots)


def reason_section(reasons: Mapping[Shot, str], inputs: Inputs) -> Section:
    """Why some answers are what they are."""
    caption = "Of the last answers: one for each class, and the newest novel ones. Strongest first."
    rows = [(inputs.name_of(shot), text) for shot, text in reasons.items() if text]
    blocks = [Table("", ("Answer", "Why"), rows, caption)] if rows else []
    return Section("Reasons", blocks)


def _tiles(summary: Summary, inputs: Inputs) -> list[Tile]:
    tiles = []
    adapted, frozen = summary.good_accuracy, summary.frozen_good_accuracy
    if adapted is not None and frozen is not None:
        notes = [f"{100 * (adapted - frozen):+.1f} points on frozen", "as trained"]
        if (adapted, frozen) != (every := (summary.accuracy, summary.frozen_accuracy)):
            notes = [f"of good shots; {percent(share)} of all" for share in every]
        if summary.adapt != "none":
            tiles.append(Tile("Accuracy, adapted", percent(adapted), notes[0]))
        tiles.append(Tile("Accuracy, frozen", percent(frozen), notes[1]))
    tiles += count_tiles(summary.spectra, inputs)
    step = "" if summary.step_us is None else f"{number(summary.step_us, 'µs')} a training step"
    # An emulator's clock says nothing of a phone's.
    timed = "Time a spectrum" + (", emulated" if summary.device == "emulator" else "")
    tiles.append(Tile(timed, number(summary.spectrum_us, "µs"), step))
    return [*tiles, Tile("Peak memory", number(summary.peak_rss_mb, "MB"), "of the runtime")]


def _feature_map(result: StreamResult) -> Sequence[Block]:
    if result.features is None:
        return []
    label = result.at(result.features.stream_row).answers.label
    return [] if label is None else feature_maps(result.features, result.classes, label)


def _examples(result: StreamResult, inputs: Inputs) -> Section:
    answers = result.at(np.array([example.row for example in result.examples], int)).answers
    named = {}
    for place, example in enumerate(result.examples):
        name = inputs.name_of(Shot(answers.source[place], answers.index[place], example.row + 1))
        if answers.label is not None and answers.label[place]:
            name += f", named {answers.label[place]}"
        if answers.status[place] != "ok":
            name += f" ({answers.status[place]})"
        named[name] = example
    return example_section(named)
