from dataclasses import replace

import pytest
from typer.testing import CliRunner

from libsadapt.cli.deployment import app
from libsadapt.deployment import Deployment, deploy
from libsadapt.errors import InputError
from tests.browser import LINES, POINTS, printed_whole
from tests.deployment.conftest import GUARDED, local, rows_of  # noqa: F401


def test_pull_gives_a_deployments_report(local, model, unseen, tab, tmp_path):  # noqa: F811
    deploy(model, local, settings=GUARDED)
    deployment = Deployment(local)
    page, table = tmp_path / "day.html", tmp_path / "day.csv"
    deployment.report(page)
    assert "Deployment report" in page.read_text()
    with pytest.raises(InputError, match=r"must end in \.html"):
        deployment.report(table)

    shots = unseen.rows(0, 60).copy()
    shots[41] = 0
    deployment.start()
    deployment.submit(replace(unseen.take(slice(60)), intensity=shots, source=["<b>.csv"] * 60))
    deployment.label(unseen.label[5], answers="6-10")
    deployment.retrain()
    deployment.roll_back(0)
    (assays := tmp_path / "assays.csv").write_text(f"sample,SiO2\n{unseen.sample[0]},50\n")
    deployment.assay(assays)
    deployment.undo_assay()
    result = CliRunner().invoke(app, ["pull", "--out", str(table), "--report", str(page)])
    assert result.exit_code == 0, result.output
    assert len(rows_of(table)) == 60

    tab.goto(page.as_uri())
    assert tab.locator(".tiles dd").all_text_contents()[:2] == ["60", "1 with a fault"]
    faulty = tab.locator("figure", has_text="Which shots").locator("tr", has_text="flat")
    assert faulty.locator("td").all_text_contents()[:3] == ["<b>.csv", "41", "42"]
    assert tab.locator("figure:has(h3:text-is('SiO2'))").locator(POINTS).count() == 59
    assert tab.locator(f".spectrum {LINES}").count() == 1
    text = " ".join(printed_whole(tab).split())
    assert f"5 shots are {unseen.label[5]}" in text
    assert f"assays of {unseen.sample[0]}, which" in text
    assert "took back the newest assays" in text
    assert "rolled back to generation 0" in text
