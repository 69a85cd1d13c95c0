"""The options that choose how spectra are prepared, for the commands that train."""

import functools
import inspect
import re
from collections.abc import Callable
from typing import Annotated, Any

import typer

from libsadapt.errors import InputError
from libsadapt.spectra.preparation import CHEMCAM_DUST_SHOTS, CHEMCAM_SPANS, Preparation, Span


def _option(name: str, help: str, **settings: Any) -> Any:
    return typer.Option(name, help=help, rich_help_panel="Preparing spectra", **settings)


def _spans(texts: list[str] | None) -> tuple[Span, ...]:
    spans = []
    for text in texts or ():
        if not (ends := re.fullmatch(r"\s*(\d+\.?\d*)\s*[-:–]\s*(\d+\.?\d*)\s*", text)):
            raise InputError(f"{text!r} is not a span of wavelengths in nm, such as 245-850")
        spans.append((float(ends[1]), float(ends[2])))
    return tuple(spans)


def _preparation(
    keep: Annotated[
        list[str] | None,
        _option("--range", "Use only these nm. May be repeated.", metavar="LOW-HIGH"),
    ] = None,
    mask: Annotated[
        list[str] | None,
        _option("--mask", "Leave out these nm. May be repeated.", metavar="LOW-HIGH"),
    ] = None,
    chemcam: Annotated[
        bool, _option("--chemcam", "ChemCam's 5,606 channels, --by-detector and --drop-first 5.")
    ] = False,
    by_detector: Annotated[
        bool, _option("--by-detector", "Normalise each detector on its own.")
    ] = False,
    borders: Annotated[
        list[float] | None,
        _option("--detector-border", "A border that no gap shows. May be repeated.", metavar="NM"),
    ] = None,
    baseline: Annotated[
        int, _option("--baseline", "Remove a rolling minimum this wide.", metavar="CHANNELS", min=0)
    ] = 0,
    drop_first: Annotated[
        int | None, _option("--drop-first", "Shots at each spot that only clear dust.", min=0)
    ] = None,
    per_spot: Annotated[
        bool, _option("--per-spot", "The model answers once for each spot.")
    ] = False,
    saturation: Annotated[
        float | None, _option("--saturation", "Where the detector clips.", metavar="COUNTS")
    ] = None,
) -> Preparation:
    if drop_first is None:
        drop_first = CHEMCAM_DUST_SHOTS if chemcam else 0
    kept = _spans(keep) or ((0.0, float("inf")),)
    if chemcam:
        overlaps = ((max(a, c), min(b, d)) for a, b in kept for c, d in CHEMCAM_SPANS)
        kept = tuple((low, high) for low, high in overlaps if low < high)
        if not kept:
            raise InputError("--range leaves none of ChemCam's channels")
    return Preparation(
        keep=kept if keep or chemcam else (),
        mask=_spans(mask),
        detector_borders=tuple(borders or ()),
        by_detector=by_detector or chemcam,
        baseline=baseline,
        drop_first=drop_first,
        per_spot=per_spot,
        saturation=saturation,
    )


def with_preparation(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options, which it gets as one `preparation: Preparation`."""
    options = inspect.signature(_preparation).parameters

    @functools.wraps(command)
    def wrapped(**given: Any) -> None:
        chosen = {name: given.pop(name) for name in options}
        command(**given, preparation=_preparation(**chosen))

    signature = inspect.signature(command)
    parameters = [value for name, value in signature.parameters.items() if name != "preparation"]
    parameters += [option.replace(kind=option.KEYWORD_ONLY) for option in options.values()]
    wrapped.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    wrapped.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapped
