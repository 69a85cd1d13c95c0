import json
import shutil
import zipfile
from contextlib import ExitStack

import numpy as np
import pytest
import xxhash

import libsadapt
from libsadapt.android.building import build_app
from tests.android.screen import phone_screen
from tests.android.workstation import App, compile_harness, write_shots


@pytest.fixture(scope="session")
def app_tools():
    for tool in ("javac", "aarch64-linux-gnu-g++", "apt-get"):
        if not shutil.which(tool):
            pytest.skip(f"building the app needs {tool}")


@pytest.fixture(scope="session")
def apk(app_tools, made_once, model):
    """The app, built around `model`."""
    return made_once("field.apk", lambda path: build_app(model, path))


@pytest.fixture(scope="session")
def harness(app_tools, made_once):
    return made_once("harness", compile_harness)


@pytest.fixture
def launch(harness, apk, tmp_path):
    """Starts the app. Each start kills the one before, and finds the storage that it left."""
    lives = []

    def launched(*options, apk=apk, **setup):
        for life in lives:
            life.kill()
        lives.append(App(harness, apk, tmp_path / "home", options, **setup))
        return lives[-1]

    yield launched
    for life in lives:
        life.kill()


@pytest.fixture
def shots(tmp_path, unseen):
    """`shots(name, rows)` writes those of `unseen` as an inbox file."""

    def written(name, rows, one_spot=False):
        return write_shots(tmp_path / name, unseen.wavelength, unseen.intensity[rows], one_spot)

    return written


@pytest.fixture
def apk_with(apk, tmp_path):
    """`apk_with(change)` has the assets of an app whose model's manifest was so changed."""

    def changed(change):
        with zipfile.ZipFile(apk) as archive:
            assets = {name: archive.read(name) for name in archive.namelist() if "assets/" in name}
        manifest = json.loads(assets["assets/model/manifest.json"])
        change(manifest)
        text = assets["assets/model/manifest.json"] = json.dumps(manifest).encode()
        assets["assets/model/manifest.xxh64"] = xxhash.xxh64_hexdigest(text)
        with zipfile.ZipFile(tmp_path / "changed.apk", "w") as archive:
            for name, content in assets.items():
                archive.writestr(name, content)
        return tmp_path / "changed.apk"

    return changed


@pytest.fixture
def show(chromium, apk, launch, tmp_path):
    # It takes `launch` so as to close the page before the app behind it is killed.
    with ExitStack() as stack:
        yield lambda app: stack.enter_context(phone_screen(chromium, app, apk, tmp_path))


@pytest.fixture(scope="module")
def rocks(model, unseen):
    """For each of two classes, the spectra that the model is surest of, surest first."""
    answers = libsadapt.predict(model, unseen)
    clear = np.flatnonzero((answers.warning == "") & (answers.label == unseen.label))
    clear = clear[np.argsort(answers.novelty[clear] - 10 * answers.confidence[clear])]
    names = list(dict.fromkeys(unseen.label[clear].tolist()))[:2]
    return {name: unseen.intensity[clear[unseen.label[clear] == name]] for name in names}
