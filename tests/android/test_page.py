"""The page in a real browser, against the app's Java and the real runtime."""

import os
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from libsadapt.simulation import Drift, Survey, simulate
from tests.android.screen import assert_fit_for_the_field, give, main_text, on_screen, see, tap
from tests.android.workstation import read_table, write_shots, write_text

MARKUP = "<img src=x onerror=alert(1)>'\"&amp;\u2028" + "long" * 20

SPECTRUM_IS_DRAWN = """() => document.querySelector("canvas").getContext("2d")
  .getImageData(0, 20, 300, 120).data.filter((value, i) => i % 4 === 3 && value).length > 500"""


def test_an_answer_is_shown_and_zoomed(show, launch, rocks, unseen, tmp_path):
    (truth, rock), _ = rocks.items()
    app = launch()
    page = show(app)
    see(page, "No answers yet")
    assert_fit_for_the_field(page)
    tap(page, "Set site and sample")
    page.get_by_label("Site").fill("North pit")
    page.get_by_label("Sample").fill("S-17")
    assert_fit_for_the_field(page)
    tap(page, "Save")
    page.get_by_label("Now shooting: North pit S-17").wait_for()
    assert "asked_to_locate" not in app.order("phone")
    give(page, app, write_text(tmp_path / "first.txt", unseen.wavelength, rock[0]))
    (answer,) = app.answers()
    assert page.inner_text("h1") == answer["label"] == truth
    assert answer["sample"] == "S-17"
    assert f"Then {answer['label2']}" in main_text(page)
    assert page.locator(".warning:visible").count() == 0
    rows = [row.locator("> *").all_text_contents() for row in page.locator("tbody tr").all()]
    for (name, content, interval, *_), oxide in zip(rows, answer["oxides"], strict=True):
        assert name == oxide["name"]
        if oxide["mark"] == "below-detection":
            assert float(content.removeprefix("<")) == pytest.approx(oxide["limit"], rel=0.051)
            continue
        shown = [float(n) for n in (content, *interval.split("\N{EN DASH}"))]
        close = 0.051 * (oxide["high"] - oxide["low"])
        assert shown == pytest.approx([oxide["content"], oxide["low"], oxide["high"]], abs=close)
    assert "95% interval" in page.inner_text("thead")
    assert on_screen(page, "h1, tbody tr")
    points = {round(each.bounding_box()["x"]) for each in page.locator(".fraction").all()}
    assert len(points) == 1
    assert_fit_for_the_field(page)

    canvas = page.locator("canvas")
    page.wait_for_function(SPECTRUM_IS_DRAWN)
    canvas.tap()
    see(page, "Whole spectrum")
    ends = [float(word) for word in canvas.get_attribute("aria-label").split()[2:5:2]]
    assert ends == pytest.approx([484, 606], abs=5)

    for text in ("a wet face", "a dry face", ""):
        tap(page, "Edit site, sample or note")
        page.get_by_label("Note").fill(text)
        tap(page, "Save")
        expect(page.get_by_text("Note: ")).to_have_text([f"Note: {text}"] if text else [])


def test_a_spot_is_shown_whole_and_not_as_its_last_shot(show, launch, rocks, unseen, tmp_path):
    app = launch()
    page = show(app)
    (_, rock), (other_name, other) = rocks.items()
    misfires = np.random.default_rng(0).normal(100, 1, (9, len(unseen.wavelength)))
    spots = {
        "poor.libs": ([*misfires, rock[0]], "Few good shots", "1 of 10 shots good"),
        "mixed.libs": ([other[0]] * 4 + [rock[0]] * 6, "Shots disagree", "10 of 10 shots good"),
    }
    for name, (rows, warning, count) in spots.items():
        give(page, app, write_shots(tmp_path / name, unseen.wavelength, np.array(rows), True))
        assert warning in page.locator(".warning strong").all_inner_texts()
        assert count in main_text(page)
        assert_fit_for_the_field(page)
    tap(page, "Each shot")
    tap(page, "shot 2")
    see(page, "Confidence")
    assert page.inner_text("h1") == other_name


def test_several_files_get_a_summary(show, launch, rocks, unseen, tmp_path):
    (truth, rock), _ = rocks.items()
    app = launch()
    page = show(app)
    (tmp_path / "notes.txt").write_text("no spectrum")
    strange = write_text(tmp_path / "odd.txt", unseen.wavelength, np.roll(unseen.intensity[0], 100))
    good = write_text(tmp_path / "good.txt", unseen.wavelength, rock[0])
    give(page, app, tmp_path / "notes.txt", strange, good)
    see(page, "3 files, 2 spots")
    assert page.locator("main .warning strong").all_inner_texts() == ["1 spot with a warning"]
    assert f"1\xa0\N{MULTIPLICATION SIGN}\xa0{truth}" in main_text(page)
    assert_fit_for_the_field(page)
    tap(page, "1 file not answered")
    see(page, "It does not have two columns")


