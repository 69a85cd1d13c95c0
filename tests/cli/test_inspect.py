import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from libsadapt import Bundle, Spectra
from libsadapt.errors import BundleError, InputError
from libsadapt.jobs.inspect import inspect
from libsadapt.reading import write_npz
from libsadapt.reports.model_page import model_page
from libsadapt.reports.page import write_page
from libsadapt.reports.terminal import print_page
from libsadapt.simulation import Site, Survey, chemcam_axis, simulate
from tests.browser import LINES, NAMES, printed_whole


def run(*words, cwd):
    command = [sys.executable, "-m", "libsadapt", "inspect", *map(str, words)]
    return " ".join(subprocess.check_output(command, text=True, cwd=cwd).split())


def test_spectra_are_described_and_plotted(tmp_path, tab):
    write_npz(simulate(Site(chemcam_axis(), 2), Survey(12, shots=3)), tmp_path / "rocks.npz")
    text = run("rocks.npz", cwd=tmp_path)
    assert "Spectra (simulated) 12 spectra in 1 file" in text
    assert "6,144 channels, 240.8–340.8, 382.1–469.1 and 473.2–905.6 nm" in text
    assert "basalt 6 2 granite 6 2" in text
    tab.goto((tmp_path / "libsadapt-inspect.html").as_uri())
    assert tab.locator(".legendtext").all_text_contents() == [
        "basalt: mean of 6",
        "granite: mean of 6",
    ]
    assert "No problem was found" in text
    assert "Ca II 393.37" in tab.locator(NAMES).all_text_contents()
    assert tab.locator("optgroup option").count() == 12 + 4
    assert {"300", "900"} <= set(printed_whole(tab).split())


def test_problems_come_first_by_file_and_shot(shared, tmp_path, tab):
    with np.load(shared / "data/andor_metals/train.npz") as data:
        axis, measured = data["wavelength"], data["intensity"]
    shots = {f"Fe{k}": measured[900 + 10 * k : 910 + 10 * k].copy() for k in range(2)}
    shots |= {f"Ni{k}": measured[1300 + 10 * k : 1310 + 10 * k].copy() for k in range(2)}
    shots["Fe0"][3] = np.random.default_rng(0).normal(5e4, 3e3, len(axis))
    shots["Fe1"][7] = shots["Fe1"][7].clip(max=2e6)
    shots["Ni0"][5] = measured[600]
    shots["Ni2"] = np.zeros((1, len(axis)))
    (tmp_path / "day").mkdir()
    for name, rows in shots.items():
        np.savetxt(tmp_path / f"day/{name}.txt", np.column_stack([axis, rows.T]), "%.7g")
    (tmp_path / "labels.csv").write_text("sample,label\nFe0,Fe\nFe1,Fe\nNi0,Ni\nNi2,Ni\nCu9,Cu\n")
    words = ("day", "--labels", "labels.csv", "--json", "--out", "day.html")
    found = json.loads(run(*words, cwd=tmp_path))
    assert {(one["source"], one["index"], one["problem"]) for one in found["problems"]} == {
        ("day/Fe0.txt", 3, "weak"),
        ("day/Fe1.txt", 7, "saturated"),
        ("day/Ni0.txt", 5, "outlier"),
        ("day/Ni1.txt", 0, "no-label-row"),
        ("day/Ni2.txt", 0, "flat"),
        ("labels.csv", 6, "no-spectra"),
    }
    assert found["elements"] == {"Fe": ["Fe"], "Ni": ["Ni"], "day/Ni1.txt": ["Ni"]}
    tab.goto((tmp_path / "day.html").as_uri())
    assert tab.locator("h2").first.text_content() == "Problems"
    assert tab.locator(".legendtext").first.text_content() == "Fe: mean of 18 of 20"
    tab.get_by_role("button", name="Ni0.txt").click()
    expect(tab.locator(LINES)).to_have_count(2)
    assert "Cu I 324.75" in tab.locator(NAMES).all_text_contents()


def test_a_lone_misfire_is_a_problem():
    noise = np.random.default_rng(0).normal(500, 20, (1, 2048))
    page = inspect(Spectra(noise, np.linspace(240, 850, 2048)))
    assert ([one.problem for one in page.problems], page.elements) == (["weak"], {"spectra": []})


