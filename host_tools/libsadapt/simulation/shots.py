"""Simulated surveys, whose spectra are made when they are asked for."""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from libsadapt.arrays import Doubles, Floats, Indices
from libsadapt.lines.plasma import USUAL_ELECTRONS, USUAL_KELVIN, Plasma
from libsadapt.simulation.geology import SPOT_SPREAD, Samples, collect_samples, varied
from libsadapt.simulation.instrument import Instrument
from libsadapt.simulation.rocks import OXIDES, atomic_fractions, moles_per_gram, oxide_contents
from libsadapt.simulation.settings import NO_DRIFT, NO_FAULTS, Drift, Faults, Site, Survey
from libsadapt.spectra import Spectra

AIR = "N78 O21 Ar0.5 H1"
AIR_SHARE = 0.3
JITTER_NM = 0.004
MISFIRE_BRIGHTNESS = 0.003


@dataclass(frozen=True, eq=False)
class _Shots:
    """A table of spectra in which each row follows from the settings and its own number."""

    site: Site
    survey: Survey
    drift: Drift
    faults: Faults
    instrument: Instrument
    samples: Samples
    sample_of_row: Indices

    @property
    def shape(self) -> tuple[int, ...]:
        return self.survey.spectra, len(self.site.wavelength)

    def __getitem__(self, rows: slice, /) -> Floats:
        wanted = range(self.survey.spectra)[rows]
        block = np.empty((len(wanted), self.shape[1]), np.float32)
        for place, row in enumerate(wanted):
            block[place] = self._shoot(row)
        return block

    def _shoot(self, row: int) -> Floats:
        rng = np.random.default_rng([self.site.seed, 4, self.survey.seed, row])
        # Drift and faults draw nothing, so that a shot is the same shot with them or without.
        pulse, heat, density, depth, air, jitter = rng.standard_normal(6).tolist()
        misfired = rng.random() < self.faults.misfires
        sample = self.sample_of_row[row]
        moles = varied(self.samples.minerals[sample], SPOT_SPREAD, rng) @ moles_per_gram()

        passed = row / self.survey.spectra
        drift = _scaled(self.drift, self.drift.strength(passed), JITTER_NM * jitter)
        faults = self.faults if passed >= self.faults.onset else NO_FAULTS
        if drift.fractionation:
            leaning = _leaning(self.site.seed, str(self.samples.label[sample]), len(moles))
            moles *= np.exp(drift.fractionation * leaning)
        abundance = moles / moles.sum() + AIR_SHARE * math.exp(0.2 * air) * atomic_fractions(AIR)
        energy = 0.8 * pulse + 0.6 * float(self.samples.coupling[sample])
        warmth = math.exp(0.03 * energy + 0.03 * heat) * (1 - drift.cooling)
        plasma = Plasma(
            kelvin=USUAL_KELVIN * warmth,
            electrons=USUAL_ELECTRONS * warmth**3 * math.exp(0.15 * density),
            thickness=math.exp(0.1 * energy + 0.25 * depth),
        )
        brightness = math.exp(0.15 * energy)
        if misfired and faults.misfires:
            brightness *= MISFIRE_BRIGHTNESS
        light = self.instrument.light(abundance, plasma, brightness, drift, faults)
        return self.instrument.read_out(light, rng, drift.noise, faults, drift.dark)


@cache
def _leaning(site: int, label: str, elements: int) -> Doubles:
    """Which elements a class's plasma gains and loses under fractionation."""
    return np.random.default_rng([site, 5, *label.encode()]).standard_normal(elements)


def _scaled(drift: Drift, strength: float, jitter: float) -> Drift:
    return replace(
        drift,
        shift=min(max(strength * drift.shift + jitter, -5), 5),
        stretch=strength * drift.stretch,
        fouling=strength * drift.fouling,
        cooling=strength * drift.cooling,
        blur=strength * drift.blur,
        noise=1 + strength * (drift.noise - 1),
        dark=strength * drift.dark,
        fractionation=strength * drift.fractionation,
    )


def simulate(
    site: Site | None = None,
    survey: Survey | None = None,
    drift: Drift = NO_DRIFT,
    faults: Faults = NO_FAULTS,
) -> Spectra:
    """Simulated spectra of rocks, with their labels, samples and oxide contents.

    Rows are computed on demand and never kept, so a set of any size takes little memory.

    >>> site = Site(classes=4)
    >>> training = simulate(site, Survey(200, seed=0))
    >>> unseen = simulate(site, Survey(50, seed=1), Drift(shift=0.2))
    >>> unseen.rows().shape
    (50, 8192)
    """
    site, survey = site or Site(), survey or Survey()
    samples = collect_samples(site, survey)
    order = np.arange(survey.spectra) // survey.shots
    if not (survey.bursts or survey.spots):
        order = np.random.default_rng([site.seed, 3, survey.seed]).permutation(order)
    instrument = Instrument(site.wavelength, site.seed, site.make)
    return Spectra(
        _Shots(site, survey, drift, faults, instrument, samples, order),
        site.wavelength,
        label=samples.label[order],
        sample=samples.name[order],
        composition=oxide_contents(samples.minerals).astype(np.float32)[order],
        oxides=tuple(OXIDES),
        shot=np.arange(survey.spectra) % survey.shots if survey.spots else None,
        source=np.full(survey.spectra, "simulated"),
        index=np.arange(survey.spectra),
        name="simulated spectra",
        simulated=True,
    )
