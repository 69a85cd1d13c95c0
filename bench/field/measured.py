"""Standardizing, checking, new classes and reasons, on measured spectra."""

import re
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

import libsadapt
from bench.adaptation.methods import trained
from bench.field.running import session_with
from libsadapt.arrays import Indices, Names
from libsadapt.bundle import Bundle
from libsadapt.client.protocol import Fields
from libsadapt.client.session import Session, rows_in_frame
from libsadapt.client.standards import check
from libsadapt.deployment.labels import label_spectra
from libsadapt.errors import InputError
from libsadapt.spectra import Spectra
from libsadapt.training.by_sample import deal_folds

DATA = Path(__file__).resolve().parents[3] / "shared/data"
SHOTS = 20
DRAWS = 8
FOLDS = 3


def alloys() -> tuple[Spectra, Spectra, Names, Indices]:
    """The first shots; the later ones that are lit, their labels, and their places in a run."""
    first = libsadapt.read(DATA / "chemicam/alloys_first.npz")
    path = DATA / "chemicam/alloys_later.npz"
    later = libsadapt.read(path).take(np.load(path)["lit"])
    label = np.asarray(later.label)
    place = np.zeros(len(later), np.int64)
    for name in np.unique(label):
        place[label == name] = np.arange(np.count_nonzero(label == name))
    return first, later, label, place


def standardize_alloys(models: Path, seed: int) -> None:
    """Three alloys' later shots as standards, and the next shots of the other eight."""
    first, later, label, place = alloys()
    bundle, rng = trained(first, models / "alloys"), np.random.default_rng(seed)
    zinc = bundle.oxides.index("Zn")
    print("\nalloys (measured): accuracy, Zn's RMSE and coverage; without, and with, standards")
    for _ in range(DRAWS):
        chosen = rng.choice(np.unique(label), 3, replace=False)
        standards = later.take(np.isin(label, chosen) & (place >= 180) & (place < 180 + SHOTS))
        others = later.take(~np.isin(label, chosen) & (place >= 180 + SHOTS))
        truth = others.contents(["Zn"])[:, 0]
        known = np.isfinite(truth)
        line = f"  {', '.join(chosen):26}"
        for given in ([], [standards]):
            try:
                said = libsadapt.predict(bundle, others, standards=given)
            except InputError as refusal:
                line += f"  {refusal}"
                continue
            content, low, high = (
                np.asarray(a)[:, zinc] for a in (said.content, said.low, said.high)
            )
            error = np.sqrt(np.square(content - truth)[known].mean())
            covered = ((low <= truth) & (truth <= high))[known].mean()
            line += f"  {np.mean(said.label == others.label):6.1%} {error:5.2f} {covered:6.1%}"
        print(line, flush=True)


def check_rocks(models: Path, seed: int) -> None:
    """False alarms: each rock is checked, by one spectrum, on a model that never saw it."""
    rocks = libsadapt.read(DATA / "csa_planetary/csa_planetary.npz")
    certified = np.isfinite(rocks.contents(rocks.oxides)).any(axis=1)
    rocks = replace(rocks, label=None).take(np.flatnonzero(certified))
    sample = np.unique(np.asarray(rocks.sample), return_inverse=True)[1]
    fold = deal_folds(sample, FOLDS, np.random.default_rng(seed))
    codes: Counter[str] = Counter()
    for held in range(FOLDS):
        bundle = trained(rocks.take(fold != held), models / f"rocks-{seed}-{held}")
        with session_with(bundle) as session:
            for each in np.unique(sample[fold == held]):
                codes[check(session, [rocks.take(sample == each)])["code"]] += 1
    print(f"\nrocks (measured), checks of one unseen rock: {dict(codes)}")


def entries(session: Session, spectra: Spectra) -> list[Fields]:
    """A deployed runtime's answers, which can name a class that the bundle lacks."""
    session.set_axis(spectra.wavelength)
    size, answers = rows_in_frame(len(spectra.wavelength)), []
    for start in range(0, len(spectra), size):
        session.send_rows("answer", spectra.rows(start, start + size))
        answers += session.receive()[0]["answers"]
    return answers


def after_adding(bundle: Bundle, name: str, shots: Spectra | None, stream: Spectra) -> list[Fields]:
    with tempfile.TemporaryDirectory() as state, session_with(bundle, "--state", state) as session:
        if shots is not None:
            label_spectra(session, [shots], label=name, new=True)
            session.adapt()
        return entries(session, stream)


def add_alloys(models: Path, _seed: int) -> None:
    """Each alloy is left out of training, and added from the 20 shots that come next."""
    first, later, label, place = alloys()
    first = replace(first, composition=None, oxides=())
    next_shots = (place >= SHOTS) & (place < 100)
    stream, truth = later.take(next_shots), label[next_shots]
    print("\nalloys (measured), each added: its next 80 shots named, and novel; the others' change")
    rows = []
    for name in np.unique(label).tolist():
        bundle = trained(first.take(first.label != name), models / f"without-{name}")
        shots = later.take((label == name) & (place < SHOTS))
        before, after = (after_adding(bundle, name, given, stream) for given in (None, shots))
        was, now = (np.array([e.get("label") for e in each]) == truth for each in (before, after))
        own, novel = truth == name, np.array([entry.get("novel", False) for entry in after])
        rows.append([now[own].mean(), novel[own].mean(), now[~own].mean() - was[~own].mean()])
        print("  {:10}{:7.1%}{:7.1%}{:+7.1%}".format(name, *rows[-1]), flush=True)
    print("  {:10}{:7.1%}{:7.1%}{:+7.1%}".format("mean", *np.mean(rows, axis=0)))


def explain_metals(models: Path, _seed: int) -> None:
    """Whose lines are given as the reasons for each metal, in training and on later days."""
    metals = libsadapt.read(DATA / "andor_metals/train.npz")
    bundle = trained(metals, models / "metals")
    later = libsadapt.read(DATA / "andor_metals/later.npz")
    print("\nmetals (measured): a right answer's first reason is its own line; all named ones")
    for title, spectra in (("training", metals.take(slice(None, None, 8))), ("later", later)):
        said = libsadapt.predict(bundle, spectra, explain=True)
        assert said.reasons is not None
        for metal in bundle.classes:
            rows = (said.label == metal) & (spectra.label == metal) & (said.status != "weak")
            lines = [text.rsplit(": ", 1)[1] for text in said.reasons[rows]]
            named = [symbol for text in lines for symbol in re.findall(r"([A-Z][a-z]?) I", text)]
            first = sum(text.startswith(f"{metal} I") for text in lines)
            print(
                f"  {title:9}{metal}: {first} of {len(lines)}; {named.count(metal)} of {len(named)}"
            )
