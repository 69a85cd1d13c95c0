"""A day's work in the page: what it shows, exports and lets the operator correct."""

import codecs
import os
import re
from datetime import datetime

import numpy as np
import pytest
from playwright.sync_api import expect

import libsadapt
from libsadapt.simulation import Drift, Survey, simulate
from tests.android.screen import assert_fit_for_the_field, give, main_text, on_screen, see, tap
from tests.android.workstation import aged, read_table, write_shots, write_text

# What each of History's rows shows.
ROWS = """() => [...document.querySelectorAll("button.row")].map((row) => ({
  title: row.querySelector(".large").textContent,
  clock: row.querySelector(".heading .small").textContent,
  flagged: row.classList.contains("flagged"),
  contents: [...row.querySelectorAll(".brief b")].map((cell) => cell.textContent),
  lines: [...row.querySelectorAll(":scope > .small")].map((line) => line.textContent),
}))"""


def noise(unseen, shots):
    return np.random.default_rng(0).normal(100, 1, (shots, len(unseen.wavelength)))


def assert_shown(cell, row, analyte):
    if row[f"{analyte}_mark"] == "below-detection":
        assert re.fullmatch(r"<[\d.]+", cell)
        return
    assert cell.startswith("(") == bool(row[f"{analyte}_mark"])
    digits = cell.strip("()")
    last_place = 10.0 ** -len(digits.partition(".")[2])
    assert float(digits) == pytest.approx(float(row[analyte]), abs=0.51 * last_place)


def test_the_export_is_the_history_after_a_drift_is_corrected(show, launch, site, unseen, tmp_path):
    stream = simulate(site, Survey(600, shots=10, seed=2), Drift(shift=1.0, course="abrupt"))
    spots = [*np.split(stream.rows()[300:], 30), noise(unseen, 10)]
    files = [
        write_shots(tmp_path / f"day/{i:02}.libs", site.wavelength, rows, True)
        for i, rows in enumerate(spots)
    ]
    for minutes, file in enumerate(files):
        os.utime(file, (1e9 + 60 * minutes,) * 2)
    app = launch()
    page = show(app)
    app.ask("set_sample", site="Carrière Süd", sample="Échantillon 1")
    app.ask("hold", held=True)
    app.choose("files", *files)
    see(page, "31 files, 31 spots")
    before = int(page.get_by_text("with a warning").inner_text().split()[0])
    app.ask("hold", held=False)
    app.ask("amend", answers=[[11, 30]], sample="=S2", note="wet, «weathered»")
    app.until(lambda state: state["status"]["generation"] > 0)
    app.export(tmp_path)
    table = read_table(tmp_path / "libs-answers.csv")
    assert (tmp_path / "libs-answers.csv").read_bytes().startswith(codecs.BOM_UTF8)
    assert list(table[0])[:5] == ["site", "sample", "time", "label", "fired"]
    warned = sum(bool(row["warning"]) or row["status"] != "ok" for row in table)
    assert 0 < warned < before
    see(page, re.compile(f"^{warned} spots? with a warning"))
    assert page.locator("button.row.flagged").count() == warned

    app.export(tmp_path, "spectra")
    spectra = libsadapt.read(tmp_path / "libs-spectra.npz")
    assert spectra.answer[::10].tolist() == [row["label"] for row in table]
    assert spectra.warning[::10].tolist() == [row["warning"] for row in table]
    shift = spectra.corrections[spectra.correction[-20]].shift
    assert abs(np.median(shift)) == pytest.approx(1.0, abs=0.3)

    tap(page, "History")
    tap(page, "Analytes")
    for analyte in ("TiO2", "MgO", "K2O"):
        tap(page, analyte)
    assert_fit_for_the_field(page)
    tap(page, "Save")
    see(page, "K2O %")
    see(page, f"31 spots, {warned} with a warning")
    assert_fit_for_the_field(page)
    for shown, row in zip(page.evaluate(ROWS), reversed(table), strict=True):
        names = f"{row['site']} · {row['sample'].removeprefix(chr(39))}"
        note = [f"Note: {row['note']}"] if row["note"] else []
        assert shown["lines"] == [names, row["source"], *note]
        assert shown["flagged"] == (bool(row["warning"]) or row["status"] != "ok")
        assert f"{datetime.fromisoformat(row['fired']).astimezone():%I:%M}" in shown["clock"]
        if row["status"] == "weak":
            assert (shown["title"], shown["contents"]) == ("Weak shot", [])
            continue
        assert shown["title"].startswith("Unfamiliar" if row["novel"] == "1" else row["label"])
        for cell, analyte in zip(shown["contents"], ("SiO2", "Al2O3", "MgO", "K2O"), strict=True):
            assert_shown(cell, row, analyte)

    rows = page.locator("button.row")
    texts = rows.all_text_contents()
    for word in {row["label"] for row in table} | {"Weak shot", "Unfamiliar"}:
        page.get_by_role("searchbox").fill(f"sud {word.upper()} carriere")
        expect(rows).to_have_text([text for text in texts if word in text])
    page.get_by_role("searchbox").clear()
    tap(page, "Warnings only")
    expect(rows).to_have_count(warned)
    page.close()
    assert launch().ask("state")["analytes"] == ["SiO2", "Al2O3", "MgO", "K2O"]


