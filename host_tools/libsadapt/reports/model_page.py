"""What a model knows, how it was made and how well it did."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import rich.filesize

from libsadapt.bundle import Bundle
from libsadapt.reports.axis_text import describe_axis
from libsadapt.reports.page import MISSING, Block, Page, Section, Table, number, percent

# Scores with these endings are shares, from 0 to 1.
SHARES = ("accuracy", "novel", "coverage", "false_alarm")


def model_page(bundle: Bundle) -> Page:
    """Its classes, oxides, axis, settings, sizes and validation scores."""
    manifest = bundle.manifest
    samples = f"{manifest['samples']:,} samples" if manifest["samples_known"] else "unnamed samples"
    kind = "simulated spectra" if manifest["simulated"] else "spectra"
    facts = [
        ("Trained on", f"{manifest['spectra']:,} {kind} of {samples}"),
        ("Preset", f"{manifest['preset']}, with seed {manifest['seed']}"),
        ("Axis", describe_axis(bundle.wavelength)),
        ("Bins", f"{manifest['front_end']['bins']:,}"),
        ("Size", rich.filesize.decimal(sum(path.stat().st_size for path in bundle.files))),
        ("Made by", f"libsadapt {manifest['libsadapt']}, ExecuTorch {manifest['executorch']}"),
        ("Format", manifest["format"]),
    ]
    overview: list[Block] = [
        Table("Overview", (), facts, wide=False),
        Table("Preparation", (), _named(asdict(bundle.preparation)), wide=False),
    ]
    sizes = [
        (name, rich.filesize.decimal(file["bytes"])) for name, file in manifest["files"].items()
    ]
    sections = [
        Section("The model", overview),
        Section("Classifier", _classifier(bundle)),
        Section("Oxides", _composition(bundle)),
        Section("Novelty", _density(bundle)),
        Section("Files", [Table("", ("File", "Size"), sizes)]),
    ]
    subtitle = f"Id {bundle.id}. Every file's hash is right."
    return Page(f"Model {bundle.path}", subtitle, sections, simulated=manifest["simulated"])


def _classifier(bundle: Bundle) -> list[Block]:
    if not (part := bundle.manifest.get("classifier")):
        return []
    labels, trained = bundle.array("lltm_labels.i32"), part["lltm_trained_rows"]
    kept, held = (np.bincount(r, minlength=len(bundle.classes)) for r in (labels, labels[trained:]))
    rows = [(name, f"{kept[k]:,}", f"{held[k]:,}") for k, name in enumerate(bundle.classes)]
    if part["validation"]["accuracy"] is None:
        caption = "Too few samples to hold any out, so there is no score."
    elif bundle.manifest["samples_known"]:
        caption = "On whole samples that training left out."
    else:
        caption = "No samples were named, so held-out shots may share a specimen with training."
    return [
        Table("Classes", ("Class", "LLTM rows", "Held out"), rows, wide=False),
        Table("Validation", (), _named(part["validation"]), caption, wide=False),
    ]


def _composition(bundle: Bundle) -> list[Block]:
    if not (part := bundle.manifest.get("composition")):
        return []
    rows = []
    for oxide, has_interval in zip(bundle.oxides, part["has_interval"], strict=True):
        scores = part["validation"][oxide]
        interval = f"{100 * part['level']:g}%" if has_interval else "too few samples"
        rows.append(
            (oxide, scores["samples"], number(scores["rmse"]), number(scores["r2"]), interval)
        )
    caption = f"Scores are out of bag, over {part['replicas']} replicas."
    return [Table("", ("Oxide", "Samples", "RMSE, wt.%", "R²", "Interval"), rows, caption)]


def _density(bundle: Bundle) -> list[Block]:
    if not (part := bundle.manifest.get("density")):
        return []
    settings = {name: part[name] for name in ("threshold", "false_alarm")}
    return [Table("", (), _named(settings | part["validation"]))]


def _named(values: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [
        (name.replace("_", " "), percent(value) if name.endswith(SHARES) else _worded(value))
        for name, value in values.items()
    ]


def _worded(value: object) -> str:
    match value:
        case None | ():
            return MISSING
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:g}" if value == round(value, 2) else number(value)
        case ((_, _), *_):
            return ", ".join(f"{low:g}–{high:g}" for low, high in np.array(value)) + " nm"
        case tuple() | list():
            return ", ".join(map(_worded, value))
    return str(value)
