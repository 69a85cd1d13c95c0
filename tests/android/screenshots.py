"""The pictures in docs/app.md, of simulated spectra: `python -m tests.android.screenshots`."""

import io
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

import libsadapt
from libsadapt.android.building import build_app
from libsadapt.simulation import Drift, Site, Survey, even_axis, simulate
from tests.android.screen import phone_screen, see, tap
from tests.android.workstation import App, compile_harness, write_shots, write_text

IMAGES = Path(__file__).parents[2] / "docs/images"
SITE = Site(even_axis(240, 850, 4096), classes=6)


def save(page, name):
    page.wait_for_timeout(500)
    Image.open(io.BytesIO(page.screenshot())).convert("RGB").quantize(32).save(IMAGES / name)


def tour(page, app, folder):
    survey = Survey(600, shots=2, seed=1, strangers=0.1)
    stream = simulate(SITE, survey, Drift(shift=0.3, fouling=0.3, course="abrupt"))
    rows, strange = stream.rows(), stream.label == "stranger"
    for first in range(0, 560, 40):
        app.choose("files", write_shots(folder / "walk.libs", SITE.wavelength, rows[first:][:40]))
        app.until(lambda state: not state["status"]["adapting"])
    flagged = np.array([answer["novel"] for answer in app.answers()]) & strange[:560]
    known, stranger = np.flatnonzero(~strange)[-8::2], np.flatnonzero(flagged)[-1]
    pictures = {stranger: "app-unfamiliar.png", known[-1]: "app-answer.png"}
    for number, row in enumerate([*known[:2], stranger, *known[2:]], 1):
        file = write_text(folder / f"simulated-{number}.txt", SITE.wavelength, rows[row])
        app.order("pick", file)
        tap(page, "Open files")
        see(page, file.name)
        if row in pictures:
            save(page, pictures[row])
    for tab, sign in (("History", "Export as CSV"), ("Instrument", "Adaptations")):
        tap(page, tab)
        see(page, sign)
        save(page, f"app-{tab.lower()}.png")


def main(folder):
    if not (folder / "model").exists():
        libsadapt.train(simulate(SITE, Survey(1200, shots=10)), out=folder / "model")
    apk = build_app(folder / "model", folder / "field.apk")
    compile_harness(folder / "harness")
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        app = App(folder / "harness", apk, home)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        try:
            with phone_screen(browser, app, apk, folder, scale=1.5) as page:
                tour(page, app, folder)
        finally:
            app.kill()


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else "out/screenshots").absolute())
