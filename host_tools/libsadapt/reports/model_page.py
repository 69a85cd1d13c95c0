"""What a model knows, how it was made and how well it did."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import rich.filesize

from libsadapt.arrays import Indices
from libsadapt.bundle import Bundle
from libsadapt.reports.axis_text import describe_axis
from libsadapt.reports.calibration_curves import merits_in, remark_on
from libsadapt.reports.confusion import MOST_CLASSES
from libsadapt.reports.page import Block, Matrix, Page, Section, Table, number, percent
from libsadapt.spectra.analytes import unit_of
from libsadapt.spectra.preparation import Preparation, Span
from libsadapt.training.composition.curves import LEAST_SHARE

LISTED_MISTAKES = LISTED_LINES = 3
NORMALISATIONS = {"root": "to unit area, then a square root", "minmax": "from 0 to 1"}


def model_page(bundle: Bundle) -> Page:
    """Its classes, analytes, axis, settings, sizes and validation scores."""
    manifest = bundle.manifest
    samples = f"{manifest['samples']:,} samples" if manifest["samples_known"] else "unnamed samples"
    kind = "simulated spectra" if manifest["simulated"] else "spectra"
    facts = [
        ("Trained on", f"{manifest['spectra']:,} {kind} of {samples}"),
        ("Preset", f"{manifest['preset']}, with seed {manifest['seed']}"),
        ("Axis", describe_axis(bundle.wavelength)),
        ("Binned to", f"{manifest['front_end']['bins']:,} bins"),
        ("Size", rich.filesize.decimal(sum(path.stat().st_size for path in bundle.files))),
        ("Made by", f"libsadapt {manifest['libsadapt']}, ExecuTorch {manifest['executorch']}"),
        ("Format", manifest["format"]),
    ]
    overview: list[Block] = [
        Table("Overview", (), facts, wide=False),
        Table("Preparation", (), _preparation(bundle.preparation), wide=False),
    ]
    sizes = [
        (name, rich.filesize.decimal(file["bytes"])) for name, file in manifest["files"].items()
    ]
    sections = [
        Section("The model", overview),
        Section("Materials", _classifier(bundle)),
        Section("Contents", _composition(bundle)),
        Section("Novelty", _density(bundle)),
        Section("Files", [Table("", ("File", "Size"), sizes)]),
    ]
    subtitle = f"Id {bundle.id}. Every file's hash is right."
    return Page(f"Model {bundle.path}", subtitle, sections, simulated=manifest["simulated"])


def _preparation(chosen: Preparation) -> list[tuple[str, str]]:
    def spans(some: Sequence[Span]) -> str:
        return ", ".join(f"{low:g}–{high:g} nm" for low, high in some)

    each = ", for each detector" if chosen.by_detector else ""
    facts = {
        "Range": spans(chosen.keep) or "the whole axis",
        "Left out": spans(chosen.mask),
        "Detectors meet at": ", ".join(f"{nm:g} nm" for nm in chosen.detector_borders),
        "Baseline": f"removed over {chosen.baseline} channels" if chosen.baseline else "kept",
        "Smoothing": f"{chosen.blur:g} channels" if chosen.blur else "none",
        "Normalised": NORMALISATIONS[chosen.normalisation] + each,
        "Dust": f"the first {chosen.drop_first} shots of a spot" if chosen.drop_first else "",
        "Clips at": "" if chosen.saturation is None else f"{chosen.saturation:,g} counts",
        "One answer for": "each spot" if chosen.per_spot else "each shot",
    }
    return [(name, value) for name, value in facts.items() if value]


def _classifier(bundle: Bundle) -> list[Block]:
    if not (part := bundle.manifest.get("classifier")):
        return []
    validation, classes = part["validation"], bundle.classes
    kept = np.bincount(bundle.array("lltm_labels.i32"), minlength=len(classes))
    columns: dict[str, Sequence[object]] = {"Class": classes}
    if "class_samples" in validation and bundle.manifest["samples_known"]:
        columns["Samples"] = validation["class_samples"]
    columns["In LLTM"] = [f"{count:,}" for count in kept]
    caption = "LLTM holds the labelled spectra from which a device retrains."
    matrix: list[Block] = []
    order = np.arange(len(classes))
    counts = np.array(validation.get("confusion") or [])
    if counts.any() and validation["accuracy"] is not None:
        met, named, right = counts.sum(axis=1), counts.sum(axis=0), counts.diagonal()
        order = np.argsort(right / np.where(met, met, np.nan), kind="stable")
        columns["Held out"] = [f"{count:,}" for count in met]
        for name, totals in (("Recall", met), ("Precision", named)):
            shares = right / np.where(met * totals, totals, np.nan)
            columns[name] = list(map(percent, shares))
        columns["Taken for"] = [_mistakes(row, k, classes) for k, row in enumerate(counts)]
        caption += (
            " Recall is the share of a class's held-out spectra that were named rightly, and "
            "precision the share of the answers with its name that were right. The weakest classes "
            "come first."
        )
        if len(classes) <= MOST_CLASSES:
            about = "Each row is a true class: the % of its held-out spectra that got each answer."
            matrix = [Matrix("Confusion", classes, classes, counts, about)]
    elif validation["accuracy"] is not None:
        caption += " This model has no score for each class: train it again for those."
    rows = [[cells[k] for cells in columns.values()] for k in order.tolist()]
    return [Table("Classes", list(columns), rows, caption), _validation(bundle), *matrix]


def _mistakes(counts: Indices, own: int, classes: Sequence[str]) -> str:
    wrong = [k for k in np.argsort(-counts, kind="stable").tolist() if k != own and counts[k]]
    worded = (f"{classes[k]} ({percent(counts[k] / counts.sum())})" for k in wrong)
    return ", ".join(list(worded)[:LISTED_MISTAKES])


def _validation(bundle: Bundle) -> Table:
    scores = bundle.manifest["classifier"]["validation"]
    if scores["accuracy"] is None:
        facts = [("Accuracy", "unknown: too few samples could be held out")]
        return Table("Validation", (), facts, wide=False)
    accuracy, held = percent(scores["accuracy"]), f"{scores['spectra']:,} spectra"
    if scores.get("low") is not None:
        accuracy += f" (95% interval: {percent(scores['low'])} to {percent(scores['high'])})"
    caption = "No samples were named, so held-out shots may share a specimen with training."
    if bundle.manifest["samples_known"]:
        held += f" of {scores['samples']:,} samples"
        caption = "On whole samples that training left out."
    if scores.get("folds", 1) > 1:
        held += f", in {scores['folds']} folds"
    confidence = percent(scores["confidence"])
    facts = [("Accuracy", accuracy), ("Mean confidence", confidence), ("Held out", held)]
    return Table("Validation", (), facts, caption, wide=False)


def _composition(bundle: Bundle) -> list[Block]:
    if not (part := bundle.manifest.get("composition")):
        return []
    rows = []
    for place, name in enumerate(bundle.oxides):
        scores, unit = part["validation"][name], unit_of(name)
        interval = f"{100 * part['level']:g}%" if part["has_interval"][place] else "too few samples"
        row = [
            name,
            scores["samples"],
            number(scores["rmse"], unit),
            number(scores["r2"]),
            interval,
        ]
        if "analytes" in part:
            merit = part["analytes"][place]
            row.append(f"{number(merit['lowest'])} to {number(merit['highest'], unit)}")
            row += [number(merit[f"{of}_limit"], unit) for of in ("detection", "quantification")]
        rows.append(row)
    head = ["Analyte", "Samples", "RMSE", "R²", "Interval"]
    caption = "RMSE and R² are of samples that were left out."
    if "analytes" in part:
        head += ["Calibrated from", "LOD", "LOQ"]
        caption += " LOD and LOQ are the limits of detection and quantification."
    return [Table("Scores", head, rows, caption), *([_bases(bundle)] if "analytes" in part else [])]


def _bases(bundle: Bundle) -> Table:
    merits, analytes = merits_in(bundle), bundle.manifest["composition"]["analytes"]
    columns = {
        "Analyte": list(merits),
        "Its content comes from": list(map(_sources, analytes)),
        "Detected at": [merit.detected_at for merit in merits.values()],
        "Interferences": ["; ".join(merit.interferences) for merit in merits.values()],
        "Marked": list(map(remark_on, merits.values())),
    }
    columns = {name: cells for name, cells in columns.items() if any(cells)}
    return Table("What each rests on", list(columns), list(zip(*columns.values(), strict=True)))


def _sources(analyte: Mapping[str, Any]) -> str:
    """The parts of an analyte's answer, the largest first."""
    shares: dict[str, float] = defaultdict(float)
    for line in analyte["lines"]:
        shares[f"{line['name']} over {line['reference']}"] += line["share"]
    own = analyte.get("own_lines", ())
    lines = ", ".join(own[:LISTED_LINES])
    lines += f" and {len(own) - LISTED_LINES} more of its lines" if own[LISTED_LINES:] else ""
    shares["the whole spectrum" + (f", with {lines}" if own else "")] = 1 - sum(shares.values())
    ranked = sorted(shares.items(), key=lambda part: -part[1])
    return "; ".join(f"{name} ({share:.0%})" for name, share in ranked if share >= LEAST_SHARE)


def _density(bundle: Bundle) -> list[Block]:
    if not (part := bundle.manifest.get("density")):
        return []
    scores = part["validation"]
    held = f"the spectra of {scores['held_out_samples']:,} held-out samples"
    facts = [
        ("Novel above", f"a score of {part['threshold']:g}"),
        ("Set to flag", f"at most {percent(part['false_alarm'])} of known materials' spectra"),
        ("It flagged", f"{percent(scores['held_out_novel'])} of {held}"),
    ]
    return [Table("", (), facts)]
