"""Runs the commands of docs/walkthrough.md as they are written."""

import csv
import json
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from openpyxl import load_workbook

from libsadapt import cli
from libsadapt.progress import log

PAGE = Path(__file__).resolve().parents[2] / "docs/walkthrough.md"


def run(command, monkeypatch):
    """In this process, which saves importing PyTorch again."""
    if command.startswith("cd "):
        return monkeypatch.chdir(command.removeprefix("cd "))
    monkeypatch.setattr(sys, "argv", shlex.split(command))
    monkeypatch.setattr(log, "handlers", [])
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)
    with pytest.raises(SystemExit) as stop:
        cli.main()
    assert stop.value.code == 0, command
    return None


def rows_of(name):
    with Path(name).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.mark.slow
def test_the_walk(tmp_path, monkeypatch, said, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LIBSADAPT_DATA", str(tmp_path / "data"))
    for block in re.findall(r"^```sh\n(.*?)\n```", PAGE.read_text(), re.MULTILINE | re.DOTALL):
        for command in block.splitlines():
            run(command, monkeypatch)

    assert "No problem was found" in capsys.readouterr().out
    assert Path("standards.html").is_file()
    assert "Report" in load_workbook("results.xlsx").sheetnames
    answers, truth = rows_of("answers.csv"), list(load_workbook("field.xlsx").active.values)[1:]
    assert [row["source"] for row in answers] == [f"field/{name}.csv" for name, *_ in truth]
    pairs = list(zip(answers, truth, strict=True))
    trusted = [row["label"] == label for row, (_, label, *_) in pairs if not row["warning"]]
    assert len(trusted) >= 7
    assert all(trusted)
    assert "novel" in answers[6]["warning"]
    held = [float(row["SiO2_low"]) <= true[2] <= float(row["SiO2_high"]) for row, true in pairs]
    assert np.mean(held) > 0.8
    assert json.loads(Path("scores/summary.json").read_text())["models"][0]["accuracy"] >= 0.8
    assert len(rows_of("spots.csv")) == len(answers)
