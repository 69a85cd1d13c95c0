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
from tests.android.workstation import App, compile_harness, write_shots

IMAGES = Path(__file__).parents[2] / "docs/images"
SITE = Site(even_axis(240, 850, 1024), classes=4)
TRAINING = Survey(600, shots=10)


def save(page, name):
    page.wait_for_timeout(500)
    Image.open(io.BytesIO(page.screenshot())).convert("RGB").quantize(32).save(IMAGES / name)


def tour(page, app, folder):
    survey = Survey(900, shots=10, seed=1, strangers=0.1, bursts=True)
    stream = simulate(SITE, survey, Drift(shift=0.3, fouling=0.3, course="abrupt"))
    spots, strange = np.split(stream.rows(), 90), stream.label[::10] == "stranger"
    app.choose("files", write_shots(folder / "walk.libs", SITE.wavelength, stream.rows()[:800]))
    known, stranger = np.flatnonzero(~strange)[-5:], np.flatnonzero(strange)[-1]
    files = [
        write_shots(folder / f"day 2/spot-{number:02}.libs", SITE.wavelength, spots[spot], True)
        for number, spot in enumerate([*known[:2], stranger, *known[2:]], 1)
    ]
    for sample, picked, name in (("S-16", files[:-1], "summary"), ("S-17", files[-1:], "answer")):
        app.ask("set_sample", site="North pit", sample=sample)
        app.order("pick", *picked)
        tap(page, "Open files")
        see(page, picked[-1].name)
        save(page, f"app-{name}.png")
    tap(page, "History")
    see(page, "Choose several")
    save(page, "app-history.png")
    check(page, app, folder)


def check(page, app, folder):
    training = simulate(SITE, TRAINING)
    name = str(training.sample[0])
    app.ask("begin_standard", purpose="check", standard={"standard": name})
    rows = training.rows()[training.sample == name]
    app.choose("files", write_shots(folder / "standard.libs", SITE.wavelength, rows, True))
    tap(page, "Check now")
    see(page, "Allowed")
    save(page, "app-check.png")
    tap(page, "Instrument")
    see(page, "Adaptations")
    save(page, "app-instrument.png")


def main(folder):
    if not (folder / "model").exists():
        libsadapt.train(simulate(SITE, TRAINING), out=folder / "model")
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
