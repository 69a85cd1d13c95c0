"""Plots for a page, as figures that plotly.js draws."""

import base64
import html
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from libsadapt.arrays import Array, Indices
from libsadapt.lines import Identification
from libsadapt.spectra.axis import gaps

Size = Literal["wide", "half", "paired", "small"]
# A "rule" is a line whose ends are no data, such as a fit or a limit.
Style = Literal["line", "steps", "points", "rule"]
Json = dict[str, Any]
GREY = -1
MOST_DOTS = 40
MOST_IN_LEGEND = 24
NAMES_CAPTION = "Names give NIST's wavelengths in air, in nm. A name is a suggestion, not an assay."
# `assets/plot.js` looks a colour up: a number in the palette, and a name in the style sheet.
GUIDE = {"color": "soft", "width": 1, "dash": "dash"}


@dataclass(frozen=True)
class Label:
    """Text at a place on a plot, such as a line's name at its peak."""

    text: str
    x: float
    y: float


@dataclass(frozen=True, eq=False)
class Series:
    """Points that share a name and a colour. NaN leaves a point out.

    Args:
        low: with `high`, an interval: bars on points, and a band around a line.
        colour: a place in the palette, or `GREY`. By default, the series' own place.
        notes: what to show when the pointer is on each point.
        labels: on a spectrum, shown while the series is and as room allows, the first first.
        hidden: shown only once it is chosen in the legend.
        style: by default, a line in `curves` and points in `scatter`.
    """

    name: str
    x: ArrayLike
    y: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    colour: int | None = None
    notes: Sequence[str] = ()
    labels: Sequence[Label] = ()
    hidden: bool = False
    style: Style | None = None


@dataclass(frozen=True, eq=False)
class Plot:
    """A block of a page. Make one with `curves`, `scatter`, `boxes` or `spectrum`."""

    title: str
    caption: str
    size: Size
    kind: str
    figure: Json


def line_labels(found: Identification) -> list[Label]:
    """Each named line's name, at the top of its peak."""
    return [Label(str(line), line.position, line.intensity) for line in found.lines]


def curves(
    title: str,
    series: Sequence[Series],
    x_label: str,
    y_label: str,
    *,
    ticks: Sequence[float] = (),
    x_limits: tuple[float, float] | None = None,
    y_limits: tuple[float, float] | None = None,
    y_range: tuple[float, float] | None = None,
    reference: float | None = None,
    caption: str = "",
    size: Size = "half",
) -> Plot:
    """Lines through points in rising order of x.

    Args:
        ticks: events to mark along the x axis.
        x_limits: the x axis's ends, so that plots can share them.
        y_limits: what the y axis never goes far beyond, such as 0 and 100 for a percentage.
        y_range: or else its very ends.
        reference: a level to mark with a dashed line.
    """
    figure = _figure(series, "line", x_label, y_label, reference)
    layout = figure["layout"]
    if x_limits is not None:
        layout["xaxis"]["range"] = list(map(float, x_limits))
    if y_range is not None:
        layout["yaxis"]["range"] = list(map(float, y_range))
    if y_limits is not None and len(values := _finite(one.y for one in series)):
        # Even a level line gets a range, within the limits.
        room = max(0.08 * np.ptp(values), 0.02 * (y_limits[1] - y_limits[0]))
        low, high = np.clip([values.min() - room, values.max() + room], *y_limits)
        edge = 0.03 * (high - low)
        layout["yaxis"]["range"] = [float(low - edge), float(high + edge)]
    if len(ticks):
        marker = {"symbol": "line-ns", "size": 16, "line": {"color": 0, "width": 1.5}}
        events = {"x": _packed(ticks), "y": _packed(np.zeros(len(ticks))), "yaxis": "y2"}
        figure["data"].append(events | {"mode": "markers", "marker": marker} | _SILENT)
        layout["yaxis2"] = {"overlaying": "y", "range": [0, 1], "visible": False, **_FIXED}
    return Plot(title, caption, size, "curves", figure)