def test_several_spots_are_corrected_and_labelled_together(show, launch, rocks, unseen, tmp_path):
    slag = np.roll(next(iter(rocks.values()))[:9], 100, axis=1)
    files = [
        write_text(tmp_path / f"spectrum {i}.txt", unseen.wavelength, row)
        for i, row in enumerate([*slag, *noise(unseen, 1)])
    ]
    os.utime(files[0], (0, 0))
    app = launch()
    page = show(app)
    give(page, app, *files)
    tap(page, "spectrum 0")
    see(page, "Its file came with no date")
    tap(page, "Edit site, sample or note")
    page.get_by_label("Site").fill("Old heap")
    page.get_by_label("Sample").fill("H-1")
    tap(page, "Save")
    see(page, "Old heap · H-1")

    tap(page, "History")
    tap(page, "Choose several")
    for count, name in enumerate(("spectrum 0", "spectrum 1"), 1):
        tap(page, name)
        see(page, re.compile(f"{count} spots? chosen"))
    assert on_screen(page, ".choice button")
    assert_fit_for_the_field(page)
    tap(page, "Edit")
    page.get_by_label("Sample").fill("H-2")
    tap(page, "Save")
    see(page, "Old heap · H-2")
    named = [(spot.get("site"), spot.get("sample")) for spot in app.spots()[:3]]
    assert named == [("Old heap", "H-2"), (None, "H-2"), (None, None)]

    tap(page, "Choose several")
    tap(page, "spectrum 9")
    tap(page, "Label")
    tap(page, next(iter(rocks)))
    tap(page, "Save")
    see(page, "Not labelled")
    tap(page, "OK")
    assert app.ask("labels")["labels"] == []

    tap(page, "Answer")
    tap(page, "Label or correct these together")
    see(page, "10 spots chosen")
    tap(page, "Label")
    tap(page, "Something else")
    page.get_by_label("Its name").fill("slag")
    tap(page, "Save")
    see(page, "Left out: 1 spot")
    assert [spot.get("given_label") for spot in app.spots()] == ["slag"] * 9 + [None]


def test_unusable_files_leave_the_answer_on_the_screen(show, launch, rocks, unseen, tmp_path):
    (truth, rock), _ = rocks.items()
    good = write_shots(tmp_path / "instrument/a.libs", unseen.wavelength, rock[:5], True)
    for i in range(6):
        bad = aged(tmp_path / f"instrument/notes {i}.txt", b"no spectrum")
        if i % 2:
            bad.touch()
    app = launch()
    app.choose("folder", good.parent)
    page = show(app)
    see(page, "6 files not answered")
    assert page.inner_text("h1") == truth
    assert on_screen(page, "h1, tbody tr")
    assert_fit_for_the_field(page)
    tap(page, "6 files not answered")
    expect(page.locator("#dialog .warning")).to_have_count(6)


