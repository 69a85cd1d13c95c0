"""`inspect` gives no false all-clear, and finds a sample by its name."""

import numpy as np
import pytest
from playwright.sync_api import expect

from libsadapt import ReadOptions, Spectra, inspect, read
from libsadapt.errors import InputError
from libsadapt.lines import identify
from tests.browser import LINES, NAMES


@pytest.fixture(scope="module")
def metals(shared):
    """The axis, and measured shots by metal."""
    with np.load(shared / "data/andor_metals/train.npz") as data:
        shots = data["intensity"]
        return data["wavelength"], {m: shots[data["label"] == m][100:] for m in ("Cu", "Fe", "Ni")}


def write(folder, metals, samples):
    """Four files for each sample's folder, of the metal that is given for it."""
    axis, shots = metals
    for place, (sample, metal) in enumerate(samples.items()):
        (folder / sample).mkdir(parents=True)
        for spot in range(4):
            table = np.column_stack([axis, shots[metal][4 * place + spot]])
            np.savetxt(folder / sample / f"spot{spot + 1}.txt", table, "%.7g", "\t")


def problems(folder, **options):
    found = inspect(folder, reading=ReadOptions(**options)).problems
    return {(one.source.removeprefix(f"{folder}/"), one.problem): one.detail for one in found}


def test_files_that_train_would_refuse_are_problems(metals, tmp_path):
    write(tmp_path, metals, {"Cu/A": "Cu"})
    assert problems(tmp_path) == {}
    lines = (tmp_path / "Cu/A/spot1.txt").read_text().splitlines(keepends=True)
    (tmp_path / "Cu/A/empty.txt").touch()
    (tmp_path / "Cu/A/half.txt").write_text("".join(lines[:1200]))
    (tmp_path / "Cu/A/middle.txt").write_text("".join(lines[500:2000]))
    (tmp_path / "Cu/A/torn.txt").write_text("".join([*lines[:900], "330.1\toops\n", *lines[901:]]))
    (tmp_path / "Cu/A/photo.jpg").write_bytes(bytes(range(256)))
    found = problems(tmp_path)
    assert set(found) == {
        ("Cu/A/empty.txt", "unread"),
        ("Cu/A/half.txt", "cut-short"),
        ("Cu/A/middle.txt", "other-axis"),
        ("Cu/A/torn.txt", "damaged"),
    }
    assert "only 1,200 of the 2,560 channels" in found["Cu/A/half.txt", "cut-short"]
    with pytest.raises(InputError, match=r"torn\.txt: line 901"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("others", "words"),
    [
        ({"Fe/D": "Fe", "Fe/E": "Fe"}, "looks like Fe"),
        ({"Cu/D": "Cu", "Ni/E": "Ni"}, "is unlike the others"),
    ],
)
def test_iron_in_coppers_folder(metals, tmp_path, others, words):
    write(tmp_path, metals, {"Cu/A": "Cu", "Cu/B": "Fe", "Cu/C": "Cu"} | others)
    page = inspect(tmp_path)
    assert [(one.problem, one.detail) for one in page.problems] == [
        ("wrong-label", f"sample Cu/B has the label Cu, but {words}")
    ]
    assert "Fe" not in page.elements["Cu"]
    assert page.samples["Cu/B"] == ["Fe"]


@pytest.mark.parametrize("times", [0.5, 3, 1000])
def test_a_spike_is_listed_and_costs_no_name(metals, times):
    axis, shots = metals[0], metals[1]["Fe"][:8].astype(np.float64)
    clean = identify(axis, shots[5])
    shots[5, 700] += times * shots[5].max()
    page = inspect(Spectra(shots, axis, label=["Fe"] * 8))
    assert [(one.index, one.problem) for one in page.problems] == [(5, "spike")]
    assert f"{axis[700]:.2f} nm" in page.problems[0].detail
    assert page.elements == {"Fe": ["Fe"]}
    assert [*map(str, identify(axis, shots[5]).lines[:8])] == [*map(str, clean.lines[:8])]


def test_a_missing_row_is_called_as_the_table_would_call_it(metals, tmp_path):
    write(tmp_path / "day", metals, {"S1": "Cu", "S2": "Ni", "S10": "Fe"})
    (tmp_path / "labels.csv").write_text("sample,label\nS1,Cu\nS2,Ni\n")
    assert problems(tmp_path / "day", labels=tmp_path / "labels.csv") == {
        ("S10/spot1.txt", "no-label-row"): "S10 has no row in the table of labels (4 spectra)"
    }


def test_a_sample_is_found_by_name_with_its_own_lines(metals, tmp_path, tab):
    axis, shots = metals
    rows = np.concatenate([shots["Cu"][:150], shots["Fe"][:3], shots["Ni"][:3]])
    samples = ["Pipe 10"] * 150 + ["Clé"] * 3 + ["Pipe 1"] * 3
    page = inspect(Spectra(rows, axis, sample=samples), out=tmp_path / "page.html")
    assert {name: found[0] for name, found in page.samples.items()} == {
        "Pipe 10": "Cu",
        "Clé": "Fe",
        "Pipe 1": "Ni",
    }
    tab.goto((tmp_path / "page.html").as_uri())
    assert tab.locator(".legendtext").all_text_contents() == ["Pipe 10: mean of 100 of 150"]
    assert "evenly spread" in tab.locator("tr", has_text="100 of 150 shots").text_content()
    for typed, shown, gone in (("pipe 1", "Ni I", "Fe I"), ("CLE", "Fe I", "Ni I")):
        tab.get_by_placeholder("Find by name").fill(typed)
        expect(tab.locator(NAMES, has_text=shown).first).to_be_visible()
        expect(tab.locator(NAMES, has_text=gone)).to_have_count(0)
        expect(tab.locator(LINES)).to_have_count(1)
    assert "spectra:151 (Clé)" in tab.locator("option").all_text_contents()
    tab.get_by_placeholder("Find by name").fill("granite")
    expect(tab.get_by_role("status")).to_have_text("0 found")
    expect(tab.locator(LINES)).to_have_count(0)
    tab.get_by_role("button", name="Clé").click()
    expect(tab.locator(LINES)).to_have_count(2)


def test_a_sample_can_be_asked_for(metals, tmp_path):
    write(tmp_path, metals, {"Cu/A1": "Cu", "Cu/A2": "Cu", "Fe/B1": "Fe"})
    first = inspect(tmp_path, samples=["b1"]).sections[1].blocks[0].figure["spectra"][0]
    assert (first["name"], first["labels"][0]["text"][:2]) == ("Fe/B1: mean of 4", "Fe")
    with pytest.raises(InputError, match="A3: there is no such sample; there are Cu/A1"):
        inspect(tmp_path, samples=["A3"])


def test_labels_are_compared_across_a_slightly_other_axis(metals, tmp_path):
    axis, shots = metals
    write(tmp_path, metals, {"Cu/A": "Cu", "Cu/C": "Cu", "Fe/D": "Fe", "Fe/E": "Fe"})
    write(tmp_path, (axis + 0.2 * np.median(np.diff(axis)), shots), {"Cu/B": "Fe"})
    assert [problem for _, problem in problems(tmp_path)] == ["wrong-label"]