def scatter(
    title: str,
    series: Sequence[Series],
    x_label: str,
    y_label: str,
    *,
    diagonal: bool = False,
    legend: bool = True,
    frame: ArrayLike | None = None,
    caption: str = "",
    size: Size = "half",
) -> Plot:
    """Points. With `diagonal` both axes have one range, and y = x is marked.

    An axis with no label has no numbers either. `frame` is two corners, [[x, y], [x, y]],
    that the plot is to take in as well, so that two plots can share their ranges.
    """
    figure = _figure(series, "points", x_label, y_label)
    layout = figure["layout"]
    layout["showlegend"] &= legend
    corners = {"mode": "markers", "marker": {"opacity": 0}} | _SILENT
    if frame is not None:
        x, y = np.transpose(frame)
        figure["data"].append(corners | {"x": _packed(x), "y": _packed(y)})
    if diagonal and len(values := _finite(side for one in series for side in (one.x, one.y))):
        ends = _packed([values.min(), values.max()])
        guide = {"x": ends, "y": ends, "mode": "lines", "line": GUIDE}
        figure["data"].insert(0, guide | _SILENT)
        layout["yaxis"]["matches"] = "x"
    return Plot(title, caption, size, "scatter", figure)


def boxes(
    title: str,
    groups: Mapping[str, ArrayLike],
    y_label: str,
    *,
    reference: float | None = None,
    caption: str = "",
    size: Size = "half",
) -> Plot:
    """For each group: the median, the quartiles, and whiskers to the 5th and 95th percentiles."""
    figure = _figure((), "points", "", y_label, reference)
    parts = ("lowerfence", "q1", "median", "q3", "upperfence")
    for place, group in enumerate(groups.values()):
        values = np.asarray(group, np.float64)
        if len(finite := values[np.isfinite(values)]):
            levels = np.percentile(finite, (5, 25, 50, 75, 95))[:, None].tolist()
            box: Json = {"type": "box", "x": [place], "line": {"color": place, "width": 1.5}}
            box |= {"width": 0.4, "hoverinfo": "y"}
            figure["data"].append(box | dict(zip(parts, levels, strict=True)))
    names: Json = {"tickvals": list(range(len(groups))), "ticktext": list(map(_text, groups))}
    names["ticklabeloverflow"] = "allow"
    figure["layout"]["xaxis"] = names | {"range": [-0.6, len(groups) - 0.4], **_FIXED}
    return Plot(title, caption, size, "boxes", figure)


def spectrum(
    title: str,
    series: Sequence[Series],
    y_label: str = "Intensity",
    *,
    others: Mapping[str, Sequence[Series]] | None = None,
    caption: str = "",
    size: Size = "wide",
) -> Plot:
    """Spectra as recorded, with x in nm. No line is drawn from one detector to the next.

    `others` are groups of further spectra, which are chosen from a list. Those of `series`
    that the legend has no room for are in that list too.
    """
    axes: dict[bytes, tuple[int, Indices, Json]] = {}

    def described(one: Series, place: int, group: str | None) -> Json:
        wavelength = np.asarray(one.x, np.float64)
        if (key := wavelength.tobytes()) not in axes:
            breaks = _breaks(wavelength)
            axes[key] = len(axes), breaks, _packed(np.insert(wavelength, breaks, np.nan), "f4")
        axis, breaks, _ = axes[key]
        return {
            "name": str(one.name),
            "markup": _text(one.name),
            "group": group,
            "color": place if one.colour is None else int(one.colour),
            "hidden": one.hidden,
            "axis": axis,
            "y": _packed(np.insert(np.asarray(one.y, np.float64), breaks, np.nan), "f4"),
            "labels": _labels([one]),
        }

    spectra = [
        described(one, place, None if place < MOST_IN_LEGEND else "More")
        for place, one in enumerate(series)
    ]
    spectra += [described(one, 0, name) for name, group in (others or {}).items() for one in group]
    figure = _figure((), "line", "Wavelength (nm)", y_label)
    figure["layout"] |= {"showlegend": len(spectra) > 1, "hovermode": "x"}
    figure["layout"]["yaxis"] |= _FIXED
    figure |= {"spectra": spectra, "axes": [packed for *_, packed in axes.values()]}
    return Plot(title, caption, size, "spectrum", figure)


_SILENT: Json = {"hoverinfo": "skip", "showlegend": False}
_FIXED: Json = {"fixedrange": True}


