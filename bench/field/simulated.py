"""Standardizing and checking on simulated rocks, against label-free adaptation."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.interpolate import PchipInterpolator

import libsadapt
from bench.adaptation.methods import trained
from bench.field.running import session_with
from libsadapt.arrays import Doubles
from libsadapt.bundle import Bundle
from libsadapt.client.standards import check, standardize
from libsadapt.errors import InputError
from libsadapt.simulation import STRANGER, Drift, Site, Survey, simulate
from libsadapt.spectra import Spectra

SHOTS = 20
TRAINED_SAMPLES = 300
POOL = 36
STREAM = 1200
DRAWS = 5
COLUMNS = "accuracy, novel, warned, covered, strangers novel, checks failed"
SCENES = {
    "no drift": Drift(),
    "another unit": Drift(shift=0.1, blur=0.7, cooling=0.06, course="abrupt"),
    "plasma 20% cooler": Drift(cooling=0.2, course="abrupt"),
}


@dataclass(frozen=True)
class Scene:
    """What one instrument records: a stream, and standards that training did and did not see."""

    stream: Spectra
    known: list[Spectra]
    unseen: list[Spectra]

    @classmethod
    def of(cls, site: Site, drift: Drift, response: Doubles | float) -> "Scene":
        def last(survey: Survey, count: int) -> Spectra:
            # An abrupt drift is whole after a fifth of a survey.
            spectra = simulate(site, survey, drift).take(slice(-count, None))
            return replace(spectra, intensity=(spectra.rows() * response).astype(np.float32))

        def standards(seed: int) -> list[Spectra]:
            # A survey with training's seed and number of samples has its samples, and new shots.
            shots = last(Survey(TRAINED_SAMPLES * SHOTS, SHOTS, seed, bursts=True), POOL * SHOTS)
            return [shots.take(slice(row, row + SHOTS)) for row in range(0, len(shots), SHOTS)]

        return cls(
            last(Survey(2 * STREAM, 4, seed=1, strangers=0.05), STREAM), standards(0), standards(2)
        )


def rippled_response(wavelength: Doubles, rng: np.random.Generator) -> Doubles:
    """Between 0.75 and 1.25, drawn afresh every 2 to 5 nm."""
    knots = wavelength[0] + np.cumsum(np.append(0, rng.uniform(2, 5, int(np.ptp(wavelength)) // 2)))
    return np.asarray(PchipInterpolator(knots, rng.uniform(0.75, 1.25, len(knots)))(wavelength))


def streamed(bundle: Bundle, stream: Spectra, standards: list[Spectra]) -> Doubles:
    """Over the second half: RMSE over SD, and the shares of `COLUMNS` but the last."""
    said = libsadapt.stream(bundle, stream, chunk=STREAM // 4, standards=standards).answers
    assert said.content is not None
    assert said.low is not None
    assert said.high is not None
    late, strange = np.arange(len(stream)) >= len(stream) // 2, stream.label == STRANGER
    rocks, truth, novel = late & ~strange, stream.contents(bundle.oxides), np.asarray(said.novel)
    error = np.sqrt(np.square(said.content - truth)[rocks].mean(axis=0)) / truth[rocks].std(axis=0)
    covered = (said.low <= truth) & (truth <= said.high)
    shares = np.asarray(said.label == stream.label), novel, np.asarray(said.warning) != "", covered
    return np.array(
        [error.mean(), *(s[rocks].mean() for s in shares), novel[late & strange].mean()]
    )


def failed_checks(bundle: Bundle, scene: Scene, standards: list[Spectra], size: int = 1) -> float:
    """The share of checks that fail, each of `size` standards that training never saw."""
    others = [each for each in scene.unseen if each not in standards]
    with session_with(bundle) as session:
        if standards:
            standardize(session, standards)
        groups = (others[first : first + size] for first in range(0, len(others) - size + 1, size))
        return float(np.mean([not check(session, group)["passed"] for group in groups]))


def verdicts(bundle: Bundle, cases: list[list[Spectra]]) -> str:
    """What the guard says of each of some sets of standards."""
    codes: Counter[str] = Counter()
    with session_with(bundle) as session:
        for standards in cases:
            try:
                entry = standardize(session, standards)
            except InputError:
                codes["refused"] += 1
                continue
            codes[entry["code"]] += 1
            if entry["accepted"]:
                session.request("standardize", undo=True)
    return ", ".join(f"{count} {code}" for code, count in sorted(codes.items()))


def mistaken(standards: list[Spectra], field: str) -> list[list[Spectra]]:
    """Threes, in which the first has the shots, or the certificate, of another kind of rock."""
    cases = []
    for first in range(0, len(standards) - 3, 3):
        own, *rest = standards[first : first + 3]
        later = standards[first + 3 :] + standards[:first]
        other = next(
            s for s in later if not np.array_equal(np.asarray(s.label), np.asarray(own.label))
        )
        cases.append([replace(own, **{field: getattr(other, field)}), *rest])
    return cases


def run(models: Path, seed: int) -> None:
    site = Site(seed=seed)
    bundle = trained(simulate(site, Survey(10 * TRAINED_SAMPLES, 10)), models / f"site-{seed}")
    ripple = rippled_response(site.wavelength, np.random.default_rng(seed))
    home = None
    for name, drift in SCENES.items():
        scene = Scene.of(site, drift, ripple if name == "another unit" else 1.0)
        print(f"\n{name} (simulated): error over home, {COLUMNS}")
        choices: dict[str, list[list[Spectra]]] = {"label-free": [[]]}
        for title, pool, size in (
            ("3 known", scene.known, 3),
            ("1 known", scene.known, 1),
            ("3 unseen", scene.unseen, 3),
        ):
            choices[title] = [pool[3 * draw : 3 * draw + size] for draw in range(DRAWS)]
        for title, draws in choices.items():
            rows = []
            for standards in draws:
                try:
                    scores = streamed(bundle, scene.stream, standards)
                except InputError as refusal:
                    print(f"  {refusal}")
                    continue
                rows.append([*scores, failed_checks(bundle, scene, standards)])
            if not rows:
                continue
            error, *shares = np.mean(rows, axis=0)
            home = home or error
            worst = max(row[0] for row in rows) / home
            percents = "  ".join(f"{share:6.1%}" for share in shares)
            print(f"  {title:11}{error / home:.2f} (worst {worst:.2f})  {percents}", flush=True)
        print(f"  checks of three that fail: {failed_checks(bundle, scene, [], 3):.1%}")
        for title, cases in (
            ("1 known", [[each] for each in scene.known]),
            ("3 known", [scene.known[first : first + 3] for first in range(0, POOL, 3)]),
            ("1 unseen", [[each] for each in scene.unseen]),
            ("3 unseen", [scene.unseen[first : first + 3] for first in range(0, POOL, 3)]),
            ("a wrong standard in 3", mistaken(scene.known, "intensity")),
            ("a wrong standard alone", [case[:1] for case in mistaken(scene.known, "intensity")]),
            ("a wrong certificate in 3", mistaken(scene.unseen, "composition")),
        ):
            print(f"  guard, {title}: {verdicts(bundle, cases)}", flush=True)
