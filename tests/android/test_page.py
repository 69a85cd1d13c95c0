"""The page in a real browser, against the app's Java and the real runtime."""

import csv
from contextlib import ExitStack

import numpy as np
import pytest

from libsadapt.simulation import Drift, Survey, simulate
from tests.android.screen import PHONE, phone_screen, see, tap
from tests.android.workstation import write_shots, write_text

MARKUP = "<img src=x onerror=alert(1)>'\"&amp;\u2028" + "long" * 20

# Every visible text's size and contrast, every button's size, and the page's width.
MEASURE = """() => {
  const light = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (node) => {
    const colour = getComputedStyle(node).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? behind(node.parentElement) : colour;
  };
  const all = (selector) => [...document.querySelectorAll(selector)];
  const shown = all("body *").filter((node) => node.getClientRects().length);
  const texts = shown.filter((node) => [...node.childNodes].some((child) => child.data?.trim()));
  const boxes = all("button").flatMap((node) => [...node.getClientRects()]);
  return {
    font: Math.min(...texts.map((node) => parseFloat(getComputedStyle(node).fontSize))),
    contrast: Math.min(...texts.map((node) => {
      const ratio = light(getComputedStyle(node).color) / light(behind(node));
      return Math.max(ratio, 1 / ratio);
    })),
    target: Math.min(...boxes.map((box) => Math.min(box.width, box.height))),
    right: Math.max(...shown.map((node) => node.getBoundingClientRect().right)),
    overflow: Math.max(...["main", "#dialog"].map((name) => {
      const node = document.querySelector(name);
      return node.scrollWidth - node.clientWidth;
    })),
  };
}"""
SPECTRUM_IS_DRAWN = """() => document.querySelector("canvas").getContext("2d")
  .getImageData(0, 20, 300, 120).data.filter((value, i) => i % 4 === 3 && value).length > 500"""


@pytest.fixture
def show(chromium, apk, tmp_path):
    with ExitStack() as stack:
        yield lambda app: stack.enter_context(phone_screen(chromium, app, apk, tmp_path))


def give(page, app, *paths):
    app.order("pick", *paths)
    tap(page, "Open files")
    see(page, paths[-1].name[:10])


def assert_fit_for_the_field(page):
    measured = page.evaluate(MEASURE)
    assert measured["font"] >= 16
    assert measured["contrast"] >= 7
    assert measured["target"] >= 56
    assert measured["right"] <= PHONE["width"]
    assert measured["overflow"] == 0


def test_an_answer_is_shown_zoomed_and_labelled(show, launch, unseen, tmp_path):
    app = launch()
    page = show(app)
    see(page, "No answers yet")
    assert_fit_for_the_field(page)
    give(page, app, write_text(tmp_path / "first.txt", unseen.wavelength, unseen.intensity[0]))
    (answer,) = app.answers()
    assert page.inner_text("h1") == answer["label"] == unseen.label[0]
    assert "Confidence" in page.inner_text("main")
    assert page.locator(".warning:visible").count() == 0
    rows = [row.split("\t") for row in page.locator("tbody tr").all_inner_texts()]
    for (name, content, interval), oxide in zip(rows, answer["oxides"], strict=True):
        shown = [float(number) for number in (content, *interval.split(" to "))]
        assert name == oxide["name"]
        assert shown == pytest.approx([oxide["content"], oxide["low"], oxide["high"]], abs=0.051)
    assert "95% interval" in page.inner_text("thead")
    assert_fit_for_the_field(page)

    canvas = page.locator("canvas")
    page.wait_for_function(SPECTRUM_IS_DRAWN)
    canvas.tap()
    see(page, "Whole spectrum")
    ends = [float(word) for word in canvas.get_attribute("aria-label").split()[2:5:2]]
    assert ends == pytest.approx([484, 606], abs=5)

    other = next(name for name in app.ask("state")["model"]["classes"] if name != answer["label"])
    tap(page, "Say what it really was")
    assert_fit_for_the_field(page)
    tap(page, other)
    assert "true_label" not in app.answers()[0]
    tap(page, "Yes")
    tap(page, "OK")
    see(page, f"You said: {other}")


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
        assert_fit_for_the_field(page)
    (tmp_path / "notes.txt").write_text("no spectrum")
    give(page, app, tmp_path / "notes.txt")
    see(page, "It does not have two columns")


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
    assert page.text_content("main").count(MARKUP) == 4
    for step, sign in (
        ("Say what it really was", "What was it"),
        ("Cancel", "wt.%"),
        ("History", "1 answer"),
    ):
        assert_fit_for_the_field(page)
        tap(page, step)
        see(page, sign)
        assert page.locator("img").count() == 0
    assert page.text_content("main").count(MARKUP) == 2
    assert_fit_for_the_field(page)


def test_the_history_is_browsed_and_exported(show, launch, unseen, tmp_path):
    app = launch()
    app.choose("files", write_shots(tmp_path / "a.libs", unseen.wavelength, unseen.intensity[:40]))
    page = show(app)
    see(page, "shot 40 of 40")
    tap(page, "History")
    tap(page, "Older")
    see(page, "Newer")
    assert page.locator("button.row").count() == 10
    tap(page, "shot 3 of 40")
    see(page, "Back to the history")
    assert page.inner_text("h1") == app.answers()[2]["label"]
    assert page.evaluate("goBack()")
    see(page, "Newer")

    app.order("pick", tmp_path / "answers.csv")
    tap(page, "Export as CSV")
    see(page, "The history was exported")
    assert len(list(csv.DictReader((tmp_path / "answers.csv").read_text().splitlines()))) == 40
    assert [page.evaluate("goBack()"), page.evaluate("goBack()")] == [True, True]
    assert not page.evaluate("goBack()")


def test_drift_is_shown_adapted_to_and_rolled_back(show, launch, site, tmp_path):
    stream = simulate(site, Survey(400, shots=2, seed=2), Drift(shift=1.0, course="abrupt"))
    app = launch()
    page = show(app)
    tap(page, "Instrument")
    see(page, "None is being corrected")
    tap(page, "Pause")
    see(page, "Adaptation is paused")
    app.choose("files", write_shots(tmp_path / "a.libs", site.wavelength, stream.rows()[200:]))
    see(page, "shot 200 of 200")
    tap(page, "Instrument")
    tap(page, "Adapt now")
    see(page, "New generation 1")
    (decision,) = app.decisions()
    text = page.inner_text("main")
    assert decision["reason"][1:] in text
    assert f"Drift\n\n{decision['drift']}" in text
    assert_fit_for_the_field(page)

    tap(page, "Roll back to the model as trained")
    tap(page, "Roll back")
    see(page, "Rolled back on request")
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
    assert present in page.inner_text("main")
    assert absent not in page.inner_text("main")
    app.run_job()
    tap(page, "Instrument")
    see(page, "Using generation 0")


def test_a_runtime_that_cannot_start_is_explained(show, launch):
    page = show(launch("--unheard-of", "1"))
    see(page, "unknown option --unheard-of")
    tap(page, "Instrument")
    see(page, "No adaptations yet")