def test_a_check_is_corrected_and_never_lost_or_passed_unshot(show, launch, training, tmp_path):
    name = str(training.sample[0])
    rows = training.rows()[training.sample == name]
    silica = float(training.composition[0, 0])
    app = launch()
    page = show(app)
    tap(page, "Instrument")
    tap(page, "Check standard")
    tap(page, "Another standard")
    page.get_by_label("Its name").fill("In-house")
    for content, cause in (("", "give a certificate"), ("5749", "SiO2 cannot be 5749")):
        page.get_by_label("SiO2").fill(content)
        tap(page, "Next")
        see(page, cause)
        assert "gathering" not in app.ask("state")
    assert_fit_for_the_field(page)
    page.get_by_label("SiO2").fill("99")
    tap(page, "Next")
    see(page, "In-house: 0 shots")
    expect(page.get_by_role("button", name="Check now")).to_be_disabled()
    app.choose("files", write_shots(tmp_path / "a.libs", training.wavelength, rows, True))
    see(page, "In-house: 10 shots")

    page.close()
    app = launch()
    page = show(app)
    see(page, "In-house: 10 shots")
    for tab in ("History", "Instrument"):
        tap(page, tab)
        expect(page.locator("#banner")).to_have_text(re.compile("Check under way: In-house, 10"))
        assert on_screen(page, "#banner")
    for other in ("Standardize", "Check standard"):
        tap(page, other)
        see(page, "You would lose 10 shots")
        tap(page, "Cancel")
    tap(page, "Check under way")

    tap(page, "Change")
    expect(page.get_by_label("SiO2")).to_have_value("99")
    page.get_by_label("Its name").fill("Quarry A")
    page.get_by_label("SiO2").fill(f"{silica:.1f}")
    tap(page, "Next")
    see(page, "Quarry A: 10 shots")
    tap(page, "Add another standard")
    page.get_by_label("Find it").fill(name)
    tap(page, name)
    see(page, f"{name}: 0 shots")
    assert_fit_for_the_field(page)
    expect(page.get_by_role("button", name="Check now")).to_be_disabled()
    with pytest.raises(Exception, match=f"{name} has no shots yet"):
        app.ask("submit_standards")
    tap(page, "Leave it out")
    tap(page, "Check now")
    see(page, "Allowed")
    (standard,) = app.ask("state")["status"]["check"]["standards"]
    (analyte,) = standard["analytes"]
    assert (page.inner_text("h1"), standard["name"], standard["shots"]) == ("Pass", "Quarry A", 10)
    _, found, allowed, certified = page.locator("tbody tr > *").all_text_contents()
    shown = [float(number) for number in (found, *allowed.split("±"), certified)]
    wanted = [analyte[key] for key in ("found", "expected", "tolerance", "certified")]
    assert shown == pytest.approx(wanted, abs=0.051 * analyte["tolerance"])
    assert app.answers() == []


def test_a_standardization_that_mends_nothing_is_no_pass(show, launch, training, tmp_path):
    app = launch()
    page = show(app)
    # Only one of the two is shifted, so no one correction suits both.
    other = training.sample[training.label != training.label[0]][0]
    for shift, name in ((1, training.sample[0]), (0, other)):
        rows = np.roll(training.rows()[training.sample == name], shift, axis=1)
        app.ask("begin_standard", purpose="standardize", standard={"standard": name})
        app.choose("files", write_shots(tmp_path / "a.libs", training.wavelength, rows, True))
        see(page, f"{name}: 10 shots")
    tap(page, "Standardize now")
    see(page, "Done")
    (entry,) = app.log(kinds=["standardization"])
    assert entry.get("still_fails"), entry
    assert page.inner_text("h1.fail") == "Not mended"
    assert "Still, " in main_text(page)
    tap(page, "Instrument")
    see(page, "Standardization: Not mended")

    rows = np.roll(training.rows()[training.sample == other], 2, axis=1)
    app.ask("begin_standard", purpose="standardize", standard={"standard": other})
    app.choose("files", write_shots(tmp_path / "b.libs", training.wavelength, rows, True))
    see(page, f"{other}: 10 shots")
    tap(page, "Standardize now")
    see(page, "Done")
    entry = app.log(kinds=["standardization"])[-1]
    assert page.inner_text("h1") == "Corrected"
    assert entry["instrument"] in main_text(page)
    assert entry["quality"][1:] in main_text(page)
