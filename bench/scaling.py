"""How the time and memory of `train` grow with the spectra, on one thread.

python -m bench.scaling [--sizes 5000 20000 50000] [--presets field paper]

The spectra are simulated into an EMSLIBS training file: 8 GB of temporary space at 50,000.
"""

import argparse
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Literal

import libsadapt
from libsadapt.simulation import Site, Survey, even_axis, simulate
from libsadapt.simulation.layouts import write_emslibs

SHOTS = 500
ONE_THREAD = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS")


def write_file(folder: Path, size: int, channels: int) -> None:
    site = Site(even_axis(200.0, 1000.02, channels))
    write_emslibs(simulate(site, Survey(size, SHOTS)), None, folder)


def cost(file: Path, size: int, preset: Literal["field", "paper"]) -> tuple[float, float]:
    """This process's CPU seconds and peak gigabytes, once it has trained on the first rows."""
    spectra = libsadapt.read(file).take(slice(size))
    libsadapt.train(spectra, out=file.parent / f"{preset}-{size}", preset=preset)
    return time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[5000, 20_000, 50_000])
    parser.add_argument("--presets", nargs="+", default=["field", "paper"])
    parser.add_argument("--channels", type=int, default=40_002)
    arguments = parser.parse_args()
    os.environ.update(dict.fromkeys(ONE_THREAD, "1"))

    # A process for each job, so that no peak carries over.
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as temporary, pool:
        folder = Path(temporary) / "emslibs"
        pool.submit(write_file, folder, max(arguments.sizes), arguments.channels).result()
        print(f"| preset | spectra | CPU seconds | peak memory (GB) |\n|{' --- |' * 4}")
        for preset in arguments.presets:
            for size in arguments.sizes:
                seconds, peak = pool.submit(cost, folder / "train.h5", size, preset).result()
                print(f"| `{preset}` | {size:,} | {seconds:.0f} | {peak:.2f} |", flush=True)


if __name__ == "__main__":
    main()
