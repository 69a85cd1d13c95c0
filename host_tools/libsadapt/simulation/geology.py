"""The classes of a site, and the physical samples that a survey picks up there."""

from dataclasses import dataclass

import numpy as np

from libsadapt.arrays import Doubles, Names
from libsadapt.errors import InputError
from libsadapt.simulation.rocks import MINERALS, ROCK_FORMING, ROCKS, STRANGERS, mineral_fractions
from libsadapt.simulation.settings import Site, Survey

STRANGER = "stranger"

# These set the difficulty, and with it the meaning of every simulated figure in the docs.
# Spreads are standard deviations of the logarithm of a mineral's share.
SITE_SPREAD = 0.2
VARIETY_SPREAD = 0.8
SAMPLE_SPREAD = 0.55
SPOT_SPREAD = 0.35
MOST_GANGUE = 0.33


@dataclass(frozen=True, eq=False)
class Samples:
    """S physical samples.

    Args:
        name: [S].
        label: [S] the class, or `stranger`.
        minerals: [S, minerals] weight fractions.
        coupling: [S] how well each takes up the laser's pulse, in standard deviations.
    """

    name: Names
    label: Names
    minerals: Doubles
    coupling: Doubles


def varied(minerals: Doubles, spread: float | Doubles, rng: np.random.Generator) -> Doubles:
    """Weight fractions, each changed by a random factor, that still add up to 1."""
    weights = minerals * np.exp(spread * rng.standard_normal(minerals.shape))
    fractions: Doubles = weights / weights.sum(axis=-1, keepdims=True)
    return fractions


def site_classes(site: Site) -> tuple[Names, Doubles]:
    """Each class's name and minerals. After the known rocks come varieties, such as `basalt-2`."""
    variety, kind = np.divmod(np.arange(site.classes), len(ROCKS))
    rocks = np.array(list(ROCKS))[kind]
    names = [f"{rock}-{v + 1}" if v else rock for rock, v in zip(rocks, variety, strict=True)]
    recipes = np.array([mineral_fractions(ROCKS[rock]) for rock in rocks])
    spread = np.where(variety, VARIETY_SPREAD, SITE_SPREAD)[:, None]
    return np.array(names), varied(recipes, spread, np.random.default_rng([site.seed, 0]))


def collect_samples(site: Site, survey: Survey) -> Samples:
    """The samples of `survey`, in the order of collection, with its classes equally common."""
    visited = survey.classes or site.classes
    if visited > site.classes:
        raise InputError(f"a survey cannot visit {visited} classes of a site with {site.classes}")
    rng = np.random.default_rng([site.seed, 2, survey.seed])
    count = -(-survey.spectra // survey.shots)
    names, recipes = site_classes(site)
    kind = rng.permutation(site.classes)[rng.permutation(np.arange(count) % visited)]
    strange = rng.permutation(count) < round(survey.strangers * count)
    foreign = rng.choice([mineral_fractions(recipe) for recipe in STRANGERS], count)
    own = varied(np.where(strange[:, None], foreign, recipes[kind]), SAMPLE_SPREAD, rng)
    gangue = np.zeros((count, len(MINERALS)))
    gangue[:, :ROCK_FORMING] = rng.dirichlet(np.full(ROCK_FORMING, 0.25), count)
    share = rng.uniform(0, MOST_GANGUE, (count, 1))
    return Samples(
        name=np.array([f"simulated-{site.seed}-{survey.seed}-{k:04d}" for k in range(count)]),
        label=np.where(strange, STRANGER, names[kind]),
        minerals=(1 - share) * own + share * gangue,
        coupling=rng.standard_normal(count),
    )
