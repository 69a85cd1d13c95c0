"""A device follows measured alloys, and a new model is trained on what it brings home.

python -m bench.home ../shared/data/chemicam out/home
"""

import argparse
import csv
import os
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import libsadapt
from bench.adaptation.streams import Shots
from libsadapt.bundle import Bundle
from libsadapt.deployment import Deployment, deploy, open_deployment
from libsadapt.spectra import Spectra

NEXT_SHOTS = 440


@dataclass(frozen=True)
class Score:
    """Shares of the lit shots: named right, unwarned, and both unwarned and wrong."""

    right: float
    unwarned: float
    misleading: float

    @classmethod
    def of(cls, labels: list[str], warnings: list[str], shots: Shots) -> "Score":
        right, unwarned = np.array(labels) == shots.label, np.array(warnings) == ""
        return cls(*(float(x[shots.lit].mean()) for x in (right, unwarned, unwarned & ~right)))


def unnamed(shots: Shots) -> Spectra:
    """As an instrument gives them."""
    return replace(shots.spectra, label=None, composition=None, oxides=())


def answered(deployment: Deployment, shots: Shots, table: Path) -> Score:
    """What a running deployment makes of some shots."""
    deployment.submit(unnamed(shots))
    deployment.wait()
    deployment.pull(table)
    with table.open(newline="") as file:
        rows = list(csv.DictReader(file))[-len(shots.lit) :]
    return Score.of([row["label"] for row in rows], [row["warning"] for row in rows], shots)


def predicted(model: Path, shots: Shots) -> Score:
    """What a model makes of them as it was trained."""
    answers = libsadapt.predict(model, unnamed(shots))
    return Score.of(list(np.asarray(answers.label)), list(np.asarray(answers.warning)), shots)


def bring_home(folder: Path, old: Path, out: Path, day: int, labels: int = 0) -> dict[str, Score]:
    """The scores on the shots after the first `day`. The new model is left in `out/new`.

    The operator labels five shots at each of `labels` moments, and names them as a sample.
    """
    first, later = (Shots.read(folder / f"alloys_{part}.npz") for part in ("first", "later"))
    shots, following = later.take(np.arange(day)), later.take(day + np.arange(NEXT_SHOTS))
    deploy(old, "local", idle=float("inf"))
    with open_deployment("local") as deployment:
        try:
            deployment.start()
            deployment.submit(unnamed(shots))
            deployment.wait()
            for first_row in (
                np.linspace(day - 10, 0, labels, endpoint=False).astype(int) // 10 * 10
            ):
                rows = first_row + np.flatnonzero(
                    shots.label[first_row:][:5] == shots.label[first_row]
                )
                deployment.label(shots.label[first_row], answers=rows + 1)
                deployment.amend(rows + 1, sample=f"field {first_row}")
            deployment.pull(out / "day.csv", spectra=out / "day.npz")
            scores = {"the device": answered(deployment, following, out / "day.csv")}
            deployment.remove(force=True)
            libsadapt.train(first.spectra, out / "day.npz", out=out / "new", overwrite=True)
            scores["the old model"] = predicted(old, following)
            scores["the new model"] = predicted(out / "new", following)
            deploy(out / "new", "local", idle=float("inf"))
            deployment.start()
            scores["a new device"] = answered(deployment, following, out / "next.csv")
        finally:
            deployment.remove(force=True)
    return scores


def validation(model: Path) -> float:
    """The accuracy that `train` announced."""
    return float(Bundle.open(model).manifest["classifier"]["validation"]["accuracy"])


def main() -> None:
    """For days of several lengths."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--days", type=int, nargs="+", default=[1100, 2200, 3300])
    parser.add_argument("--labels", type=int, default=0, help="how often five shots are labelled")
    options = parser.parse_args()
    if not (old := options.out / "old").exists():
        libsadapt.train(Shots.read(options.data / "alloys_first.npz").spectra, out=old)
    for day in options.days:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["LIBSADAPT_DATA"] = scratch
            scores = bring_home(options.data, old, Path(scratch), day, options.labels)
            new = Bundle.open(Path(scratch, "new"))
            print(
                f"After {day} shots, {new.manifest['model_labelled']} used; "
                f"validation {validation(old):.1%} before, {validation(new.path):.1%} after"
            )
        for name, score in scores.items():
            print(
                f"  {name:14} {score.right:6.1%} right, {score.unwarned:6.1%} unwarned, "
                f"{score.misleading:5.1%} unwarned and wrong"
            )


if __name__ == "__main__":
    main()
