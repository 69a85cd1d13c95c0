"""Headless Chromium. A test module imports the fixtures `chromium` and `tab` from here."""

import shutil
from collections import Counter

import pypdfium2
import pytest
from playwright.sync_api import expect, sync_playwright

LINES, POINTS, NAMES = ".scatterlayer .js-line", ".scatterlayer .point", ".annotation-text"
MARGIN_POINTS = 30
PATIENCE_MS = 180_000
# Each plot's words at the ends of its axes, as they are when the browser starts to print.
NOTE_AXIS_ENDS = """addEventListener("beforeprint", () => {
  window.ends = [...document.querySelectorAll(".canvas")].flatMap((plot) =>
    ["g.xtick", "g.ytick"].flatMap((axis) => {
      const ticks = [...plot.querySelectorAll(axis)].map((tick) => tick.textContent);
      return ticks.length ? [ticks[0], ticks.at(-1)] : [];
    }));
  const left = document.body.getBoundingClientRect().left;
  window.overhang = Math.max(0, ...[...document.querySelectorAll(".main-svg, table")].map((part) =>
    part.getBoundingClientRect().right -
      Math.min(part.closest("figure").getBoundingClientRect().right, left + (190 / 25.4) * 96)));
})"""
# By how many pixels any legend reaches into its plot's data.
LEGENDS_OVERLAP = """Math.max(0, ...[...document.querySelectorAll(".legend > .bg")].map((legend) =>
  legend.getBoundingClientRect().bottom -
    legend.closest(".canvas").querySelector(".nsewdrag").getBoundingClientRect().top))"""
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def chromium():
    """The system's Chromium, which Debian's `chromium` package provides."""
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def tab(chromium):
    """An offline tab. A script error, a dialog or a request to the network fails the test."""
    context = chromium.new_context(viewport={"width": 1200, "height": 900}, offline=True)
    context.set_default_timeout(PATIENCE_MS)
    page, problems = context.new_page(), []
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda line: line.type == "error" and problems.append(line.text))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda sent: sent.url.startswith("http") and problems.append(sent.url))
    yield page
    context.close()
    assert not problems


def printed_whole(tab):
    """The text of a page printed on A4, once both ends of each axis have been found on it."""
    tab.evaluate(NOTE_AXIS_ENDS)
    tab.evaluate(f"addEventListener('beforeprint', () => window.overlap = {LEGENDS_OVERLAP})")
    text = ""
    for sheet in pypdfium2.PdfDocument(tab.pdf(format="A4")):
        width, height = sheet.get_size()
        text += sheet.get_textpage().get_text_bounded(0, 0, width - MARGIN_POINTS, height) + "\n"
    letters = "".join(text.split())
    for end, count in Counter("".join(end.split()) for end in tab.evaluate("ends")).items():
        assert letters.count(end.replace("\u200b", "")) >= count, end
    assert tab.evaluate("overhang") == 0
    assert tab.evaluate("overlap") < 2
    assert tab.evaluate(LEGENDS_OVERLAP) < 2
    assert not any(hint in text for hint in ("Drag to zoom", "Scroll for", "Square root"))
    return text
