"""Runs the commands of docs/day.md on simulated rocks."""

import json
import re
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import libsadapt
from libsadapt import cli
from libsadapt.progress import log
from libsadapt.reading.writing import write_npz
from libsadapt.simulation import Drift
from libsadapt.spectra.merging import stacked
from tests.deployment.conftest import rows_of
from tests.field.shots import field, standards, stranger
from tests.reading import files

PAGE = Path(__file__).resolve().parents[2] / "docs/day.md"
AFTERNOON = Drift(shift=0.5, fouling=1.5, course="abrupt")


def save(path, spectra):
    files.ocean_rows(path, spectra.wavelength, spectra.rows().round(1))


def test_the_day(local, tmp_path, monkeypatch, capsys, model, site, training):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(model, "model")
    write_npz(training, "training.npz")
    [morning], (afternoon, *three) = standards(site, 1), standards(site, 4, AFTERNOON)
    for folder, shot in (("morning", [morning]), ("afternoon", [afternoon]), ("standards", three)):
        for standard in shot:
            save(Path(folder, standard.sample[0], "spot1.txt"), standard)
    rocks, ore = field(site, count=80), stranger(site)
    save(Path("outcrop/a.txt"), rocks.take(np.flatnonzero(rocks.label == "granite")[:10]))
    save(Path("outcrop/b.txt"), rocks.take(np.flatnonzero(rocks.label == "shale")[:10]))
    save(Path("vein/spot1.txt"), ore.take(slice(20)))
    granite = rocks.contents(["SiO2"])[rocks.label == "granite"][:10].mean()
    Path("assays.csv").write_text(f"sample,SiO2\nG-1,{granite:.1f}\n")
    unseen = field(site).take(slice(120))
    later = replace(ore.take(slice(20, None)), label=["ore"] * 40, composition=None, oxides=())
    write_npz(stacked([unseen, later], "known"), "known.npz")

    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)
    said = {}
    for line in re.findall(r"^libsadapt .*", PAGE.read_text(), re.MULTILINE):
        monkeypatch.setattr(sys, "argv", shlex.split(line, comments=True))
        monkeypatch.setattr(log, "handlers", [])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        said[sys.argv[1]] = capsys.readouterr().out
        assert stop.value.code == (3 if "exits with 3" in line else 0), (line, said[sys.argv[1]])

    assert "granite rather than" in said["explain"]
    assert "shift 0.5" in said["standardize"] or "shift 0.4" in said["standardize"]
    assert re.findall("passed|FAILED", said["checks"]) == ["passed", "FAILED", "passed"]
    assert Path("checks.html").is_file()
    spots = [(row["site"], row["given_label"], row["shots"]) for row in rows_of(Path("spots.csv"))]
    assert spots == [("North pit", "granite", "10"), ("", "", "10")]
    assert "2 labels again" in said["deploy"]
    assert "G-1 (spots: 1, granite)" in said["assay"]
    assert re.search(r"learnt from \d+ model-labelled shots", said["train"])
    assert "ore: no sample has a known content" in said["train"]

    # The new model is better: it knows the ore, and names the rocks as well as the old one did.
    old, new = (libsadapt.predict(name, unseen).label for name in ("model", "new-model"))
    assert np.mean(new == unseen.label) > np.mean(old == unseen.label) - 0.05
    answers = libsadapt.predict("new-model", later)
    assert np.mean(answers.label == "ore") > 0.9
    assert set(answers.mark[answers.label == "ore"].ravel()) == {"unreliable"}
    summary = json.loads(Path("comparison/summary.json").read_bytes())
    assert summary["differences"][0]["change"] > 0.15
