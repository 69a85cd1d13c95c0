"""The time that each command takes, on a small input and on a large one.

    python -m bench.speed.commands [--beside CHECKOUT] [--only files model deployment]

All spectra are simulated. Each command runs as a process of its own, so starting Python counts,
and so does the CPU time of a deployment's runtime. `--beside` takes turns with another checkout,
which trains and deploys a model of its own. `python -m bench.speed --only harness` times `stream`.
"""

import argparse
import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from libsadapt.simulation import Site, Survey, even_axis, simulate
from libsadapt.spectra import Spectra

HERE = Path(__file__).resolve().parents[2]
FILES, TRAINING, BATCH = 1000, 1500, 1000
UNKNOWN_COMMAND, CHECK_FAILED = 2, 3
# In /proc/PID/stat, after the program's name.
USER_TICKS, SYSTEM_TICKS = 11, 12


@dataclass(frozen=True)
class Row:
    """A command to time.

    Args:
        fresh: a file to delete before it.
        before: a command to run before it, and `undo` one to run after it. Neither is timed.
    """

    name: str
    given: str
    command: str
    fresh: str = ""
    before: str = ""
    undo: str = ""


Rows = Generator[Row, None, None]


class Checkout:
    """A release's commands, in a folder of their own. The inputs are in the folder above."""

    def __init__(self, root: Path, folder: Path) -> None:
        self.folder = folder
        folder.mkdir(exist_ok=True)
        path = os.pathsep.join(str(root.resolve() / part) for part in ("host_tools", "models"))
        self._environment = os.environ | {
            "PYTHONPATH": path,
            "LIBSADAPT_DATA": str(folder / "data"),
        }

    def run(self, command: str, *, optional: bool = False) -> bool:
        """False if it is `optional`, and this release lacks it."""
        words = [sys.executable, "-m", "libsadapt", *shlex.split(command)]
        done = subprocess.run(
            words, cwd=self.folder, env=self._environment, capture_output=True, check=False
        )
        if optional and done.returncode == UNKNOWN_COMMAND:
            return False
        if done.returncode not in (0, CHECK_FAILED):
            raise SystemExit(f"`{command[:80]}` failed: {done.stderr.decode()}")
        return True

    def seconds(self, row: Row, *, optional: bool) -> tuple[float, float]:
        """The CPU time and the wall time. NaN if it lacks the command."""
        if row.fresh:
            (self.folder / row.fresh).unlink(missing_ok=True)
        if row.before and not self.run(row.before, optional=optional):
            return np.nan, np.nan
        cpu, wall = self._cpu(), time.perf_counter()
        if not self.run(row.command, optional=optional):
            return np.nan, np.nan
        taken = self._cpu() - cpu, time.perf_counter() - wall
        if row.undo:
            self.run(row.undo)
        return taken

    def _cpu(self) -> float:
        """Of the commands so far, and of the runtime, which is detached from them."""
        used, ticks = resource.getrusage(resource.RUSAGE_CHILDREN), 0
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (process / "exe").readlink().is_relative_to(self.folder):
                    fields = (process / "stat").read_text().rpartition(")")[2].split()
                    ticks += int(fields[USER_TICKS]) + int(fields[SYSTEM_TICKS])
        return used.ru_utime + used.ru_stime + ticks / os.sysconf("SC_CLK_TCK")


def save(path: Path, spectra: Spectra, tilt: float = 0) -> None:
    """As a plain .npz, which every release reads. `tilt` changes the response along the axis."""
    response = 1 + tilt * np.linspace(-1, 1, len(spectra.wavelength), dtype=np.float32)
    arrays = {key: getattr(spectra, key) for key in ("label", "sample", "composition", "oxides")}
    np.savez(path, intensity=spectra.rows() * response, wavelength=spectra.wavelength, **arrays)


def file_rows(folder: Path, _: Sequence[Checkout], __: int) -> Rows:
    """Shots of 2,048 channels, in folders of 5 labels with 10 samples each."""
    spectra = simulate(Site(even_axis(240, 460, 2048), 5), Survey(FILES, shots=20))
    assert spectra.label is not None
    assert spectra.sample is not None
    for row, counts in enumerate(spectra.rows()):
        path = folder / "shots" / spectra.label[row] / spectra.sample[row] / f"shot{row}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        table = np.column_stack([spectra.wavelength, counts])
        np.savetxt(path, table, ("%.3f", "%.1f"), "\t", header="Wavelength\tCounts", comments="")
    yield Row("--help", "", "--help")
    for command, out in {"convert": "all.npz", "inspect": "page.html", "axis": "axis.txt"}.items():
        yield Row(command, "1 text file", f"{command} {shlex.quote(str(path))} --out {out}")
        yield Row(command, f"{FILES:,} text files", f"{command} ../shots --out {out}")