def test_a_label_is_given_changed_and_taken_back(show, launch, rocks, unseen, tmp_path):
    app = launch()
    page = show(app)
    (truth, rock), (wrong, _) = rocks.items()
    give(page, app, write_shots(tmp_path / "spot.libs", unseen.wavelength, rock[:5], True))

    def exported():
        app.export(tmp_path)
        return {row["given_label"] for row in read_table(tmp_path / "libs-answers.csv")}

    tap(page, "Say what it really was")
    assert "spot.libs" in page.inner_text("#dialog")
    assert_fit_for_the_field(page)
    page.get_by_role("button", name=wrong).dblclick(delay=100)
    assert app.ask("labels")["labels"] == []
    tap(page, "Save")
    see(page, f"The model is sure that this is {truth}")
    tap(page, "OK")
    see(page, f"You said: {wrong}")

    tap(page, "Change the label")
    tap(page, truth)
    tap(page, "Save")
    tap(page, "OK")
    tap(page, "History")
    see(page, "Choose several")
    assert f"You said: {truth}" in main_text(page)
    assert exported() == {truth}

    tap(page, "Instrument")
    tap(page, "Your labels (1)")
    tap(page, "Take the label back")
    tap(page, "Take back")
    see(page, "0 labels in force")
    tap(page, "History")
    see(page, "Choose several")
    assert "You said" not in main_text(page)
    assert exported() == {""}


def test_something_else_makes_a_class(show, launch, rocks, unseen, tmp_path):
    app = launch()
    page = show(app)
    slag = np.roll(next(iter(rocks.values()))[:20], 100, axis=1)
    give(page, app, write_shots(tmp_path / "slag.libs", unseen.wavelength, slag[:5], True))
    see(page, "Unexpected peaks")
    tap(page, "Say what it really was")
    tap(page, "Something else")
    page.get_by_label("Its name").fill("slag")
    tap(page, "Save")
    see(page, "slag needs 3 more good shots")
    tap(page, "OK")
    see(page, "You said: slag")
    give(page, app, write_shots(tmp_path / "more.libs", unseen.wavelength, slag[5:], True))
    tap(page, "This is slag too")
    tap(page, "Learn it now")
    app.until(lambda state: "slag" in state["status"]["classes"])
    give(page, app, write_shots(tmp_path / "again.libs", unseen.wavelength, slag, True))
    assert page.inner_text("h1") == "slag"


def test_a_standard_passes_or_fails(show, launch, training, tmp_path):
    app = launch()
    page = show(app)
    (tmp_path / "instrument").mkdir()
    app.choose("folder", tmp_path / "instrument")
    name = str(training.sample[0])
    other = training.sample[training.label != training.label[0]][0]

    def shoot(purpose, sample):
        tap(page, "Instrument")
        tap(page, purpose)
        page.get_by_label("Find it").fill(name)
        assert_fit_for_the_field(page)
        page.get_by_role("button", name=re.compile(f"^{re.escape(name)}( ·|$)")).tap()
        see(page, ": 0 shots")
        rows = training.rows()[training.sample == sample]
        file = tmp_path / f"instrument/{purpose} {sample}.libs"
        write_shots(file, training.wavelength, rows, one_spot=True)
        see(page, f": {len(rows)} shots")
        tap(page, f"{purpose.split()[0]} now")
        see(page, "Done")
        assert_fit_for_the_field(page)
        verdict = page.inner_text("h1")
        tap(page, "Done")
        see(page, "No answers yet")
        return verdict

    assert shoot("Check standard", other) == "Fail"
    assert "Check failed" in main_text(page)
    tap(page, "Instrument")
    see(page, "The last check failed")
    assert "None found" not in main_text(page)
    assert shoot("Check standard", name) == "Pass"
    assert "Check failed" not in main_text(page)
    assert shoot("Standardize", other) == "Fail"
    assert shoot("Standardize", name) == "No change"

    tap(page, "Instrument")
    see(page, "Standardization: Fail")
    see(page, "Standardization: No change")
    tap(page, "Check standard")
    tap(page, "Another standard")
    page.get_by_label("Its name").fill("In-house")
    page.get_by_label("SiO2").fill("1,250")
    tap(page, "Next")
    see(page, "Write SiO2 as")
    page.get_by_label("SiO2").fill("99,5")
    tap(page, "Next")
    see(page, "In-house: 0 shots")
    app.choose("files", tmp_path / f"instrument/Standardize {name}.libs")
    tap(page, "Check now")
    see(page, "Certified")
    (silica,) = app.ask("state")["status"]["check"]["standards"][0]["analytes"]
    assert (silica["certified"], page.inner_text("h1")) == (99.5, "Fail")
    assert app.answers() == []


