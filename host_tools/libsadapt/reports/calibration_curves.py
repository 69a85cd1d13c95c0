"""Each analyte's limits, lines and calibration curve."""

from collections.abc import Mapping, Sequence
from dataclasses import fields

import numpy as np

from libsadapt.bundle import Bundle
from libsadapt.reports.page import MISSING, Block, Table, Text, number, percent
from libsadapt.reports.plots import GREY, Plot, Series, scatter
from libsadapt.spectra.analytes import unit_of
from libsadapt.training.composition.curves import LEAST_SHARE, Curve
from libsadapt.training.composition.limits import Merit


def merits_in(bundle: Bundle) -> dict[str, Merit]:
    """Each analyte's figures, as the manifest's `analytes` keep them."""
    part = bundle.manifest["composition"]
    kept = {field.name for field in fields(Merit)}
    return {
        name: Merit(**part["validation"][name], **{k: v for k, v in each.items() if k in kept})
        for name, each in zip(bundle.oxides, part["analytes"], strict=True)
    }


def remark_on(merit: Merit) -> str:
    """Why all of an analyte's contents are marked, or ""."""
    if merit.unreliable:
        return f"unreliable: {merit.unreliable}"
    return f"inferred from the matrix: {merit.inferred}" if merit.inferred else ""


def limits_table(merits: Mapping[str, Merit]) -> Table:
    """What left-out standards show of each analyte."""
    head = ("Analyte", "Unit", "Standards", "RMSE", "R²", "Detection", "Quantification", "Range")
    rows = [
        [
            *(name, unit_of(name), merit.samples),
            number(None if merit.r2 is None else merit.rmse),
            *map(number, (merit.r2, merit.detection_limit, merit.quantification_limit)),
            f"{number(merit.lowest)} to {number(merit.highest)}",
            remark_on(merit),
        ]
        for name, merit in merits.items()
    ]
    caption = (
        "RMSE and R² are of left-out standards. The limits lie 3.3 and 10 deviations above a "
        "blank's signal at the analyte's most sensitive line, where the standards can show them."
    )
    return Table("Limits", (*head, ""), rows, caption)


def calibration_blocks(
    merits: Mapping[str, Merit], curves: Mapping[str, Sequence[Curve]], samples: Mapping[int, str]
) -> list[Block]:
    """The limits, the curve of each analyte's best single line, and the lines in use.

    `samples` names the standards, by the numbers that the curves have for them.
    """
    blocks: list[Block] = [limits_table(merits)]
    if lost := [(name, each) for name, merit in merits.items() for each in merit.interferences]:
        blocks.append(Table("Interferences", ("Analyte", "Line"), lost, wide=False))
    if not any(curves.values()):
        return blocks
    rows: list[Sequence[object]] = []
    for name, each in curves.items():
        rows += [
            (name, c.line.name, f"{c.line.position:.2f}", c.reference.name, percent(c.share))
            for c in each
            if c.share >= LEAST_SHARE
        ]
        if (rest := 1 - sum(curve.share for curve in each)) >= LEAST_SHARE:
            whole = "its own lines and the whole spectrum" if each else "the whole spectrum"
            rows.append((name, whole, MISSING, MISSING, percent(rest)))
    return [
        *blocks,
        Text(
            "Each point is a standard's mean, for the analyte's best single line, and has its name "
            "under the pointer. LOD and LOQ are the limits of detection and quantification."
        ),
        *(_plot(name, each[0], merits[name], samples) for name, each in curves.items() if each),
        Table(
            "Lines", ("Analyte", "Line", "Found at, nm", "Divided by", "Share of the answer"), rows
        ),
    ]


def _plot(analyte: str, curve: Curve, merit: Merit, samples: Mapping[int, str]) -> Plot:
    signal = np.array([curve.signal.min(), curve.signal.max()])
    fitted = curve.slope[-1] * signal + curve.intercept[-1]
    series = [
        Series("Standards", curve.content, curve.signal, notes=[samples[n] for n in curve.sample]),
        Series("Fit", fitted, signal, style="rule", colour=0),
    ]
    for name, limit, colour in (
        ("LOD", merit.detection_limit, 3),
        ("LOQ", merit.quantification_limit, GREY),
    ):
        if limit is not None and limit <= merit.highest:
            series.append(Series(name, [limit, limit], signal, style="rule", colour=colour))
    caption = f"{curve.line.name} over {curve.reference.name}"
    caption += ". The detector clips on it" if curve.line.clipped else ""
    content = f"Content, {unit_of(analyte)}"
    return scatter(analyte, series, content, "Net area", caption=caption, size="paired")
