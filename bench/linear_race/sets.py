"""The sets of the race, each as one or more pairs of training and test spectra."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import libsadapt
from bench.adaptation.streams import Shots, alloys
from bench.small_libraries import ROCK_TYPE
from libsadapt.arrays import Array
from libsadapt.simulation import Site, Survey, even_axis, simulate
from libsadapt.simulation.rocks import ROCKS
from libsadapt.spectra import Spectra
from libsadapt.training.by_sample import deal_folds

Splits = Iterator[tuple[Spectra, Spectra]]
# In wt.% of SiO2: ultrabasic, basic, intermediate and acid rocks.
SILICA_BORDERS = (45, 52, 63)
GROUPS, SAMPLES, SHOTS, CHANNELS = 7, 121, 3, 25_000
TEST_SAMPLES = 700


def _folds(spectra: Spectra, fold: Array) -> Splits:
    for each in np.unique(fold):
        yield spectra.take(fold != each), spectra.take(fold == each)


def _by_sample(spectra: Spectra, folds: int, repeats: int) -> Splits:
    sample, label = (
        np.unique(np.asarray(each), return_inverse=True)[1]
        for each in (spectra.sample, spectra.label)
    )
    for seed in range(repeats):
        yield from _folds(spectra, deal_folds(sample, folds, np.random.default_rng(seed), label))


def _silica(data: Path) -> Splits:
    rocks = libsadapt.read(data / "csa_planetary/csa_planetary.npz")
    silica = np.asarray(rocks.composition)[:, rocks.oxides.index("SiO2")]
    labelled = replace(rocks, label=np.digitize(silica, SILICA_BORDERS).astype(str))
    return _by_sample(labelled.take(np.isfinite(silica)), 5, 2)


def _rock_types(data: Path) -> Splits:
    """The types that have two samples or more."""
    rocks = libsadapt.read(data / "csa_planetary/csa_planetary.npz")
    found = [re.search(ROCK_TYPE, name.lower()) for name in np.asarray(rocks.sample)]
    kind = np.array([each[0] if each else "" for each in found])
    return _by_sample(replace(rocks, label=kind).take(kind != ""), 4, 2)


def _soils(data: Path) -> Splits:
    path = data / "aceh_soils/soils.npz"
    return _folds(libsadapt.read(path), np.load(path)["site"])


def _metals(data: Path) -> Splits:
    first, later = (libsadapt.read(data / f"andor_metals/{n}.npz") for n in ("train", "later"))
    yield first, later.take(np.isin(np.asarray(later.label), np.asarray(first.label)))


def _lit(training: Shots, later: Shots) -> Splits:
    yield training.take(training.lit).spectra, later.take(later.lit).spectra


def _pellets(data: Path) -> Splits:
    return _lit(*(Shots.read(data / f"chemicam/pellets_{n}.npz") for n in ("first", "later")))


def _laboratory(rock: str | None, seeds: list[int]) -> Splits:
    """Seven varieties of one rock or, with none named, seven rocks."""
    kinds = len(ROCKS) if rock else 1
    for seed in seeds:
        site = Site(even_axis(240, 850, CHANNELS), GROUPS * kinds, seed)
        surveys = Survey(kinds * SAMPLES * SHOTS, SHOTS), Survey(kinds * TEST_SAMPLES, 1, seed=1)
        training, test = (
            each.take(np.char.startswith(np.asarray(each.label), rock or ""))
            for each in (simulate(site, survey) for survey in surveys)
        )
        yield training, test


def contests(data: Path, seeds: list[int]) -> dict[str, Callable[[], Splits]]:
    """By name. `seeds` draw the simulated sites."""
    return {
        "CSA rocks by silica": partial(_silica, data),
        "CSA rocks by type": partial(_rock_types, data),
        "Aceh soils": partial(_soils, data),
        "Andor metals": partial(_metals, data),
        "alloys forwards": lambda: _lit(*alloys(data / "chemicam")["forwards"]),
        "alloys backwards": lambda: _lit(*alloys(data / "chemicam")["backwards"]),
        "pellets": partial(_pellets, data),
        "simulated basalts": partial(_laboratory, "basalt", seeds),
        "simulated shales": partial(_laboratory, "shale", seeds),
        "simulated rocks": partial(_laboratory, None, seeds),
    }
