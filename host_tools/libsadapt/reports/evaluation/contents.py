"""An evaluation's contents, with the figures and the table of Kontolati et al. (2021)."""

from dataclasses import replace

from libsadapt.evaluation.result import BASELINE, MODEL, Calibration, Evaluation, Example
from libsadapt.reports.calibration_curves import calibration_blocks, limits_table
from libsadapt.reports.crowding import CROWDED_CAPTION, drawn_rows
from libsadapt.reports.evaluation.verdict import PLS, title_of
from libsadapt.reports.evaluation.worst_samples import worst_samples
from libsadapt.reports.page import MISSING, Block, Section, Table, Text, Tile, number, percent
from libsadapt.reports.plots import GREY, Plot, Series, boxes, scatter, spectrum
from libsadapt.spectra.analytes import unit_of

FIGURES = {"RMSE": "rmse", "R²": "r2", "Coverage": "coverage", "Width": "width"}


def tiles(evaluation: Evaluation) -> list[Tile]:
    """Means over the analytes."""
    if evaluation.models or not evaluation.estimates:
        return [
            Tile(
                f"RMSE / SD, {name}",
                number(evaluation.mean(name, "relative_rmse")),
                f"intervals cover {percent(evaluation.mean(name, 'coverage'))}",
            )
            for name in evaluation.estimates
        ]
    return [
        Tile(
            name,
            show(evaluation.mean(MODEL, figure)),
            f"{PLS} {show(evaluation.mean(BASELINE, figure))}",
        )
        for name, figure, show in (
            ("RMSE / SD", "relative_rmse", number),
            ("R²", "r2", number),
            (f"{_level(evaluation)} intervals cover", "coverage", percent),
            ("Width / SD", "relative_width", number),
        )
    ]


def tables(evaluation: Evaluation, most: int) -> list[Block]:
    """The scores, the limits, and at `most` so many of the worst samples."""
    if not evaluation.estimates:
        return []
    means = ", ".join(
        f"{title_of(evaluation, method, PLS)} {number(evaluation.mean(method, 'relative_rmse'))}"
        for method in evaluation.estimates
    )
    calibration = evaluation.calibration
    return [
        score_table(evaluation),
        Text(f"Mean RMSE over standard deviation: {means}"),
        *([_without_errors(limits_table(calibration.merits))] if calibration else []),
        worst_samples(evaluation, _judged(evaluation)[-1], most),
    ]


def sections(evaluation: Evaluation) -> list[Section]:
    """All that the page has on contents."""
    if not evaluation.estimates:
        return []
    worst = [worst_samples(evaluation, method) for method in _judged(evaluation)]
    scores = Section("Contents", [score_table(evaluation), *_changes(evaluation), *worst])
    plots = [_against_true(evaluation, column) for column in range(len(evaluation.oxides))]
    against_true = Section("Predicted against true", plots)
    if (calibration := evaluation.calibration) is None:
        return [scores, against_true]
    limits, *curves = calibration_blocks(
        calibration.merits, calibration.curves, calibration.samples
    )
    assert isinstance(limits, Table)
    limited = Section("Calibration", [_without_errors(limits), *curves])
    return [scores, limited, against_true, *_examples(calibration, _level(evaluation))]


def _judged(evaluation: Evaluation) -> list[str]:
    return list(evaluation.estimates) if evaluation.models else [MODEL]


def _level(evaluation: Evaluation) -> str:
    return f"{100 * (evaluation.level or 0):g}%"


def _examples(calibration: Calibration, level: str) -> list[Section]:
    held_out, generated = calibration.held_out, calibration.generated
    drawn = spectrum(
        "Drawn from the flow, through the inverse NMF",
        [
            Series(generated.name, generated.wavelength, generated.light),
            Series(held_out.name, held_out.wavelength, held_out.light, colour=GREY, hidden=True),
        ],
        "Share of the light",
        caption="Choose the held-out sample in the legend to compare.",
    )
    explanation = Text(
        f"A held-out spectrum of {held_out.name}, chosen at random. Each box holds the middle half "
        "of the replicas, its whiskers the middle 90%, and the dashed line is the true content."
    )
    return [
        Section("Bootstrap", [explanation, *_bootstrap(held_out)]),
        Section("A generated spectrum", [drawn, _contents(generated, level)]),
    ]