def test_units_marks_and_every_reason_have_words(show, launch):
    app = launch()
    page = show(app)
    see(page, "No answers yet")
    model = app.ask("state")["model"]
    for kind in ("warnings", "marks"):
        names = {*model[kind], *(model["statuses"] if kind == "warnings" else ())} - {"", "ok"}
        for name in names:
            assert page.evaluate("each => wordsOf(...each).title", [kind, name]) != name
    trace = {"name": "Sr_ppm", "content": 312.4, "low": 250, "high": 380, "mark": "out-of-range"}
    absent = {"name": "K2O", "content": 0.9, "low": 0.2, "high": 1.4, "mark": "below-detection"}
    rows = page.evaluate(
        "oxides => [...contentsTable({oxides})[0].tBodies[0].rows].map(row => row.textContent)",
        [trace, absent | {"limit": 0.123}, absent],
    )
    assert rows == [
        "Sr ppm312250\N{EN DASH}380outside",
        "K2O<0.12not detected",
        "K2On.d.not detected",
    ]
    assert set(page.evaluate("SHORT_MARKS")) == set(model["marks"]) - {""}


def test_every_doubt_is_a_plain_warning(show, launch, unseen, tmp_path):
    app = launch()
    page = show(app)
    strange = np.roll(unseen.intensity[0], 100)
    for warning, row in {
        "Unfamiliar": strange,
        "No signal": np.ones_like(strange),
        "Broken spectrum": np.where(unseen.wavelength < 300, np.nan, strange),
        "Weak shot": np.random.default_rng(0).normal(100, 1, len(strange)),
    }.items():
        give(page, app, write_text(tmp_path / f"{warning}.txt", unseen.wavelength, row))
        assert warning in page.locator(".warning strong").all_inner_texts()
        assert "Confidence" not in page.inner_text("main")
        assert page.locator("main .warning").count() == 1
        if warning != "Unfamiliar":
            assert page.locator("main .warning strong").all_inner_texts() == [warning]
            assert not re.search("SiO2|Nearest|Say what it really was", main_text(page))
        assert_fit_for_the_field(page)
    assert "shoot again" in main_text(page)
    app.choose("files", write_text(tmp_path / "narrow.txt", unseen.wavelength[:500], strange[:500]))
    tap(page, "1 file not answered")
    see(page, "which needs 240 to 850 nm")
    assert "--range" not in page.inner_text("#dialog")
    page.get_by_text("Details").tap()
    assert "--range" in page.inner_text("#dialog")


def test_names_and_labels_stay_text(show, launch, apk_with, unseen, tmp_path):
    def rename(manifest):
        classes, oxides = manifest["classifier"]["classes"], manifest["composition"]["oxides"]
        classes[:], oxides[0] = [f"{i}{MARKUP}" for i in range(len(classes))], MARKUP

    app = launch(apk=apk_with(rename))
    page = show(app)
    write_text(tmp_path / MARKUP / f"{MARKUP}.txt", unseen.wavelength, unseen.intensity[0])
    app.order("pick", tmp_path / MARKUP)
    tap(page, "Watch folder")
    see(page, "Confidence")
    assert page.text_content("h1")[1:] == MARKUP
    app.ask("amend", spot=app.spots()[0]["spot"], note=MARKUP)
    see(page, "Note:")
    for step, sign in (
        ("Say what it really was", "What was it"),
        ("Cancel", "wt.%"),
        ("History", "Choose several"),
    ):
        assert_fit_for_the_field(page)
        tap(page, step)
        see(page, sign)
        assert page.locator("img").count() == 0
    assert page.text_content("main").count(MARKUP) == 5
    assert_fit_for_the_field(page)


