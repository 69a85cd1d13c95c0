"""Contestants take turns, so that a noisy moment falls on all of them alike."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

OURS = "libsadapt"
ROUNDS = 9

# One turn, which gives its own measure.
Turn = Callable[[], float]


@dataclass(frozen=True)
class Measure:
    """A median over rounds, and their quartiles."""

    median: float
    low: float
    high: float


@dataclass
class Result:
    """One kind of work. `goals` says of each goal whether it was met."""

    work: str
    unit: str
    measures: dict[str, Measure]
    notes: list[str] = field(default_factory=list)
    goals: dict[str, bool] = field(default_factory=dict)

    def ratio(self, peer: str) -> float:
        """The peer's median over ours."""
        return self.measures[peer].median / self.measures[OURS].median

    def must_lead(self, peer: str, times: float = 1) -> None:
        """Add the goal of being so many times faster than a peer, if it ran."""
        if peer in self.measures:
            goal = f"ahead of {peer}" if times == 1 else f"{times:g} times {peer}"
            self.goals[goal] = self.ratio(peer) >= times


def race(turns: Mapping[str, Turn], rounds: int = ROUNDS) -> dict[str, Measure]:
    """Each contestant's measure, after a turn to warm up."""
    taken = np.array([[turn() for turn in turns.values()] for _ in range(rounds + 1)])[1:]
    quartiles = np.percentile(taken, [50, 25, 75], axis=0).T.tolist()
    return {name: Measure(*values) for name, values in zip(turns, quartiles, strict=True)}


def timed(
    call: Callable[[], object], count: int, before: Callable[[], object] = lambda: None
) -> Turn:
    """A turn that gives the median of `count` calls, in µs. `before` is not timed."""

    def turn() -> float:
        times = []
        for _ in range(count):
            before()
            start = time.perf_counter_ns()
            call()
            times.append(time.perf_counter_ns() - start)
        return float(np.median(times)) / 1000

    return turn
