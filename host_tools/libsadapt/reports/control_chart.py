"""Checks of standards: one as a table, and all of them as a control chart."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from libsadapt.reports.page import MISSING, Block, Page, Section, Table, Text, Tile, number
from libsadapt.reports.plots import GREY, Series, curves
from libsadapt.spectra.analytes import substance_of, unit_of

Entry = Mapping[str, Any]
FAILED = 3
# The palette's places, but for the one that marks a failure.
COLOURS = (0, 1, 2, 4, 5, 6, 7)


def verdict(check: Entry) -> str:
    """Pass or fail, and why."""
    return f"{'passed' if check['passed'] else 'FAILED'}: {check['reason']}"


def standard_table(standard: Entry) -> Table:
    """What one standard of a check read, against what it should read."""
    facts = [f"{standard['good_shots']} good shots of {standard['shots']}"]
    if standard["novel_shots"]:
        facts.append(f"{standard['novel_shots']} novel")
    if "label" in standard:
        own = standard.get("expected_label", standard["label"])
        blameless = standard["passed"] and own != standard["label"]
        facts.append(f"named {standard['label']}" + f", which it borders on as {own}" * blameless)
    rows = [
        (
            f"{substance_of(each['name'])} ({unit_of(each['name'])})",
            number(each["certified"]),
            number(each["found"] - _change(each)),
            number(each["found"]),
            ("+" if _change(each) > 0 else "") + number(_change(each)),
            number(each["tolerance"]),
            number(each["detectable"]) if "detectable" in each else MISSING,
            # A share of a content that the check cannot tell from nothing means nothing.
            f"{each['recovery']:.0f}%" if each["certified"] > each["tolerance"] else MISSING,
            "pass" if each["passed"] else "FAIL",
        )
        for each in standard["analytes"]
    ]
    head = ("Analyte", "Certified", "Expected", "Found", "Bias", "Tolerance", "Would see")
    head_of_rows = (*head, "Recovery", "Result") if rows else ()
    return Table(f"{standard['name']}: {', '.join(facts)}", head_of_rows, rows)


def _change(analyte: Entry) -> float:
    return float(analyte["found"] - analyte.get("expected", analyte["certified"]))


def control_chart(entries: Sequence[Entry]) -> list[Block]:
    """A chart for each analyte, and a list, from the log's checks and standardizations."""
    checks = [entry for entry in entries if entry["kind"] == "check"]
    if not checks:
        return []
    changes = [e for e in entries if e["kind"] == "standardization" and e.get("accepted", True)]
    ids = [check["id"] for check in checks]
    ticks = [float(np.searchsorted(ids, change["id"])) + 0.5 for change in changes]
    points: dict[str, dict[str, list[tuple[int, Entry]]]] = {}
    colours: dict[str, int] = {}
    for place, check in enumerate(checks, 1):
        for standard in check["standards"]:
            colours.setdefault(standard["name"], COLOURS[len(colours) % len(COLOURS)])
            for each in standard["analytes"]:
                of_analyte = points.setdefault(each["name"], {})
                of_analyte.setdefault(standard["name"], []).append((place, each))

    blocks: list[Block] = []
    if points:
        blocks.append(
            Text(
                "Each point is a standard's bias over its tolerance, so it passes within the band "
                "from -1 to 1. A run of points on one side shows a drift before any check fails. "
                "A tick on the axis is a standardization, or one taken back."
            )
        )
    ends = (0.5, len(checks) + 0.5)
    for analyte, by_standard in points.items():
        series = [Series("tolerance", ends, (np.nan,) * 2, (-1, -1), (1, 1), colour=GREY)]
        series += [_series(name, own, checks, colours[name]) for name, own in by_standard.items()]
        failed = [point for own in by_standard.values() for point in own if not point[1]["passed"]]
        if failed:
            series.append(_series("failed", failed, checks, FAILED))
        title, y_label = substance_of(analyte), "Bias over tolerance"
        blocks.append(curves(title, series, "Check", y_label, ticks=ticks, reference=0))
    rows = [
        (place, check["time"], ", ".join(s["name"] for s in check["standards"]), verdict(check))
        for place, check in enumerate(checks, 1)
    ]
    return [*blocks, Table("Checks", ("Check", "Time", "Standards", "Result"), rows[::-1])]


def _series(
    name: str, points: Sequence[tuple[int, Entry]], checks: Sequence[Entry], colour: int
) -> Series:
    return Series(
        name,
        [place for place, _ in points],
        [_change(each) / each["tolerance"] for _, each in points],
        colour=colour,
        notes=[
            f"{name}, {checks[place - 1]['time']}: {number(each['found'])} against "
            f"{number(each['found'] - _change(each), unit_of(each['name']))}"
            for place, each in points
        ],
        style="points" if colour == FAILED else "line",
    )


def checks_page(entries: Sequence[Entry], device: str) -> Page:
    """The newest check, and the control chart. `entries` must hold a check."""
    checks = [entry for entry in entries if entry["kind"] == "check"]
    last = checks[-1]
    newest: list[Block] = [Text(f"The check {verdict(last)}. {last['advice']}")]
    newest += map(standard_table, last["standards"])
    tiles = [
        Tile("Newest check", "passed" if last["passed"] else "failed", last["time"]),
        Tile("Checks passed", f"{sum(check['passed'] for check in checks)} of {len(checks)}"),
    ]
    sections = [Section("Newest check", newest), Section("Control chart", control_chart(entries))]
    return Page("Checks of standards", device, sections, tiles)
