"""An evaluation's page, and the part of it that a terminal shows."""

from pathlib import Path

from libsadapt.evaluation.result import Evaluation
from libsadapt.reports.evaluation import classes, contents
from libsadapt.reports.evaluation.verdict import verdicts
from libsadapt.reports.page import Block, Page, Section, Text, write_page

MOST_PRINTED = 5


def write_evaluation_report(evaluation: Evaluation, path: str | Path) -> None:
    """Write one self-contained page."""
    sections = [
        Section("In short", _in_short(evaluation)),
        Section("Classes", classes.blocks(evaluation)),
        *contents.sections(evaluation),
    ]
    subtitle = f"{evaluation.name}: {evaluation.design}. "
    if evaluation.models:
        models = (f"{name} ({model})" for name, model in evaluation.models.items())
        subtitle += f"Scored as trained: {', '.join(models)}."
    else:
        subtitle += f"Preset: {evaluation.preset}."
    tiles = [*classes.tiles(evaluation), *contents.tiles(evaluation)]
    write_page(Page("Evaluation", subtitle, sections, tiles, evaluation.simulated), path)


def digest(evaluation: Evaluation) -> list[Block]:
    """The main tables, and last what they come to."""
    return [
        *classes.tables(evaluation, MOST_PRINTED),
        *contents.tables(evaluation, MOST_PRINTED),
        *_in_short(evaluation),
    ]


def _in_short(evaluation: Evaluation) -> list[Block]:
    return [Text(words) for words in (*verdicts(evaluation), *evaluation.notes)]
