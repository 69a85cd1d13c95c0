"""`libsadapt simulate`."""

import re
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from libsadapt.arrays import Doubles
from libsadapt.cli.app import app
from libsadapt.errors import InputError

SITE, SURVEY, DRIFT = "The site", "The survey", "Drift and faults"


class Fault(StrEnum):
    DETECTORS = "detectors"
    FRINGES = "fringes"
    STUCK = "stuck"
    DEAD = "dead"
    CLIPPED = "clipped"
    MISFIRES = "misfires"


LAYOUTS = (
    "A laboratory's text files and workbooks, with a quarter as many field samples as standards; "
    "EMSLIBS's training and test files; or ChemCam's calibration folders."
)
COURSES = (
    "The drift's course: full by halfway, full after a fifth, or up and down again. With none of "
    "the sizes below, all but --dark and --fractionation drift."
)
FAULTS = (
    "What breaks after a fifth of the survey: detectors move apart, the response ripples, pixels "
    "stick or die, strong lines clip, or pulses give next to no light. May be repeated."
)


def _in(panel: str, text: str) -> Any:
    return typer.Option(help=text, rich_help_panel=panel)


@app.command()
def simulate(
    out: Annotated[Path, typer.Option(help="The .npz to write; a new folder for other layouts.")],
    layout: Annotated[
        Literal["npz", "folders", "emslibs", "chemcam"],
        typer.Option(help=LAYOUTS),
    ] = "npz",
    axis: Annotated[
        str | None,
        _in(SITE, "LOW:HIGH:CHANNELS (240:850:8192), emslibs, chemcam, or a file of spectra."),
    ] = None,
    classes: Annotated[int, _in(SITE, "Kinds of rock.")] = 12,
    site: Annotated[int, _in(SITE, "The seed of the rocks' recipes and the instrument.")] = 0,
    make: Annotated[
        int | None, _in(SITE, "Shoot them on another make of instrument, drawn with this seed.")
    ] = None,
    spectra: Annotated[
        int, typer.Option("--spectra", "-n", help="How many in all.", rich_help_panel=SURVEY)
    ] = 3000,
    shots: Annotated[int, _in(SURVEY, "Spectra of each physical sample.")] = 10,
    seed: Annotated[int, _in(SURVEY, "Another seed gives other samples of the same site.")] = 0,
    bursts: Annotated[bool, _in(SURVEY, "Keep each sample's shots together.")] = False,
    spots: Annotated[bool, _in(SURVEY, "Make each sample's shots one spot.")] = False,
    visit: Annotated[int | None, _in(SURVEY, "Meet only this many of the classes.")] = None,
    strangers: Annotated[float, _in(SURVEY, "The share of samples from no class.")] = 0.0,
    drift: Annotated[
        Literal["ramp", "abrupt", "reversing"] | None,
        _in(DRIFT, COURSES),
    ] = None,
    shift: Annotated[float | None, _in(DRIFT, "nm added to every line.")] = None,
    stretch: Annotated[float | None, _in(DRIFT, "nm added at the red end, less at blue.")] = None,
    fouling: Annotated[float | None, _in(DRIFT, "The window's optical depth in the blue.")] = None,
    cooling: Annotated[float | None, _in(DRIFT, "The plasma's loss of temperature.")] = None,
    blur: Annotated[float | None, _in(DRIFT, "Added line width, in channels.")] = None,
    noise: Annotated[float | None, _in(DRIFT, "A factor on the detector's noise.")] = None,
    dark: Annotated[float | None, _in(DRIFT, "Counts added to every channel.")] = None,
    fractionation: Annotated[
        float | None, _in(DRIFT, "How far each class's elements stray, each class its own way.")
    ] = None,
    fault: Annotated[list[Fault] | None, _in(DRIFT, FAULTS)] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an .npz even if it is not simulated.")
    ] = False,
) -> None:
    """Make simulated spectra of rocks, with labels, samples and oxide contents."""
    from libsadapt import simulation

    sizes = {"shift": shift, "stretch": stretch, "fouling": fouling, "dark": dark}
    sizes |= {"cooling": cooling, "blur": blur, "noise": noise, "fractionation": fractionation}
    given: dict[str, Any] = {name: size for name, size in sizes.items() if size is not None}
    usual = simulation.FIELD_DRIFT if drift and not given else simulation.Drift()
    change = replace(usual, **given, course=drift or "ramp")
    faults = simulation.Faults.named(*fault or ())
    place = simulation.Site(_axis(axis or layout), classes, site)
    place = place if make is None else place.on_another_make(make)
    survey = simulation.Survey(spectra, shots, seed, bursts, visit, strangers, spots)
    made = simulation.simulate(place, survey, change, faults)
    if layout == "npz":
        from libsadapt.reading.writing import may_hold_measurements, write_npz

        if out.suffix.lower() != ".npz":
            raise InputError(f"{out}: the output's name must end in .npz")
        if not overwrite and may_hold_measurements(out):
            raise InputError(f"{out}: may hold measured spectra; pass --overwrite to replace it")
        write_npz(made, out)
    else:
        from libsadapt.simulation import layouts

        training = simulation.simulate(place, simulation.Survey(spectra, shots, seed))
        later = replace(survey, seed=seed + 1)
        if layout == "chemcam":
            layouts.write_chemcam_calibration(made, out)
        elif layout == "emslibs":
            layouts.write_emslibs(training, simulation.simulate(place, later, change, faults), out)
        else:
            later = replace(later, spectra=max(spectra // shots // 4, 1) * shots)
            layouts.write_folders(training, simulation.simulate(place, later, change, faults), out)
    print(f"{out}: {len(made):,} simulated spectra of {len(made.wavelength):,} channels")


def _axis(text: str) -> Doubles:
    from libsadapt.simulation import chemcam_axis, emslibs_axis, even_axis

    named = {
        "npz": even_axis,
        "folders": even_axis,
        "emslibs": emslibs_axis,
        "chemcam": chemcam_axis,
    }
    if text in named:
        return named[text]()
    if span := re.fullmatch(r"(\d+\.?\d*)[:-](\d+\.?\d*):(\d+)", text):
        return even_axis(float(span[1]), float(span[2]), int(span[3]))
    if not Path(text).exists():
        raise InputError(f"--axis {text}: is not LOW:HIGH:CHANNELS, emslibs, chemcam or a file")
    from libsadapt.reading import read_each

    return read_each(text)[0].wavelength