def model_rows(folder: Path, checkouts: Sequence[Checkout], _: int) -> Rows:
    """Spectra of 8,192 channels, as `libsadapt simulate` makes them."""
    for checkout in checkouts:
        checkout.run(f"simulate --spectra {TRAINING} --out train.npz --overwrite")
        for count in (10, 5000):
            checkout.run(f"simulate --spectra {count} --seed 1 --out {count}.npz --overwrite")
        # This also builds whatever is built on first use.
        checkout.run("train train.npz --out model")
    given = f"{TRAINING:,} spectra"
    yield Row("train", given, "train train.npz --out model --overwrite")
    yield Row("evaluate", given, "evaluate train.npz --out scores")
    for count in (10, 5000):
        given, scores = f"{count:,} spectra", f"--out scores-{count}"
        yield Row("predict --per-spot", given, f"predict model {count}.npz --per-spot --out p.csv")
        yield Row("evaluate --model", given, f"evaluate {count}.npz --model model {scores}")


def deployment_rows(folder: Path, checkouts: Sequence[Checkout], answers: int) -> Rows:
    """A started deployment on this computer, with spots of ten shots of 1,024 channels."""
    site = Site(even_axis(240, 850, 1024), classes=4)
    training, field = (simulate(site, Survey(n, seed=k)) for k, n in enumerate((600, BATCH)))
    assert training.sample is not None
    assert field.sample is not None
    assert field.composition is not None
    save(folder / "small.npz", training)
    save(folder / "field.npz", field)
    standards = np.unique(training.sample)[:3]
    save(folder / "check.npz", training.take(training.sample == standards[0]))
    save(folder / "standards.npz", training.take(np.isin(training.sample, standards)), 0.3)
    assayed = np.unique(field.sample, return_index=True)[1][:5]
    lines = [
        ["sample", *field.oxides],
        *([field.sample[k], *field.composition[k]] for k in assayed),
    ]
    (folder / "assays.csv").write_text("".join(f"{','.join(map(str, one))}\n" for one in lines))
    try:
        for checkout in checkouts:
            for command in ("train ../small.npz --out small", "deploy small", "start", "hold"):
                checkout.run(command)
        for before, count in ((0, BATCH), (BATCH, answers)):
            for checkout in checkouts:
                inputs = "../field.npz " * ((count - before) // BATCH)
                checkout.run(f"submit {inputs} --spot sample --wait")
            yield from _deployment_commands(f"{count:,} answers")
    finally:
        for checkout in checkouts:
            checkout.run("stop")


def _deployment_commands(given: str) -> Rows:
    shots, spots = "pull --out shots.csv", "pull --out spots.csv --per-spot"
    yield Row("status", given, "status")
    yield Row("pull, the first", given, f"{shots} --again", fresh="shots.csv")
    yield Row("pull --per-spot, the first", given, f"{spots} --again", fresh="spots.csv")
    yield Row("pull --per-spot, nothing new", given, spots, before=spots)
    yield Row("pull --report, nothing new", given, f"{shots} --report report.html", before=shots)
    yield Row("amend", given, "amend --answers 1-10 --note wet", undo="amend --answers 1 --note ''")
    yield Row("pull --per-spot, one amended", given, spots, before="amend --answers 1 --note dry")
    yield Row("check", given, "check ../check.npz")
    yield Row("assay", given, "assay ../assays.csv", undo="assay --undo")
    yield Row("standardize", given, "standardize ../standards.npz", undo="standardize --undo")


GROUPS = {"files": file_rows, "model": model_rows, "deployment": deployment_rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--commands", nargs="+", help="only the rows that begin so")
    parser.add_argument("--rounds", type=int, default=3, help="the least time counts")
    parser.add_argument("--answers", type=int, default=130_000, help="of the large deployment")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        roots = filter(None, (HERE, options.beside))
        checkouts = [Checkout(root, folder / str(k)) for k, root in enumerate(roots)]
        beside = " beside, CPU s | wall s | CPU over beside |" * bool(options.beside)
        print(f"| command | input | CPU s | wall s |{beside}")
        for group in options.only:
            with closing(GROUPS[group](folder, checkouts, options.answers)) as rows:
                for row in rows:
                    if row.name.startswith(tuple(options.commands or [""])):
                        print(_timed(row, checkouts, options.rounds), flush=True)


def _timed(row: Row, checkouts: Sequence[Checkout], rounds: int) -> str:
    turns = [
        [one.seconds(row, optional=one is not checkouts[0]) for one in checkouts]
        for _ in range(rounds)
    ]
    least = np.min(turns, axis=0)
    figures = [*least.ravel(), *(least[0, 0] / least[1:, 0])]
    cells = " | ".join("–" if np.isnan(figure) else f"{figure:.2f}" for figure in figures)
    return f"| `{row.name}` | {row.given} | {cells} |"


if __name__ == "__main__":
    main()
