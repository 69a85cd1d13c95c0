"""Figures 1 to 3 and table 1 of Kontolati et al. (2021), and the time to train at their size.

python -m bench.kontolati [CHEMCAM_FOLDER] [--out DIR]

The folder is ChemCam's calibration set: SAMPLE/TIME_ccs.csv, and the table of compositions.
Without it, a set of the paper's size is simulated in that layout and read back.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

import libsadapt
from bench.oxides import print_scores
from libsadapt.jobs.evaluate import evaluate
from libsadapt.jobs.train import Preset
from libsadapt.reading import ReadOptions
from libsadapt.simulation import Site, Survey, chemcam_axis, simulate
from libsadapt.simulation.layouts import CHEMCAM_TABLE, write_chemcam_calibration
from libsadapt.spectra import Preparation, Spectra
from libsadapt.spectra.preparation import CHEMCAM_DUST_SHOTS, CHEMCAM_SPANS

SAMPLES, HELD_OUT = 426, 140
PRESETS: tuple[Preset, ...] = ("paper", "field")
CHEMCAM = Preparation(keep=CHEMCAM_SPANS, by_detector=True, drop_first=CHEMCAM_DUST_SHOTS)


def read_calibration(folder: Path, table: Path) -> Spectra:
    """One mean spectrum for each sample that has a composition."""
    options = ReadOptions(labels=table, folders="sample", average="sample")
    spectra = libsadapt.read(folder, options=options, preparation=CHEMCAM)
    spectra = spectra.take(np.isfinite(np.asarray(spectra.composition)).any(axis=1))
    return replace(
        spectra, intensity=spectra.rows(), label=None, name="ChemCam's calibration layout"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--table", type=Path, help=f"by default, {CHEMCAM_TABLE} in the folder")
    parser.add_argument("--out", type=Path, default=Path("build/kontolati"))
    parser.add_argument("--seed", type=int, default=100)
    # The real set's five spots of 50 shots would be 5 GB of text.
    parser.add_argument("--spots", type=int, default=1, help="of each simulated sample")
    parser.add_argument("--shots", type=int, default=10, help="at each simulated spot")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = args.folder or Path(scratch, "calibration")
        if args.folder is None:
            shots = args.spots * args.shots
            made = simulate(Site(chemcam_axis(), seed=args.seed), Survey(SAMPLES * shots, shots))
            write_chemcam_calibration(made, folder, args.spots)
        spectra = read_calibration(folder, args.table or folder / CHEMCAM_TABLE)
        order = np.random.default_rng(args.seed).permutation(len(spectra))
        held = order < len(spectra) * HELD_OUT // SAMPLES

        for preset in PRESETS:
            evaluation = evaluate(
                spectra.take(~held),
                test=spectra.take(held),
                out=args.out / preset,
                preset=preset,
                seed=args.seed,
                preparation=CHEMCAM,
                classes=False,
            )
            print_scores(evaluation)
            print(f"figures: {args.out / preset / 'report.html'}")
            began, used = time.perf_counter(), time.process_time()
            model = libsadapt.train(
                spectra,
                out=Path(scratch, preset),
                preset=preset,
                seed=args.seed,
                preparation=CHEMCAM,
            )
            print(
                f"train on {len(spectra)} x {len(model.wavelength):,}, export included: "
                f"{time.perf_counter() - began:.0f} s, {time.process_time() - used:.0f} s of CPU; "
                f"{model.manifest['density']['validation']}",
                flush=True,
            )


if __name__ == "__main__":
    main()
