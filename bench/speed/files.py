"""The CPU time of `convert`, `inspect` and `axis`, on one text file and on a thousand.

    python -m bench.speed.files [--beside CHECKOUT] [--rounds N]

The files are simulated shots of 2,048 channels, in folders of 5 labels with 10 samples each. Each
command runs as a process of its own. `--beside` also runs those of another checkout.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from libsadapt.simulation import Site, Survey, even_axis, simulate

HERE = Path(__file__).resolve().parents[2]
FILES, CHANNELS, LABELS, SHOTS = 1000, 2048, 5, 20
OUTPUTS = {"convert": "all.npz", "inspect": "page.html", "axis": "axis.txt"}


def write_files(folder: Path) -> Path:
    """Fill the folder, and give one of its files."""
    site = Site(even_axis(240, 460, CHANNELS), LABELS)
    spectra = simulate(site, Survey(FILES, shots=SHOTS))
    assert spectra.label is not None
    assert spectra.sample is not None
    for row, counts in enumerate(spectra.rows()):
        path = folder / spectra.label[row] / spectra.sample[row] / f"shot{row}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        table = np.column_stack([spectra.wavelength, counts])
        np.savetxt(path, table, ("%.3f", "%.1f"), "\t", header="Wavelength\tCounts", comments="")
    return Path(path)


def cpu_seconds(checkout: Path, command: str, given: Path, folder: Path) -> float:
    words = [sys.executable, "-m", "libsadapt", command, str(given), "--out", OUTPUTS[command]]
    path = os.pathsep.join(str(checkout.resolve() / part) for part in ("host_tools", "models"))
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        words, cwd=folder, env=os.environ | {"PYTHONPATH": path}, capture_output=True, check=True
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path)
    parser.add_argument("--rounds", type=int, default=3, help="the least time counts")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        inputs = {"1 file": write_files(folder / "shots"), f"{FILES:,} files": folder / "shots"}
        print("| command | input | CPU seconds |" + " beside |" * bool(options.beside))
        for command in OUTPUTS:
            checkouts = [HERE, *filter(None, [options.beside])]
            checkouts = [
                c for c in checkouts if (c / f"host_tools/libsadapt/cli/{command}.py").exists()
            ]
            for name, given in inputs.items():
                times = [
                    [cpu_seconds(checkout, command, given, folder) for checkout in checkouts]
                    for _ in range(options.rounds)
                ]
                cells = " | ".join(f"{least:.1f}" for least in np.min(times, axis=0))
                print(f"| `{command}` | {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
