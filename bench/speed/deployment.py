"""A deployment's own costs: from the inbox to a durable answer, flash, memory and a restart.

    python -m bench.speed.deployment CHECKOUT [--models FOLDER]

races a spot's way from the inbox to a stored answer beside another checkout of libsadapt. Each
builds its own runtime and trains its own model, which stays in FOLDER for the next race.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer

from bench.speed.race import OURS, Result, race
from bench.speed.tables import table
from bench.speed.workload import SITE_SEED, Workload, answer
from libsadapt import Bundle, Spectra
from libsadapt.client.session import Session
from libsadapt.deployment.inbox_file import inbox_files
from libsadapt.devices.build import build_runtime
from libsadapt.devices.local import LocalProcess
from libsadapt.simulation import Site, Survey, emslibs_axis, simulate

KEPT_BYTES = 10**9
# More than that holds, at 40,002 channels.
STREAM, PASSES, CHUNK = 2400, 3, 600
BACKLOG, SINGLES, RESTARTS, SPOT = 240, 40, 15, 10
POLL_SECONDS = 2e-4
RACED_SPOTS = 200
# Run by each checkout, so it uses only what every release has.
PREPARE = f"""
import os, sys
from libsadapt import train
from libsadapt.devices.build import build_runtime
from libsadapt.simulation import Site, Survey, emslibs_axis, simulate
if not os.path.exists(sys.argv[1]):
    train(simulate(Site(emslibs_axis(), seed={SITE_SEED}), Survey(600)), out=sys.argv[1])
print(build_runtime())
"""


@contextmanager
def _deployed(runtime: Path, bundle: Bundle, folder: Path) -> Iterator[Session]:
    options = ["--state", f"{folder}/state", "--inbox", f"{folder}/inbox", "--idle", "never"]
    options += ["--kept-bytes", str(KEPT_BYTES)]
    process = LocalProcess([runtime, bundle.path, *options])
    try:
        session = Session(process)
        session.set_axis(bundle.wavelength)
        yield session
    finally:
        process.kill()


def _through_inbox(folder: Path, spectra: Spectra) -> float:
    """Seconds from the files' arrival until the last is gone, and so its answers are stored."""
    inbox, names = folder / "inbox", []
    for place, (_, content) in enumerate(inbox_files(spectra)):
        names.append(f"{place:06}")
        (inbox / names[-1]).write_bytes(content)
    start = time.perf_counter()
    for name in names:
        (inbox / name).rename(inbox / f"{name}.libs")
    while (inbox / f"{names[-1]}.libs").exists() or any((inbox / ".taken").iterdir()):
        time.sleep(POLL_SECONDS)
    return time.perf_counter() - start


class Waits(NamedTuple):
    """Milliseconds for each of a run of requests, before and after the new weights were ready."""

    working: list[float]
    storing: list[float]


def _waits_while_retraining(session: Session) -> Waits | None:
    before, waits = session.status()["generation"], Waits([], [])
    session.request("adapt", background=True)
    while True:
        start = time.perf_counter()
        status = session.status()
        wait = 1000 * (time.perf_counter() - start)
        (waits.working if status["generation"] == before else waits.storing).append(wait)
        if not status["adapting"]:
            codes = [each["code"] for each in status["decisions"][-1]["findings"]]
            return waits if "retrained" in codes and waits.storing else None


def _bytes_written(session: Session) -> int:
    """As the kernel counts them on their way to the disk: whole pages, without its own journal."""
    facts = Path(f"/proc/{session.status()['pid']}/io").read_text().split()
    return int(facts[facts.index("write_bytes:") + 1])