def test_the_history_is_searched_and_keeps_its_place(show, launch, shots, unseen, tmp_path):
    app = launch("--adapt", "none")
    files = [shots(f"spot-{i:02}.libs", slice(3 * i, 3 * i + 3), one_spot=True) for i in range(60)]
    for file in files[:5]:
        os.utime(file, (1e9, 1e9))
    app.choose("files", *files, write_text(tmp_path / "flat.txt", unseen.wavelength, np.ones(1024)))
    page = show(app)
    see(page, "61 files, 61 spots")
    tap(page, "History")
    tap(page, "Older")
    see(page, "spot-00")
    assert page.locator("button.row").count() == 61
    assert "2001" in page.locator("h2").last.inner_text()
    assert_fit_for_the_field(page)

    row = page.get_by_role("button", name="spot-20")
    row.evaluate("row => row.scrollIntoView({block: 'center'})")
    place = row.bounding_box()["y"]
    row.tap()
    see(page, "Each shot")
    (tmp_path / "watched").mkdir()
    app.choose("folder", shots("watched/new.libs", [199]).parent)
    app.catch_up()
    assert page.evaluate("goBack()")
    see(page, "new.libs")
    tap(page, "Instrument")
    see(page, "Generation 0")
    tap(page, "History")
    assert row.bounding_box()["y"] == pytest.approx(place, abs=2)

    page.get_by_role("searchbox").press_sequentially("SPOT-4")
    expect(page.locator("button.row")).to_have_count(10)
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.get_by_role("searchbox").clear()
    tap(page, "Warnings only")
    see(page, "No signal")
    warned = sum(bool(spot["warning"]) for spot in app.spots())
    expect(page.locator("button.row")).to_have_count(min(warned, 50))
    clean = max(spot["source"] for spot in app.spots() if not spot["warning"])
    expect(page.locator("button.row", has_text=clean)).to_have_count(0)

    app.order("pick", tmp_path)
    tap(page, "Export")
    tap(page, "Spots")
    see(page, "The answers were exported")
    assert len(read_table(tmp_path / "libs-answers.csv")) == 62
    tap(page, "OK")
    tap(page, "Export")
    tap(page, "Shots")
    see(page, "The shots were exported")
    assert len(read_table(tmp_path / "libs-shots.csv")) == 182
    assert [page.evaluate("goBack()"), page.evaluate("goBack()")] == [True, True]
    assert not page.evaluate("goBack()")


def test_drift_is_shown_adapted_to_and_rolled_back(show, launch, site, tmp_path):
    stream = simulate(site, Survey(400, shots=2, seed=2), Drift(shift=1.0, course="abrupt"))
    app = launch()
    page = show(app)
    tap(page, "Instrument")
    see(page, "Not known yet")
    pause = page.get_by_role("button", name="Pause")
    pause.scroll_into_view_if_needed()
    box = pause.bounding_box()
    for _ in range(2):
        page.touchscreen.tap(box["x"] + 40, box["y"] + 30)
        see(page, "Adaptation is paused")
    assert [entry["held"] for entry in app.log(kinds=["hold"])] == [True]
    app.choose("files", write_shots(tmp_path / "a.libs", site.wavelength, stream.rows()[200:]))
    see(page, "1 file, 200 spots")
    warnings = page.locator(".warning strong").all_inner_texts()
    assert {"Drift is suspected", "Adaptation is paused"} <= set(warnings)
    tap(page, "Instrument")
    see(page, "Generation 0")
    assert "Drift is suspected" in main_text(page)
    assert "None found" not in main_text(page)
    tap(page, "Adapt now")
    see(page, "New generation 1")
    (decision,) = app.decisions()
    see(page, f"Being corrected: {decision['drift']}")
    assert "It corrected for" in main_text(page)
    assert not re.search("misfit|steadiness|LLTM|USTM", main_text(page))
    page.get_by_text("Details").tap()
    assert decision["reason"][1:] in main_text(page)
    assert_fit_for_the_field(page)

    tap(page, "Roll back to the model as trained")
    tap(page, "Roll back")
    see(page, "Rolled back to generation 0")
    assert app.ask("state")["status"]["generation"] == 0
    tap(page, "Roll back to generation 1")
    tap(page, "Roll back")
    page.get_by_role("heading", name="Generation 1").wait_for()
    tap(page, "Licences")
    see(page, "GNU C Library")


@pytest.mark.parametrize(
    ("lacking", "absent", "present"),
    [("classifier", "Confidence", "wt.%"), ("composition", "wt.%", "Confidence")],
)
def test_a_model_may_lack_a_part(
    show, launch, apk_with, unseen, tmp_path, lacking, absent, present
):
    app = launch(apk=apk_with(lambda manifest: manifest.pop(lacking)))
    page = show(app)
    give(page, app, write_text(tmp_path / "first.txt", unseen.wavelength, unseen.intensity[0]))
    assert present in main_text(page)
    assert absent not in page.inner_text("main")
    app.run_job()
    tap(page, "Instrument")
    see(page, "Using generation 0")


def test_a_runtime_that_cannot_start_is_explained_and_reported(show, launch, tmp_path):
    app = launch("--unheard-of", "1")
    page = show(app)
    see(page, "unknown option --unheard-of")
    app.order("pick", tmp_path)
    tap(page, "Save a report")
    see(page, "The report was saved")
    tap(page, "OK")
    for told in ((tmp_path / "libsadapt-report.log").read_text(), "\n".join(app.order("logcat"))):
        assert "runtime: error: unknown option --unheard-of" in told
        assert "the runtime ended with code 1" in told
    tap(page, "Instrument")
    see(page, "Licences")