def _figure(
    series: Sequence[Series],
    style: Style,
    x_label: str,
    y_label: str,
    reference: float | None = None,
) -> Json:
    readout = "<br>".join(
        f"{_text(label)}: %{{{axis}:,.{digits}~r}}"
        for label, axis, digits in ((x_label, "x", 7), (y_label, "y", 4))
        if label
    )
    data = [
        trace
        for place, one in enumerate(series)
        for trace in _traces(one, place, one.style or style, readout)
    ]
    layout: Json = {"showlegend": len(series) > 1, "annotations": _labels(series)}
    for axis, label in (("xaxis", x_label), ("yaxis", y_label)):
        layout[axis] = {"title": {"text": _text(label)}} if label else {"visible": False}
    if reference is not None:
        level = {"y0": float(reference), "y1": float(reference), "x0": 0, "x1": 1}
        layout["shapes"] = [{"type": "line", "xref": "paper", "line": GUIDE} | level]
    return {"data": data, "layout": layout}


def _traces(one: Series, place: int, style: Style, readout: str) -> list[Json]:
    """A series, after the band around it if it has one."""
    colour = place if one.colour is None else int(one.colour)
    x, y = np.asarray(one.x, np.float64), np.asarray(one.y, np.float64)
    shared = {"legendgroup": str(place), "visible": "legendonly" if one.hidden else True}
    line = {"color": colour, "width": 1.8, "shape": "hv" if style == "steps" else "linear"}
    dotted = style == "line" and len(x) <= MOST_DOTS
    trace = shared | {
        "name": _text(one.name),
        "x": _packed(x),
        "y": _packed(y),
        "mode": "markers" if style == "points" else "lines+markers" if dotted else "lines",
        "line": line,
        "marker": {"color": colour, "size": 5.5, "opacity": 0.35 if colour == GREY else 0.75},
        "text": list(map(_text, one.notes)) or _text(one.name),
        "hovertemplate": f"%{{text}}<br>{readout}<extra></extra>",
    }
    if style == "rule":
        del trace["hovertemplate"]
        return [trace | {"hoverinfo": "skip", "line": line | {"width": 1.3}}]
    if one.low is None or one.high is None:
        return [trace]
    low, high = np.asarray(one.low, np.float64), np.asarray(one.high, np.float64)
    with np.errstate(invalid="ignore"):
        bars = {"array": _packed(high - y), "arrayminus": _packed(y - low), "symmetric": False}
    if style == "points":
        return [trace | {"error_y": bars | {"color": colour, "thickness": 0.5, "width": 0}}]
    known = np.isfinite([x, low, high]).all(axis=0)
    outline = {
        "x": _packed(np.r_[x[known], x[known][::-1]]),
        "y": _packed(np.r_[low[known], high[known][::-1]]),
    }
    band = {"mode": "none", "fill": "toself", "fillcolor": colour, "opacity": 0.18}
    return [shared | outline | band | _SILENT, trace]


def _finite(arrays: Iterable[ArrayLike]) -> Array:
    values = np.concatenate([[], *map(np.ravel, arrays)])
    finite: Array = values[np.isfinite(values)]
    return finite


def _labels(series: Sequence[Series]) -> list[Json]:
    return [
        {"text": _text(label.text), "x": float(label.x), "y": float(label.y)}
        for one in series
        for label in one.labels
        if np.isfinite([label.x, label.y]).all()
    ]


def _breaks(wavelength: Array) -> Indices:
    """The channels at which another detector begins."""
    steps = np.diff(wavelength)
    backwards = steps * np.sign(np.median(steps) if len(steps) else 1) < 0
    return np.flatnonzero(backwards | gaps(np.cumsum(np.abs(np.diff(wavelength, prepend=0))))) + 1


def _text(value: object) -> str:
    """Text in which plotly.js finds no tag, entity or template."""
    return html.escape(str(value), quote=False).replace("%", "&#37;")


def _packed(values: ArrayLike, dtype: str = "f8") -> Json:
    """Numbers as one of plotly.js's typed arrays."""
    numbers = np.asarray(values, f"<{dtype}")
    numbers = np.where(np.isfinite(numbers), numbers, np.nan).astype(f"<{dtype}")
    return {"dtype": dtype, "bdata": base64.b64encode(numbers.tobytes()).decode()}
