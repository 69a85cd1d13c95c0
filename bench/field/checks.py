"""How often a check passes the right standard, and how often the wrong one."""

from collections import Counter
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np

from bench.adaptation.methods import trained
from bench.field.measured import SHOTS, alloys
from bench.field.running import session_with
from bench.field.simulated import TRAINED_SAMPLES
from libsadapt.bundle import Bundle
from libsadapt.client.session import Session
from libsadapt.client.standards import check
from libsadapt.simulation import Site, Survey, simulate
from libsadapt.spectra import Spectra

# The checks of each alloy, one after another, on the shots that follow training.
RUNS = 3
SIMULATED = 100


def bare(shots: Spectra) -> Spectra:
    """With nothing that says what was shot."""
    return replace(shots, sample=None, label=None, composition=None, oxides=())


def swaps(session: Session, shots: dict[str, Spectra]) -> Counter[str]:
    """The codes of each standard's shots, given as each of the others."""
    pairs = permutations(shots, 2)
    return Counter(check(session, [bare(shots[shot])], given)["code"] for shot, given in pairs)


def tell(title: str, codes: Counter[str]) -> None:
    others = ", ".join(f"{count} {code}" for code, count in codes.items() if code != "passed")
    print(f"  {title:44}{codes['passed']:4} of {codes.total():4} pass; {others}", flush=True)


def tolerances(session: Session, shots: dict[str, Spectra], analyte: str) -> None:
    checked = [check(session, [bare(shots[name])], name)["standards"][0] for name in shots]
    found = [a for each in checked for a in each["analytes"] if a["name"] == analyte]
    tolerance, seen = (np.median([a[key] for a in found]) for key in ("tolerance", "detectable"))
    print(f"  {analyte}: the median tolerance is {tolerance:.2g}, and it would see {seen:.2g}")


def check_alloys(models: Path, _seed: int) -> None:
    first, later, label, place = alloys()
    print("\nalloys (measured), checks of 20 lit shots")
    with session_with(trained(first, models / "alloys")) as session:
        for run in range(RUNS):
            chosen = place // SHOTS == run
            shots = {name: later.take(chosen & (label == name)) for name in np.unique(label)}
            right = Counter(check(session, [bare(shots[name])], name)["code"] for name in shots)
            tell(f"right, from shot {run * SHOTS + 1} after training", right)
            tell("swapped", swaps(session, shots))
        tolerances(session, shots, "Zn")


def check_simulated(models: Path, seed: int) -> None:
    site = Site(seed=seed)
    bundle: Bundle = trained(
        simulate(site, Survey(TRAINED_SAMPLES * 10, 10)), models / f"checks-{seed}"
    )
    print(f"\nsite {seed} (simulated), checks of 20 shots on a steady instrument")
    with session_with(bundle) as session:
        for title, survey_seed in (("known", 0), ("unknown", 7)):
            survey = Survey(TRAINED_SAMPLES * SHOTS, SHOTS, seed=survey_seed, bursts=True)
            spectra = simulate(site, survey).take(slice(-SIMULATED * SHOTS, None))
            names = np.asarray(spectra.sample)
            shots = {name: spectra.take(names == name) for name in np.unique(names).tolist()}
            tell(title, Counter(check(session, [each])["code"] for each in shots.values()))
            if title == "known":
                tell("swapped", swaps(session, dict(list(shots.items())[:16])))
                tolerances(session, shots, "SiO2")
