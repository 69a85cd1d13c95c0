"""Every operation, in any order, with kills and new models, against what must be in force."""

import os
import random
import signal
from dataclasses import dataclass, replace

import numpy as np
import pytest

import libsadapt
from bench.robustness.specimens import sibling
from libsadapt.deployment import Deployment, deploy
from libsadapt.errors import DeviceError
from libsadapt.simulation import Survey, simulate
from tests.deployment.conftest import GUARDED, rows_of
from tests.field.shots import standards

SHOTS, FEWEST_SHOTS_OF_CLASS = 3, 8
STEPS = {
    "shoot": 4,
    "label": 5,
    "unlabel": 2,
    "retrain": 3,
    "roll_back": 3,
    "amend": 2,
    "hold": 1,
    "standardize": 2,
    "undo": 1,
    "check": 3,
    "kill": 2,
    "redeploy": 2,
    "pull": 2,
}


@dataclass
class Fact:
    """A label of some spots, or with no name a standardization."""

    name: str = ""
    spots: frozenset = frozenset()
    retracted: bool = False
    set_aside: bool = False


class Day:
    """Does each step on the deployment, and on its own simple account of it."""

    def __init__(self, shell, models, site, folder, seed):
        self.shell, self.models, self.folder = shell, models, folder
        self.draw, self.deployment = random.Random(seed), Deployment(shell)
        shots = simulate(
            site, Survey(spectra=100 * SHOTS, shots=SHOTS, seed=seed + 20, bursts=True)
        )
        self.shots = replace(shots, shot=np.arange(len(shots)) % SHOTS, site=None, sample=None)
        self.probe, *self.standards = standards(site, 4, known=False)
        self.spots, self.facts, self.checks = [], {}, []
        self.made_with, self.held, self.at_home = {0: set()}, False, {}
        self.settings = deploy(models[0], shell, settings=replace(GUARDED, ustm=300)).settings
        self.deployment.start()

    def in_force(self):
        return {n for n, fact in self.facts.items() if not fact.retracted and not fact.set_aside}

    def standardizations(self):
        return sorted(n for n in self.in_force() if not self.facts[n].name)

    def label_of(self, spot):
        """The newest that was not set aside, even if it has been taken back."""
        given = [n for n, fact in self.facts.items() if spot in fact.spots and not fact.set_aside]
        return max(given, default=None)

    def labelled(self):
        labels = {spot: self.label_of(spot) for spot in range(len(self.spots))}
        return {spot: n for spot, n in labels.items() if n in self.in_force()}

    def some_spots(self):
        return self.draw.sample(
            range(len(self.spots)), min(len(self.spots), self.draw.randint(1, 3))
        )

    def shoot(self):
        first = SHOTS * len(self.spots)
        self.deployment.submit(self.shots.take(slice(first, first + 2 * SHOTS)))
        self.spots += [{"site": "", "sample": "", "note": ""} for _ in range(2)]
        if self.draw.random() < 0.3:
            self.kill()

    def label(self):
        spots = self.some_spots()
        name = self.draw.choice([str(self.shots.label[SHOTS * spots[0]]), "basalt", "ore"])
        answers = [SHOTS * spot + n + 1 for spot in spots for n in range(SHOTS)]
        assert self.deployment.label(name, answers=answers, new=True) == len(answers)
        self.facts[self.deployment.labels()[-1].id] = Fact(name, frozenset(spots))

    def unlabel(self):
        if labels := sorted(set(self.labelled().values())):
            self.deployment.unlabel(chosen := self.draw.choice(labels))
            self.facts[chosen].retracted = True

    def retrain(self):
        if self.deployment.retrain(wait=self.draw.random() < 0.8) is None:
            self.kill()

    def roll_back(self):
        generation = self.draw.choice(self.deployment.status().generations)
        self.deployment.roll_back(generation)
        for n, fact in self.facts.items():
            fact.set_aside = not fact.retracted and n not in self.made_with[generation]

    def amend(self):
        spots, name = self.some_spots(), self.draw.choice(["site", "sample", "note"])
        text = self.draw.choice(["", "pit 2", "Süd; wet"])
        answers = [SHOTS * spot + self.draw.randint(1, SHOTS) for spot in spots]
        assert self.deployment.amend(answers, **{name: text}) == len(spots)
        for spot in spots:
            self.spots[spot][name] = text

    def hold(self):
        self.held = not self.held
        self.deployment.hold(self.held)

    def standardize(self):
        """By certificates that are off, so that only contents are corrected."""
        scale = 1.35 if len(self.standardizations()) % 2 else 0.7
        factors = [scale if name == "SiO2" else np.nan for name in self.probe.oxides]
        given = [replace(each, composition=each.composition * factors) for each in self.standards]
        if not self.standardizations():
            entry = self.deployment.standardize(*given)
            assert entry["accepted"]
            self.facts[entry["id"]] = Fact()

    def undo(self):
        if standardizations := self.standardizations():
            assert self.deployment.undo_standardization()["undoes"] == standardizations[-1]
            self.facts[standardizations[-1]].retracted = True

    def check(self):
        passes = self.draw.random() < 0.6
        entry = self.deployment.check(self.probe, tolerance=100 if passes else 1e-6)
        assert entry["passed"] == passes
        self.checks.append((entry["id"], passes, self.standardizations()))

    def kill(self):
        os.kill(self.deployment.status().pid, signal.SIGKILL)
        self.deployment.stop()
        self.deployment.start()

    def redeploy(self):
        self.models.reverse()
        done = deploy(self.models[0], self.shell)
        names = [self.facts[n].name for n in self.labelled().values()]
        too_few = "ore" if SHOTS * names.count("ore") < FEWEST_SHOTS_OF_CLASS else None
        learnt = {n for n in self.labelled().values() if self.facts[n].name != too_few}
        assert (done.settings, set(done.takeover.labels)) == (self.settings, learnt)
        assert list(done.takeover.standardizations) == self.standardizations()
        self.checks = [(n, ok, under) for n, ok, under in self.checks if not (ok and under)]

    def pull(self):
        table, spectra = self.folder / "spots.csv", self.folder / "day.npz"
        self.deployment.pull(table, per_spot=True, spectra=spectra)
        rows, labelled = rows_of(table), self.labelled()
        retracted = {n for n, fact in self.facts.items() if fact.retracted}
        assert [{name: row[name] for name in self.spots[0]} for row in rows] == self.spots
        for spot, row in enumerate(rows):
            assert row["given_label"] == (
                self.facts[labelled[spot]].name if spot in labelled else ""
            )
            assert "undone" not in row["warning"]
            assert not self.made_with[int(row["generation"])] & retracted
            if (label := self.label_of(spot)) is not None:
                self.at_home[spot] = "" if label in retracted else self.facts[label].name
        home = libsadapt.read(spectra)
        np.testing.assert_array_equal(home.rows(), self.shots.rows(0, SHOTS * len(rows)))
        labels = [""] * len(rows) if home.label is None else home.label[::SHOTS].tolist()
        assert labels == [self.at_home.get(spot, "") for spot in range(len(rows))]

    def compare(self):
        status, labelled = self.deployment.wait(), list(self.labelled().values())
        for generation in status.generations:
            self.made_with.setdefault(generation, self.in_force())
        listed = [(each.id, each.label, each.shots) for each in self.deployment.labels()]
        assert listed == [
            (n, self.facts[n].name, SHOTS * labelled.count(n)) for n in sorted(set(labelled))
        ]
        assert bool(status.new_classes) == any(self.facts[n].name == "ore" for n in labelled)
        newest = max(self.standardizations(), default=None)
        assert (status.standardization and status.standardization["id"]) == newest
        counting = [
            passed
            for check, passed, under in self.checks
            if not passed or under == [n for n in self.standardizations() if n < check]
        ]
        assert status.check_failed == (counting[-1:] == [False])
        assert (status.held, status.answers) == (self.held, SHOTS * len(self.spots))
        assert status.warnings == ()


@pytest.mark.parametrize("seed", range(int(os.environ.get("LIBSADAPT_TEST_SEEDS", "3"))))
def test_what_the_operator_said_stays_in_force(local, model, site, tmp_path, seed):
    day = Day(local, [model, sibling(model, tmp_path / "other", b"1234")], site, tmp_path, seed)
    steps = [name for name, count in STEPS.items() for _ in range(count)]
    day.draw.shuffle(steps)
    for step in ["shoot", *steps, "shoot"]:
        print(step)  # shown if it fails
        getattr(day, step)()
        day.compare()
    with pytest.raises(DeviceError, match="spectra to pull"):
        day.deployment.remove()
    day.pull()
    day.deployment.remove()
