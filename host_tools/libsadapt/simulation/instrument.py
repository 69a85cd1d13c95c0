"""A spectrometer: it spreads lines over channels, weighs them by its response and adds noise."""

from functools import cache
from statistics import NormalDist

import numpy as np

from libsadapt.arrays import Doubles, Floats, Indices
from libsadapt.lines.plasma import Emitter, Plasma
from libsadapt.lines.table import lines
from libsadapt.simulation.rocks import atomic_fractions
from libsadapt.simulation.settings import NO_DRIFT, NO_FAULTS, USUAL_MAKE, Drift, Faults, Make
from libsadapt.spectra.axis import gaps

FULL_WIDTH_SIGMAS = 2.3548
HIDDEN_DETECTORS = 3
DETECTOR_PATTERN = (1.0, -1.0, 0.5, -0.5)
# The exposure is set so that this rock's strongest line has `PEAK_COUNTS`.
EXPOSURE_ROCK = "Si18 Ti0.5 Al6 Fe3 Mg4 Ca4 Na2 K0.5 O61 H1"
PEAK_COUNTS = 20_000.0
CONTINUUM_COUNTS = 250.0
READ_NOISE = 15.0
COUNTS_PER_ELECTRON = 2.0
# A line is drawn as far out as it gives this many counts.
FAINTEST_COUNTS = 4.0
FRINGE_PATH_NM = 42_000.0


@cache
def _normal_quantiles() -> Floats:
    levels = (np.arange(1 << 16) + 0.5) / (1 << 16)
    return np.array([NormalDist().inv_cdf(level) for level in levels.tolist()], np.float32)