def run(work: Workload) -> Result:
    bundle, folder = work.bundle(), work.folder / "deployment"
    stream = work.drifting(STREAM)
    stream = replace(stream, intensity=stream.rows())
    lone, size = replace(stream.take(slice(-SINGLES, None)), shot=None), stream.rows(0, 1).nbytes
    runtime, waits = build_runtime(), []
    with _deployed(runtime, bundle, folder) as session:
        for done, start in enumerate(list(range(0, STREAM, CHUNK)) * PASSES):
            _through_inbox(folder, stream.take(slice(start, start + CHUNK)))
            # A label is sure to cause a retraining, which a drift that is corrected may not.
            first, label = done * CHUNK + 1, str(np.asarray(stream.label)[start])
            session.request("label", label=label, answers=[[first, first]])
            waits.append(_waits_while_retraining(session))
        status, written = session.status(), _bytes_written(session)

        def single() -> float:
            return 1000 * float(
                np.median(
                    [_through_inbox(folder, lone.take(slice(n, n + 1))) for n in range(SINGLES)]
                )
            )

        def spot() -> float:
            shots = replace(stream.take(slice(-SPOT, None)), shot=np.arange(SPOT))
            return (
                1000 * float(np.median([_through_inbox(folder, shots) for _ in range(SPOT)])) / SPOT
            )

        def backlog() -> float:
            return 1000 * _through_inbox(folder, stream.take(slice(-BACKLOG, None))) / BACKLOG

        single()
        written_singly = _bytes_written(session) - written
        measures = race(
            {
                "one shot a file": single,
                "a spot of ten, for each shot": spot,
                "a backlog, for each shot": backlog,
            },
            3,
        )

    starts = []
    for _ in range(RESTARTS):
        began = time.perf_counter()
        with _deployed(runtime, bundle, folder) as session:
            answer(session, lone.rows(0, 1))
            starts.append(1000 * (time.perf_counter() - began))
            # So that the restarts fall at different distances from a checkpoint.
            answer(session, lone.rows(0, 11))
    shutil.rmtree(folder)

    flash = written / (PASSES * STREAM * size), written_singly / (SINGLES * size)
    result = Result("A deployment, from the inbox to a stored answer", "ms", measures)
    result.notes.append(
        f"With {status['kept']['bytes'] / 1e6:,.0f} MB of kept spectra, the first answer after "
        f"a kill takes {np.median(starts):.0f} ms from the start, and {max(starts):.0f} at most. "
        f"Flash takes {flash[0]:.2f} times each spectrum's size, adaptations included, and "
        f"{flash[1]:.2f} times with one shot a file. "
        f"Peak memory is {status['peak_rss_mb']:.1f} MB."
    )
    if not (retrainings := [each for each in waits if each]):
        raise SystemExit("the stream caused no retraining, so no wait was measured")
    working = max(wait for each in retrainings for wait in each.working)
    storing = max(wait for each in retrainings for wait in each.storing)
    result.notes.append(
        f"In {len(retrainings)} background retrainings a request waited {working:.1f} ms at most, "
        f"and {storing:.1f} ms if it came while the new generation was being stored."
    )
    result.goals["a wait of at most 5 ms"] = max(working, storing) <= 5
    result.goals["first answer within 100 ms"] = max(starts) <= 100
    result.goals["at most 1.5 times the spectrum written"] = max(flash) <= 1.5
    result.goals["at most 40 MB"] = status["peak_rss_mb"] <= 40
    return result


def _runtime_of(checkout: Path, model: Path) -> Path:
    """The checkout's runtime, once it has trained `model`."""
    sources = os.pathsep.join(str(checkout / part) for part in ("host_tools", "models"))
    command = [sys.executable, "-c", PREPARE, str(model)]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": sources}, text=True)
    return Path(printed.splitlines()[-1])


def main(checkout: Path, models: Path = Path("out/inbox-race")) -> None:
    """They take turns spot by spot, since a disk's times vary severalfold within a minute."""
    checkouts = {OURS: Path(__file__).parents[2], str(checkout): checkout.resolve()}
    site = Site(emslibs_axis(), seed=SITE_SEED)
    shots = simulate(site, Survey(SPOT * (RACED_SPOTS + 1), SPOT, seed=1, bursts=True))
    shots = replace(shots, intensity=shots.rows())

    def turn(folder: Path, starts: Iterator[int]) -> float:
        start = next(starts)
        spot = replace(shots.take(slice(start, start + SPOT)), shot=np.arange(SPOT))
        return 1000 * _through_inbox(folder, spot) / SPOT

    models.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as running:
        turns = {}
        for place, (name, root) in enumerate(checkouts.items()):
            model, folder = models / f"{place}-{root.name}", Path(scratch, str(place))
            running.enter_context(_deployed(_runtime_of(root, model), Bundle.open(model), folder))
            turns[name] = partial(turn, folder, iter(range(0, len(shots), SPOT)))
        measures = race(turns, RACED_SPOTS)
    print(table(Result("A spot of ten, from the inbox to a stored answer", "ms a shot", measures)))


if __name__ == "__main__":
    typer.run(main)