def test_any_shot_of_a_large_set_can_be_asked_for(unseen, monkeypatch):
    monkeypatch.setattr("libsadapt.reports.spectra_page.MOST_VALUES", 0)
    monkeypatch.setattr("libsadapt.reports.spectra_page.FEW_VALUES", 0)
    plot = inspect(unseen, shots=["199"]).sections[1].blocks[0]
    assert plot.figure["spectra"][0]["name"] == f"simulated:199 ({unseen.sample[199]})"
    assert sum("mean of" not in one["name"] for one in plot.figure["spectra"]) < 30
    assert "no room for every shot" in plot.caption
    with pytest.raises(InputError, match="200: there is no such shot"):
        inspect(unseen, shots=["200"])


def test_a_folder_of_instrument_files_gets_a_plot_for_each_axis(shared, tmp_path, tab):
    inspect(shared / "data/instrument_files", out=tmp_path / "files.html")
    tab.goto((tmp_path / "files.html").as_uri())
    # Andor's and ChemCam's text files round the axes of their binary ones.
    assert "in 9 files, on 6 axes" in tab.locator(".subtitle").text_content()
    assert tab.locator(".spectrum .js-plotly-plot").count() == 6
    assert tab.locator(".badge").count() == 0


def test_a_model_is_described(model, tmp_path):
    text, manifest = run(model, cwd=tmp_path), Bundle.open(model).manifest
    assert "600 simulated spectra of 60 samples" in text
    assert "1,024 channels, 240.0–850.0 nm" in text
    assert f"Accuracy {manifest['classifier']['validation']['accuracy']:.1%}" in text
    assert f"SiO2 60 {manifest['composition']['validation']['SiO2']['rmse']:#.3g}" in text
    assert all(word in text for word in ("limestone", "then a square root", "network.pte"))
    assert "nats" not in text
    assert not list(tmp_path.iterdir())


def test_a_models_page_gives_each_class_its_score_and_its_mistakes(model, tab, tmp_path):
    bundle = Bundle.open(model)
    counts = [[0, 0, 0, 0], [0, 20, 0, 0], [0, 0, 6, 0], [0, 5, 1, 19]]
    bundle.manifest["classifier"]["validation"] |= {"confusion": counts, "spectra": 51}
    write_page(model_page(bundle), tmp_path / "model.html")
    tab.goto((tmp_path / "model.html").as_uri())
    table = tab.locator("figure", has_text="Taken for").locator("tbody tr").all()
    rows = [row.locator("td").all_text_contents()[-4:] for row in table]
    assert rows[0] == ["25", "76.0%", "100.0%", "granite (20.0%), limestone (4.0%)"]
    assert rows[1] == ["20", "100.0%", "80.0%", ""]
    assert rows[3] == ["0", "–", "–", ""]
    assert "Taken for" in printed_whole(tab)


def test_a_damaged_model_is_not_taken_for_spectra(model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "copy")
    (copy / "network.pte").write_bytes(b"x")
    with pytest.raises(BundleError, match="damaged"):
        inspect(copy)


def test_labels_stay_text_in_a_terminal_and_bad_values_are_passed_over(capsys):
    intensity = np.array([[np.nan] * 20, [np.inf] * 20, [1] * 20])
    labels = np.array(["[bold]a[/x]", "\x1b[2Jb", ":smile:"])
    print_page(inspect(Spectra(intensity, np.arange(300.0, 320), label=labels)))
    text = capsys.readouterr().out
    assert all(label in text for label in ("[bold]a[/x]", "\\x1b[2Jb", ":smile:"))
    assert "\x1b" not in text


def test_a_terminal_shows_every_analyte(capsys):
    spectra, names = simulate(survey=Survey(2)), tuple(f"trace{n}_ppm" for n in range(40))
    print_page(
        inspect(
            Spectra(spectra.rows(), spectra.wavelength, composition=np.ones((2, 40)), oxides=names)
        )
    )
    text = capsys.readouterr().out
    assert all(name in text for name in names)


def test_the_page_never_replaces_data(tmp_path):
    write_npz(simulate(survey=Survey(1)), path := tmp_path / "a.npz")
    with pytest.raises(InputError, match=r"must end in \.html"):
        inspect(path, out=path)


def test_an_accented_label_in_an_ascii_terminal(tmp_path, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    folder = Path(__file__).parents[1] / "reading/tables"
    text = run(folder / "label_spectra", "--labels", folder / "accented_label.csv", cwd=tmp_path)
    assert "gr\\xe8s" in text
    assert "grès" in (tmp_path / "libsadapt-inspect.html").read_text("utf-8")