def _without_errors(limits: Table) -> Table:
    """Training's own errors are of other splits, and would stand beside the scores as rivals."""
    kept = [column for column, name in enumerate(limits.head) if name not in ("RMSE", "R²")]
    head, *rows = ([row[column] for column in kept] for row in (limits.head, *limits.rows))
    caption = "Of the model that is fitted to all of the training spectra."
    return replace(limits, head=list(map(str, head)), rows=rows, caption=caption)


def score_table(evaluation: Evaluation) -> Table:
    """Each analyte's figures, with the methods side by side."""
    rows = [
        [oxide + _mark(evaluation, oxide)]
        + [
            (percent if figure == "coverage" else number)(getattr(scores[oxide], figure))
            for figure in FIGURES.values()
            for scores in evaluation.scores.values()
        ]
        for oxide in evaluation.oxides
    ]
    caption = (
        "Coverage is the share of true contents inside their intervals. RMSE and the intervals' "
        "width are in the analyte's unit."
    )
    if any(s.coverage is None for m in _judged(evaluation) for s in evaluation.scores[m].values()):
        caption += " Where there is no coverage, the standards allow no interval."
    if evaluation.models:
        head = [f"{figure}, {name}" for figure in FIGURES for name in evaluation.scores]
        return Table("Measuring the contents", ["Analyte", *head], rows, caption)
    head = [name for figure in FIGURES for name in (figure, PLS)]
    caption += f" {PLS} has its components tuned by sample."
    return Table(f"Measuring the contents, beside {PLS}", ["Analyte", *head], rows, caption)


def _changes(evaluation: Evaluation) -> list[Table]:
    found = [one for one in evaluation.differences if one.analyte is not None]
    rows = [
        (
            one.analyte,
            *([one.method] if evaluation.models else []),
            f"{'+' * (one.change > 0)}{number(one.change, unit_of(str(one.analyte)))}",
            MISSING if one.low is None else f"{number(one.low)} to {number(one.high)}",
            "could be chance" if one.verdict == "unclear" else one.verdict,
        )
        for one in found
    ]
    if not rows:
        return []
    head = ("Analyte", *(["Model"] if evaluation.models else []), "Change", "Interval", "Verdict")
    title = f"The error, against that of {title_of(evaluation, found[0].against, PLS)}"
    caption = (
        "The change is of the root mean squared error, so below zero is better. The intervals "
        "count samples, and hold for all the analytes together 95 times in 100."
    )
    return [Table(title, head, rows, caption)]


def _mark(evaluation: Evaluation, oxide: str) -> str:
    merit = evaluation.calibration.merits.get(oxide) if evaluation.calibration else None
    if merit and merit.unreliable:
        return " (unreliable)"
    return " (inferred)" if merit and merit.inferred else ""


def _against_true(evaluation: Evaluation, column: int) -> Plot:
    oxide, truth = evaluation.oxides[column], evaluation.truth[:, column]
    judged, series, crowded = _judged(evaluation), [], False
    for method, found in evaluation.estimates.items():
        rows, thinned = drawn_rows(truth, found.content[0, :, column])
        content, low, high = (x[0, rows, column] for x in (found.content, found.low, found.high))
        one = Series(title_of(evaluation, method, PLS), truth[rows], content)
        one = replace(one, notes=evaluation.sample[rows].tolist())
        if method not in judged:
            one = replace(one, colour=GREY, hidden=True)
        elif len(judged) == 1:
            one = replace(one, low=low, high=high)
        series.append(one)
        crowded |= thinned
    caption = "R² " + ", then ".join(number(evaluation.scores[m][oxide].r2) for m in judged)
    caption += f". {CROWDED_CAPTION}" if crowded else ""
    labels = (f"{side}, {unit_of(oxide)}" for side in ("True", "Predicted"))
    title = oxide + _mark(evaluation, oxide)
    return scatter(title, series, *labels, diagonal=True, caption=caption, size="small")


def _bootstrap(example: Example) -> list[Plot]:
    return [
        boxes(
            oxide,
            {oxide: replicas},
            unit_of(oxide),
            reference=true if true == true else None,
            size="small",
        )
        for oxide, replicas, true in zip(
            example.oxides, example.replicas.T, example.truth.tolist(), strict=True
        )
    ]


def _contents(example: Example, level: str) -> Table:
    names = ("Content", f"Low ({level})", f"High ({level})")
    rows = [
        [name, *map(number, row)] for name, row in zip(names, example.answer.tolist(), strict=True)
    ]
    return Table("Its predicted contents", ["", *example.oxides], rows)
