"""An evaluation's `summary.json` and `predictions.csv`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from libsadapt.arrays import Array
from libsadapt.client.table import as_text, write_rows
from libsadapt.evaluation.result import BASELINE, MODEL, Evaluation

FORMAT = 2


def write_summary(evaluation: Evaluation, path: Path) -> None:
    """Each method's figures, under `model` and `baseline`, or in the list `models`."""
    facts = ("name", "design", "preset", "level", "simulated", "notes")
    summary: dict[str, Any] = {"format": FORMAT}
    summary |= {fact: getattr(evaluation, fact) for fact in facts}
    if evaluation.models:
        summary["models"] = [
            {"name": name, "id": model} | _figures(evaluation, name)
            for name, model in evaluation.models.items()
        ]
    else:
        summary |= {method: _figures(evaluation, method) for method in evaluation.methods}
    summary["differences"] = list(map(asdict, evaluation.differences))
    if calibration := evaluation.calibration:
        summary["analytes"] = {name: asdict(merit) for name, merit in calibration.merits.items()}
    path.write_text(json.dumps(summary, indent=1) + "\n")


def _figures(evaluation: Evaluation, method: str) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    if named := evaluation.class_scores.get(method):
        figures |= asdict(named)
    if scores := evaluation.scores.get(method):
        means = ("relative_rmse", "r2", "coverage", "relative_width")
        figures |= {figure: evaluation.mean(method, figure) for figure in means}
        figures["oxides"] = {oxide: asdict(score) for oxide, score in scores.items()}
    return figures


def write_predictions(evaluation: Evaluation, path: Path) -> None:
    """A row for each spectrum in each repeat, or from each finished model."""
    if evaluation.models:
        tables = [
            {"model": np.array(name)} | _columns(evaluation, name) for name in evaluation.models
        ]
    else:
        repeat = np.arange(len(evaluation.fold))[:, None]
        tables = [{"repeat": repeat, "fold": evaluation.fold} | _columns(evaluation, MODEL)]
    head = list(dict.fromkeys(name for table in tables for name in table))
    rows = [list(map(as_text, head))]
    for table in tables:
        columns = (np.broadcast_to(table.get(name, ""), evaluation.fold.shape) for name in head)
        rows += map(list, zip(*map(_cells, columns), strict=True))
    write_rows(path, rows)


def _columns(evaluation: Evaluation, method: str) -> dict[str, Any]:
    """Each broadcasts to [repeats, N]."""
    columns: dict[str, Any] = {"row": evaluation.row, "sample": evaluation.sample}
    if naming := evaluation.namings.get(method):
        columns |= {"label_true": evaluation.label, **vars(naming)}
        if not evaluation.models:
            columns["label_lda"] = evaluation.namings[BASELINE].label
    if found := evaluation.estimates.get(method):
        parts = {
            "_true": evaluation.truth,
            "": found.content,
            "_low": found.low,
            "_high": found.high,
        }
        if not evaluation.models:
            parts["_pls"] = evaluation.estimates[BASELINE].content
        for k, oxide in enumerate(evaluation.oxides):
            columns |= {oxide + end: values[..., k] for end, values in parts.items()}
    return columns


def _cells(column: Array) -> list[str]:
    values = column.ravel().tolist()
    if column.dtype.kind == "f":
        return ["" if value != value else f"{value:.6g}" for value in values]
    return list(map(as_text if column.dtype.kind == "U" else str, values))
