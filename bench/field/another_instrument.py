"""A model on another instrument, by five standards, against piecewise direct standardization."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np

from bench.adaptation.methods import trained
from bench.field.measured import DATA
from bench.field.running import session_with
from bench.field.simulated import SHOTS, TRAINED_SAMPLES, verdicts
from libsadapt.arrays import Doubles
from libsadapt.bundle import Bundle
from libsadapt.client.feed import Feed
from libsadapt.client.session import Session
from libsadapt.client.standards import standardize
from libsadapt.errors import InputError
from libsadapt.simulation import Site, Survey, simulate
from libsadapt.spectra import Spectra

STANDARDS = 5
# The axis is not in nm, so no name may be one whose lines the model would look up.
OBSIDIAN_ANALYTES = {"Fe": "iron", "Rb": "rubidium", "Sr": "strontium", "Zr": "zirconium"}
OBSIDIANS_TRAINED = 28


@dataclass(frozen=True)
class Move:
    """Standards on both instruments, in the same order, and other samples on both."""

    bundle: Bundle
    standards_at_home: list[Spectra]
    standards: list[Spectra]
    samples_at_home: Spectra
    samples: Spectra

    def draws(self, count: int) -> Iterator[list[int]]:
        """The places of five standards, and of one more."""
        for seed in range(count):
            order = np.random.default_rng(seed).permutation(len(self.standards))
            yield order[: STANDARDS + 1].tolist()


@dataclass(frozen=True)
class Piecewise:
    """Piecewise direct standardization with an added background (Wang, Dean and Kowalski, 1995).

    Each channel at home is a ridge regression on the `reach` channels to either side.
    """

    reach: int
    ridge: float
    scale: str  # counts, area or root

    def apply(self, move: Move, chosen: list[int]) -> Spectra:
        axis = move.samples_at_home.wavelength

        def scaled(spectra: Spectra) -> Doubles:
            rows = np.array([np.interp(axis, spectra.wavelength, row) for row in spectra.rows()])
            if self.scale != "counts":
                rows = np.maximum(rows, 0) / np.maximum(rows, 0).mean(axis=1, keepdims=True)
            return np.sqrt(rows) if self.scale == "root" else rows

        def windows(rows: Doubles) -> Doubles:
            padded = np.pad(rows, ((0, 0), (self.reach, self.reach)), "edge")
            return np.lib.stride_tricks.sliding_window_view(padded, 2 * self.reach + 1, axis=1)

        home, now = (
            np.array([scaled(pool[each]).mean(axis=0) for each in chosen])
            for pool in (move.standards_at_home, move.standards)
        )
        seen = windows(now - now.mean(axis=0))
        gram = np.einsum("scw,tcw->cst", seen, seen)
        gram += (self.ridge * np.einsum("css->c", gram)[:, None, None] + 1e-12) * np.eye(len(now))
        dual = np.linalg.solve(gram, (home - home.mean(axis=0)).T[..., None])[..., 0]
        weights = np.einsum("scw,cs->cw", seen, dual)
        rows = np.einsum("ncw,cw->nc", windows(scaled(move.samples) - now.mean(axis=0)), weights)
        rows = np.maximum(rows + home.mean(axis=0), 0) ** (2 if self.scale == "root" else 1)
        return replace(move.samples, intensity=rows.astype(np.float32), wavelength=axis)


def scores(session: Session, bundle: Bundle, spectra: Spectra) -> Doubles:
    """The analytes' mean RMSE over SD, the share that is novel, and the intervals' coverage."""
    feed = Feed(bundle, [spectra], None)
    said = feed.send(session, range(len(feed)), lambda _: None).answers
    assert said.content is not None
    assert said.low is not None
    assert said.high is not None
    truth = spectra.contents(bundle.oxides)
    error = np.sqrt(np.square(said.content - truth).mean(axis=0)) / truth.std(axis=0)
    covered = (said.low <= truth) & (truth <= said.high)
    return np.array([error.mean(), np.mean(np.asarray(said.novel)), covered.mean()])


def transferred(move: Move, draws: int) -> Doubles:
    """[accepted draws, 4]: `scores`, with the error over that at home, and the error foretold."""
    rows = []
    with session_with(move.bundle, "--adapt", "none") as session:
        home = scores(session, move.bundle, move.samples_at_home)[0]
        for *chosen, _ in move.draws(draws):
            try:
                entry = standardize(session, [move.standards[each] for each in chosen])
            except InputError as refusal:
                print(f"  {refusal}")
                continue
            error, *shares = scores(session, move.bundle, move.samples)
            rows.append([error / home, *shares, entry["left_out"]["error"]])
            session.request("standardize", undo=True)
    return np.array(rows)


def raced(move: Move, draws: int, tuning_draws: int) -> tuple[Doubles, Doubles]:
    """`scores` with no transfer, and by the piecewise settings that do best on the very samples."""
    with session_with(move.bundle, "--adapt", "none") as session:
        home = np.array([scores(session, move.bundle, move.samples_at_home)[0], 1, 1])

        def under(method: Piecewise, count: int) -> Doubles:
            moved = (method.apply(move, chosen) for *chosen, _ in move.draws(count))
            return np.array([scores(session, move.bundle, each) / home for each in moved])

        grid = product((2, 6, 18), (1e-3, 1e-2, 1e-1), ("counts", "area", "root"))
        methods = [Piecewise(*each) for each in grid]
        best = min(methods, key=lambda method: under(method, tuning_draws)[:, 0].mean())
        return scores(session, move.bundle, move.samples)[None] / home, under(best, draws)


def mistaken(move: Move, draws: int, *, swapped: bool) -> list[list[Spectra]]:
    """Sets in which two standards have changed places, or the first is a sixth."""
    cases = []
    for *chosen, sixth in move.draws(draws):
        shot = [chosen[1], chosen[0], *chosen[2:]] if swapped else [sixth, *chosen[1:]]
        pairs = zip(chosen, shot, strict=True)
        cases.append(
            [replace(move.standards[a], intensity=move.standards[b].intensity) for a, b in pairs]
        )
    return cases


def report(title: str, moves: list[Move], draws: int, tuning_draws: int) -> None:
    print(f"\n{title}: error over home (median, nine in ten under), novel, covered")
    bare, piecewise = zip(*(raced(move, draws, tuning_draws) for move in moves), strict=True)
    ours = np.concatenate([transferred(move, draws) for move in moves])
    table = {"none": np.concatenate(bare), "piecewise": np.concatenate(piecewise), "ours": ours}
    for name, rows in table.items():
        error, novel, covered = rows.mean(axis=0)[:3]
        spread = ", ".join(f"{each:.2f}" for each in np.quantile(rows[:, 0], (0.5, 0.9)))
        print(f"  {name:10}{error:.2f} ({spread})  {novel:6.1%}  {covered:6.1%}  of {len(rows)}")
    print(f"  foretold by left-out standards: {ours[:, 3].mean():.2f}")
    for name, swapped in (("two swapped", True), ("a wrong standard", False)):
        said = (verdicts(move.bundle, mistaken(move, draws, swapped=swapped)) for move in moves)
        print(f"  {name}: {'; '.join(said)}", flush=True)


def obsidians(data: Path, model: Path, split: int) -> Move:
    """Two portable XRF set-ups, with one averaged spectrum of each of 40 obsidians."""
    with np.load(data / "xrf_obsidian/obsidian.npz") as stored:
        analytes = [list(stored["oxides"]).index(each) for each in OBSIDIAN_ANALYTES]
        every = Spectra(
            stored["intensity"],
            stored["wavelength"],
            sample=stored["sample"],
            composition=stored["composition"][:, analytes].astype(np.float32),
            oxides=tuple(OBSIDIAN_ANALYTES.values()),
        )
        first, second = (np.flatnonzero(stored["domain"] == each) for each in ("first", "second"))
    seen, unseen = np.split(np.random.default_rng(split).permutation(40), [OBSIDIANS_TRAINED])
    return Move(
        trained(every.take(first[seen]), model),
        [every.take(first[[each]]) for each in seen],
        [every.take(second[[each]]) for each in seen],
        every.take(first[unseen]),
        every.take(second[unseen]),
    )


def rocks(bundle: Bundle, site: Site, make: int, training: Survey, samples: int = 200) -> Move:
    """Simulated rocks, on another make of instrument."""

    def recorded(where: Site, survey: Survey) -> Spectra:
        spectra = simulate(where, survey)
        return replace(spectra, intensity=spectra.rows())

    def standards(where: Site) -> list[Spectra]:
        # A survey with training's seed and number of samples has its samples.
        survey = Survey(training.spectra // training.shots * SHOTS, SHOTS, bursts=True)
        shots = simulate(where, survey)
        pool = (shots.take(slice(row * SHOTS, (row + 1) * SHOTS)) for row in range(20))
        return [replace(each, intensity=each.rows()) for each in pool]

    other, unseen = site.on_another_make(make), Survey(samples, 1, seed=1)
    at_home, there = recorded(site, unseen), recorded(other, unseen)
    return Move(bundle, standards(site), standards(other), at_home, there)


def run_measured(models: Path, seed: int) -> None:
    splits = range(seed, seed + 6)
    moves = [obsidians(DATA, models / f"obsidian-{split}", split) for split in splits]
    report("obsidians on a second XRF set-up (measured)", moves, 20, 5)


def run_simulated(models: Path, seed: int) -> None:
    site, training = Site(seed=seed), Survey(10 * TRAINED_SAMPLES, 10)
    bundle = trained(simulate(site, training), models / f"site-{seed}")
    report("another make (simulated)", [rocks(bundle, site, m, training) for m in range(4)], 5, 1)