def _normal_noise(rng: np.random.Generator, count: int) -> Floats:
    # Four draws from each 64 random bits: several times quicker than `standard_normal`.
    bits = rng.bit_generator.random_raw(count // 4 + 1).view(np.uint16)
    return _normal_quantiles().take(bits[:count])


class Instrument:
    """One spectrometer on the axis `wavelength`. `seed` draws its response and weak spots."""

    def __init__(self, wavelength: Doubles, seed: int = 0, make: Make = USUAL_MAKE) -> None:
        rng = np.random.default_rng([seed if make.seed is None else make.seed, 1])
        self._make = make
        axis, recorded = np.unique(wavelength, return_inverse=True)
        self._recorded = None if np.array_equal(axis, wavelength) else recorded
        self._axis = axis.astype(np.float32)
        place = np.interp(axis, axis[[0, -1]], (-1, 1))
        self._blueness = (((1 - place) / 2) ** 2).astype(np.float32)

        borders = np.flatnonzero(gaps(axis)) + 1
        hidden = np.arange(1, HIDDEN_DETECTORS) + rng.uniform(-0.3, 0.3, HIDDEN_DETECTORS - 1)
        if not len(borders):
            borders = (hidden / HIDDEN_DETECTORS * len(axis)).astype(np.int64)
        self.detector_borders: Doubles = (axis[borders - 1] + axis[borders]) / 2
        detector = np.searchsorted(self.detector_borders, axis)
        self._detector_sign = np.take(DETECTOR_PATTERN, detector, mode="wrap").astype(np.float32)

        waves = np.cos(np.outer(axis / 150, (1, 2, 3)) + rng.uniform(0, 2 * np.pi, 3))
        response = np.exp(-0.5 * (np.log(axis / 520) / 0.5) ** 2 + 0.1 * waves.sum(axis=1))
        # Instruments give their red detector more gain, for the lines of H, K, N and O.
        response *= 2.5 + 1.5 * np.tanh((axis - 680) / 90)
        if make.seed is not None:
            # Another grating, with another blaze, behind other optics.
            slow, fast = (rng.uniform(0, 2 * np.pi) + axis / nm for nm in (90, 12))
            response *= np.exp(0.5 * np.cos(slow) + 0.1 * np.cos(fast))
        self._response = response.astype(np.float32)
        phase = FRINGE_PATH_NM / axis + rng.random()
        self._fringe = np.cos(2 * np.pi * phase).astype(np.float32)
        self._weak_pixels = rng.permutation(len(wavelength))
        self._stuck_counts = PEAK_COUNTS * rng.uniform(0.2, 1.5, len(wavelength))

        every = lines()
        seen = every.take((every.wavelength > axis[0] - 5) & (every.wavelength < axis[-1] + 5))
        self._emitter = Emitter(seen)
        self._centre = seen.wavelength.astype(np.float32)
        channel = np.interp(seen.wavelength, axis, np.arange(len(axis)))
        self._channel = channel.astype(np.float32)
        nearest = channel.round().astype(np.int64)
        around = np.lib.stride_tricks.sliding_window_view(np.pad(np.diff(axis), 4, "reflect"), 7)
        self._step = np.median(around[nearest], axis=1).astype(np.float32)
        self._line_place = place[nearest].astype(np.float32)
        bow = np.cos(1.5 * self._line_place + 0.8)
        self._line_error = (make.axis_error * bow).astype(np.float32)
        self._line_sign = self._detector_sign[nearest]
        self._line_response = self._response[nearest]
        self._exposure = make.exposure * self._choose_exposure(float(np.median(np.diff(axis))))

    @staticmethod
    def _choose_exposure(step: float) -> float:
        # From every line, so that an axis with only weak lines does not magnify them.
        photons, width = Emitter(lines())(atomic_fractions(EXPOSURE_ROCK), Plasma())
        return 2.5 * PEAK_COUNTS / float((photons / (width + USUAL_MAKE.resolution * step)).max())

    def light(
        self,
        abundance: Doubles,
        plasma: Plasma,
        brightness: float = 1.0,
        drift: Drift = NO_DRIFT,
        faults: Faults = NO_FAULTS,
    ) -> Floats:
        """The counts to expect from [E] atomic fractions, on the rising axis, without noise."""
        photons, lorentz = self._emitter(abundance, plasma)
        make = self._make
        shift = drift.shift + drift.stretch * self._line_place
        shift += self._line_error
        shift += faults.detector_shift * self._line_sign
        gauss = self._step * float(np.hypot(make.resolution, FULL_WIDTH_SIGMAS * drift.blur))
        counts = self._draw(photons * (brightness * self._exposure), shift, gauss, lorentz)
        continuum = CONTINUUM_COUNTS * make.continuum * make.exposure
        counts += brightness * continuum * plasma.continuum(self._axis)
        counts *= self._response
        if make.stray_light:
            counts += make.stray_light * (counts.mean() - counts)
        if drift.fouling:
            counts *= np.exp(-drift.fouling * self._blueness)
        if faults.detector_gain:
            counts *= np.exp(faults.detector_gain * self._detector_sign)
        if faults.fringes:
            counts *= 1 + faults.fringes * self._fringe
        return counts

    def _draw(self, area: Floats, shift: Floats, gauss: Floats, lorentz: Floats) -> Floats:
        """The sum of pseudo-Voigt profiles, with Olivero and Longbothum's (1977) full width."""
        width = 0.5346 * lorentz + np.sqrt(0.2166 * lorentz**2 + gauss**2)
        visibility = area / width * self._line_response / FAINTEST_COUNTS
        shown = np.flatnonzero(visibility > 1)
        width, step, shift, visibility = (a[shown] for a in (width, self._step, shift, visibility))
        ratio = lorentz[shown] / width
        # The Lorentzian's share of the area, after Thompson, Cox and Hastings (1987).
        mixing = ratio * (1.36603 - ratio * (0.47719 - 0.11116 * ratio))
        height = area[shown] / width
        half_widths = np.sqrt(np.maximum(0.64 * mixing * visibility, 1.45 * np.log(visibility) + 1))
        reach = 0.5 * width * half_widths / step
        middle = self._channel[shown] + shift / step
        first, last = (
            np.clip(end, 0, len(self._axis)).astype(np.int64)
            for end in (middle - reach + 1, middle + reach + 1)
        )
        size = last - first
        channel: Indices = np.arange(size.sum()) + np.repeat(first - size.cumsum() + size, size)
        centre, scale, core, wings = (
            np.repeat(column, size)
            for column in (
                self._centre[shown] + shift,
                2 / width,
                0.9394 * height * (1 - mixing),
                0.6366 * height * mixing,
            )
        )
        square = np.square((self._axis.take(channel) - centre) * scale)
        profile = core * np.exp(-0.6931 * np.minimum(square, 40)) + wings / (1 + square)
        counts = np.zeros(len(self._axis), np.float32)
        np.add.at(counts, channel, profile)
        return counts

    def read_out(
        self,
        light: Floats,
        rng: np.random.Generator,
        noise: float = 1.0,
        faults: Faults = NO_FAULTS,
        dark: float = 0.0,
    ) -> Floats:
        """What the detector records of `light`, in the axis's own order."""
        if self._recorded is not None:
            light = light.take(self._recorded)
        counts = np.sqrt(light * (COUNTS_PER_ELECTRON * noise**2) + (READ_NOISE * noise) ** 2)
        counts *= _normal_noise(rng, len(light))
        counts += light + dark
        counts[self._weak_pixels[: faults.stuck]] = self._stuck_counts[: faults.stuck]
        counts[self._weak_pixels[::-1][: faults.dead]] = 0
        if faults.clipping is not None:
            np.minimum(counts, faults.clipping, out=counts)
        return counts
