"""What to simulate: a site, a survey of it, and what goes wrong along the way."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import numpy as np

from libsadapt.arrays import Doubles
from libsadapt.errors import InputError
from libsadapt.simulation.axes import even_axis
from libsadapt.spectra.spectra import MOST_SPECTRA

Course = Literal["ramp", "abrupt", "reversing"]
# Each course's strength against the share of the survey that has passed.
COURSES = {
    "ramp": ((0.0, 0.5), (0.0, 1.0)),
    "abrupt": ((0.2 - 1e-12, 0.2), (0.0, 1.0)),
    "reversing": ((0.0, 0.3, 0.5, 0.7), (0.0, 1.0, 1.0, 0.0)),
}


def _require(settings: object, **limits: tuple[float, float]) -> None:
    for name, (low, high) in limits.items():
        value = getattr(settings, name)
        if value is not None and not low <= value <= high:
            allowed = (
                f"{low:g} or more" if high == math.inf else f"from {low:,.10g} to {high:,.10g}"
            )
            raise InputError(f"{name} is {value:,.10g}, but must be {allowed}")


@dataclass(frozen=True)
class Make:
    """How one make of instrument is built. `Site.on_another_make` draws one.

    Args:
        resolution: a narrow line's full width at half its height, in channels.
        axis_error: nm by which lines lie beside their wavelengths at most, bowed along the axis.
        continuum: a factor on the plasma's continuum, which an earlier gate raises.
        stray_light: the share of the light that is scattered evenly over the detector.
        exposure: a factor on all the light.
        seed: draws the response and the weak spots, in place of the site's seed.
    """

    resolution: float = 3.0
    axis_error: float = 0.0
    continuum: float = 1.0
    stray_light: float = 0.0
    exposure: float = 1.0
    seed: int | None = None

    def __post_init__(self) -> None:
        _require(self, resolution=(1, 100), axis_error=(-5, 5), continuum=(0, 100))
        _require(self, stray_light=(0, 1), exposure=(1e-3, 1e3), seed=(0, math.inf))


@dataclass(frozen=True, eq=False)
class Site:
    """The rocks of one place and the instrument that measures them.

    Args:
        wavelength: the instrument's axis in nm, in any order, with gaps and overlaps if need be.
        classes: how many kinds of rock there are.
        seed: draws the rocks' recipes, the instrument's response and where it will break.
        make: how the instrument is built.
    """

    wavelength: Doubles = field(default_factory=even_axis)
    classes: int = 12
    seed: int = 0
    make: Make = Make()

    def __post_init__(self) -> None:
        _require(self, classes=(1, 1000), seed=(0, math.inf))
        axis = np.asarray(self.wavelength, np.float64)
        if axis.ndim != 1 or not ((axis >= 100) & (axis <= 3000)).all():
            raise InputError("the axis must be one row of wavelengths between 100 and 3,000 nm")
        if len(np.unique(axis)) < 16:
            raise InputError("the axis must have 16 different wavelengths or more")
        object.__setattr__(self, "wavelength", axis)

    def on_another_make(self, seed: int = 0) -> "Site":
        """The same rocks, under an instrument that shares only this one's range.

        It has 20% fewer to 30% more channels, unevenly spaced. Its lines are 20 to 50% wider or
        narrower, and up to two channels off. It has two to four times the continuum, stray light,
        and an exposure and a response of its own.
        """
        if seed < 0:
            raise InputError(f"make is {seed}, but must be 0 or more")
        rng = np.random.default_rng([self.seed, 6, seed])
        low, high = float(self.wavelength.min()), float(self.wavelength.max())
        density = rng.uniform(0.8, 1.3)
        place = np.linspace(0, 1, round(density * len(self.wavelength)))
        axis = low + (high - low) * (place + rng.uniform(-0.1, 0.1) * place * (1 - place))
        wider = rng.uniform(1.2, 1.5) ** rng.choice((-1, 1))
        make = Make(
            resolution=max(self.make.resolution * density * wider, 1),
            axis_error=min(rng.uniform(1, 2) * (high - low) / len(axis), 5) * rng.choice((-1, 1)),
            continuum=rng.uniform(2, 4),
            stray_light=rng.uniform(0.05, 0.15),
            exposure=2 ** rng.uniform(-1, 1),
            seed=int(rng.integers(2**31)),
        )
        return replace(self, wavelength=axis, make=make)


@dataclass(frozen=True)
class Survey:
    """One visit to a site. Surveys with different seeds share no sample.

    Args:
        spectra: how many shots in all.
        shots: how many of them hit each physical sample.
        seed: draws the samples, their order and every shot.
        bursts: a sample's shots arrive together, as in the field. Otherwise all are shuffled.
        classes: visit only this many of the site's classes.
        strangers: the share of samples that belong to no class. Their label is `stranger`.
        spots: a sample's shots arrive together and are numbered as one spot's, as a handheld's are.
    """

    spectra: int = 3000
    shots: int = 10
    seed: int = 0
    bursts: bool = False
    classes: int | None = None
    strangers: float = 0.0
    spots: bool = False

    def __post_init__(self) -> None:
        _require(self, spectra=(1, MOST_SPECTRA), shots=(1, MOST_SPECTRA), classes=(1, math.inf))
        _require(self, seed=(0, math.inf), strangers=(0, 1))


@dataclass(frozen=True)
class Drift:
    """Gradual change of the instrument and the plasma. Each size is that at full strength.

    Args:
        shift: nm added to every line.
        stretch: nm added at the red end of the axis, and taken off at the blue end.
        fouling: the optical depth of a dirty window at the blue end. It is clear at the red end.
        cooling: the share by which the plasma's temperature falls. Its electron density follows.
        blur: added instrumental width, as a Gaussian's standard deviation in channels.
        noise: a factor on the detector's noise.
        course: `ramp` reaches full strength halfway, `abrupt` jumps there after a fifth, and
            `reversing` rises until 30%, holds until 50% and is gone at 70%.
        dark: counts added to every channel.
        fractionation: how far the plasma's make-up strays from the rock's, as in a deepening
            crater: the standard deviation of the log of each element's share. Each class strays
            its own way, so no drift correction undoes it.
    """

    shift: float = 0.0
    stretch: float = 0.0
    fouling: float = 0.0
    cooling: float = 0.0
    blur: float = 0.0
    noise: float = 1.0
    course: Course = "ramp"
    dark: float = 0.0
    fractionation: float = 0.0

    def __post_init__(self) -> None:
        _require(self, shift=(-5, 5), stretch=(-5, 5), fouling=(-5, 20), cooling=(-0.5, 0.5))
        _require(self, blur=(0, 50), noise=(0, 1000), dark=(-1e6, 1e6), fractionation=(0, 5))
        if self.course not in get_args(Course):
            raise InputError(f"course is {self.course!r}, but must be one of {', '.join(COURSES)}")

    def strength(self, passed: float) -> float:
        """From 0 to 1, when the share `passed` of the survey is over."""
        return float(np.interp(passed, *COURSES[self.course]))


@dataclass(frozen=True)
class Faults:
    """What breaks. Switching one on leaves all else in the survey as it was.

    Args:
        detector_shift: nm by which the detectors move apart: the first up, the second down, the
            third up by half, and so on. An axis with no gaps has three, whose borders are hidden.
        detector_gain: the same for the logarithm of their sensitivity.
        fringes: the relative amplitude of an etalon's ripple, about 6 nm long at 500 nm.
        stuck: how many pixels stay at a high count.
        dead: how many pixels stay at zero.
        clipping: the count at which the converter saturates. Strong lines reach about 20,000.
        misfires: the share of shots whose laser pulse barely makes a plasma.
        onset: the share of the survey that passes before the faults begin.
    """

    detector_shift: float = 0.0
    detector_gain: float = 0.0
    fringes: float = 0.0
    stuck: int = 0
    dead: int = 0
    clipping: float | None = None
    misfires: float = 0.0
    onset: float = 0.2

    def __post_init__(self) -> None:
        _require(self, detector_shift=(-5, 5), detector_gain=(-5, 5), clipping=(1, math.inf))
        _require(self, fringes=(0, 1), misfires=(0, 1), onset=(0, 1))
        _require(self, stuck=(0, math.inf), dead=(0, math.inf))

    @classmethod
    def named(cls, *names: str) -> "Faults":
        """These of `FAULTS` together."""
        if unknown := set(names) - set(FAULTS):
            raise InputError(f"{min(unknown)} is no fault; choose from {', '.join(FAULTS)}")
        sizes = (item for name in names for item in vars(FAULTS[name]).items())
        return cls(**{key: size for key, size in sizes if size != getattr(NO_FAULTS, key)})


USUAL_MAKE = Make()
NO_DRIFT = Drift()
NO_FAULTS = Faults()
FIELD_DRIFT = Drift(shift=0.15, stretch=0.07, fouling=1.0, cooling=0.05, blur=0.8, noise=1.5)
FAULTS = {
    "detectors": Faults(detector_shift=0.15, detector_gain=0.25),
    "fringes": Faults(fringes=0.15),
    "stuck": Faults(stuck=12),
    "dead": Faults(dead=60),
    "clipped": Faults(clipping=6000.0),
    "misfires": Faults(misfires=0.1),
}
