"""What a deployment's everyday requests cost once it has given 130,000 answers.

    python -m bench.large_store out/large-store

The spectra are simulated, and the deployment is on this computer. Half of them are lone spectra,
and the others spots of ten shots. A command's time includes starting Python.
"""

import argparse
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bench.robustness.specimens import small_model, unseen_spectra
from libsadapt.client.session import Session
from libsadapt.deployment import Deployment, deploy
from libsadapt.devices.shell import LocalShell, words

BATCH, REPEATS = 1000, 3
# Linux counts the parent's memory in a child's peak, so a small parent starts each command.
MEASURED = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1e3)
"""


def fill(deployment: Deployment, answers: int) -> None:
    """With a check every 10,000 answers, and labels that one rollback has answered again."""
    spectra, random = unseen_spectra(), np.random.default_rng(0)
    standard = spectra.take(spectra.sample == spectra.sample[0])  # type: ignore[index]
    for first in range(deployment.wait().answers, answers, BATCH):
        rows = spectra.take(np.arange(BATCH) % len(spectra))
        counts = rows.rows() * random.uniform(0.9, 1.1, (BATCH, 1)).astype(np.float32)
        positions = np.arange(BATCH) % 10 if first // BATCH % 2 else None
        source = np.array([f"day {first // BATCH}/shot {n}.txt" for n in range(BATCH)])
        if last := first + BATCH >= answers:
            deployment.label(str(rows.label[0]), answers="1-5")  # type: ignore[index]
            deployment.retrain()
        deployment.submit(replace(rows, intensity=counts, shot=positions, source=source))
        if first % 10_000 == 0:
            deployment.check(standard)
            deployment.amend([first + 1], note="a wet face")
        if last:
            deployment.wait()
            deployment.roll_back(0)


def command(name: str, *arguments: object, repeats: int = REPEATS) -> None:
    """Print the quickest run's wall time, CPU time and peak memory."""
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        program = [sys.executable, "-m", "libsadapt", *map(str, arguments)]
        said = subprocess.check_output([sys.executable, "-c", MEASURED, *program], text=True)
        runs.append((time.perf_counter() - start, *map(float, said.split())))
    print("{:42} {:6.2f} s, {:6.2f} s of the host's CPU, {:4.0f} MB".format(name, *min(runs)))


def request(session: Session, name: str, **query: Any) -> None:
    """Print the quickest reply's wall time, as the app's history would wait for it."""
    runs = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        lines = session.request("log", spots=True, limit=50, **query)[1].splitlines()
        runs.append(time.perf_counter() - start)
    print(f"{name:42} {min(runs):6.2f} s, {len(lines)} spots")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder; the filled deployment stays in it")
    parser.add_argument("--answers", type=int, default=130_000)
    options = parser.parse_args()
    out = options.out.resolve()
    os.environ["LIBSADAPT_DATA"] = str(out / "device")
    shell = LocalShell()
    deploy(small_model(out / "model"), shell, idle=None)
    deployment = Deployment(shell)
    deployment.start()
    try:
        deployment.hold()
        fill(deployment, options.answers)
        deployment.stop()
        deployment.start()
        command("checks", "checks")
        command("status", "status")
        with shell.running(f"exec sh {words(deployment.folder / 'run')} attach") as process:
            session = Session(process)
            request(session, "the newest page of history", before=0)
            request(session, "an early page of history", before=1000)
            request(session, "a search that finds the oldest", before=0, search="day 0/")
            request(session, "a search that finds nothing", before=0, search="cheese")
        for name in ("shots.csv", "spots.csv", "day.npz"):
            (out / name).unlink(missing_ok=True)
        shots, spots = ("--out", out / "shots.csv"), ("--out", out / "spots.csv", "--per-spot")
        spectra = ("--spectra", out / "day.npz")
        command("first pull", "pull", *shots, "--again", repeats=1)
        command("first pull --per-spot", "pull", *spots, repeats=1)
        command("first pull --spectra", "pull", *spots, *spectra, repeats=1)
        command("pull --spectra, nothing new", "pull", *shots, *spectra)
        command("pull --per-spot --spectra, nothing new", "pull", *spots, *spectra)
        command("pull --report, nothing new", "pull", *shots, "--report", out / "report.html")
        status = deployment.status()
        print(f"{status.answers:,} answers; the runtime's peak was {status.peak_rss_mb:.0f} MB")
    finally:
        deployment.stop()


if __name__ == "__main__":
    main()
