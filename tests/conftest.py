import gc
import os
from dataclasses import replace
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

import libsadapt
from libsadapt.simulation import Site, Survey, even_axis, simulate
from tests import seeds
from tests.browser import chromium, tab  # noqa: F401
from tests.emulator import data_home, emulator, phone  # noqa: F401
from tests.umap_learn import umap  # noqa: F401

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).resolve().parents[2] / "shared"
SLOW_FIXTURES = {"app_tools", "chromium", "emulator", "shared"}

# As the command line does: Python would search PyTorch's million objects for cycles over and over.
gc.set_threshold(100_000)

if seeds.SHIFT:
    seeds.shift_seeds()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark what `make quick` leaves out, and share the tests among xdist's workers.

    The named groups are the longest, and start first. Every other file is a group of its own, so
    that its fixtures are made once.
    """
    items.sort(key=lambda item: not item.get_closest_marker("xdist_group"))
    for item in items:
        grouped = item.get_closest_marker("xdist_group")
        if grouped or SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker("slow")
        if not grouped:
            item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}/{item.path.stem}"))


@pytest.fixture(scope="session")
def shared():
    """The folder of measured data and trials, which is not part of the repository."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the measured data in ../shared are absent")
    return SHARED


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"a skip is a failure in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def made_once(tmp_path_factory, worker_id):
    """`made_once(name, make)` calls `make(path)` in one worker only, and gives all that path.

    `LIBSADAPT_TEST_MODELS` names a folder that keeps them from one run to the next.
    """
    root = tmp_path_factory.getbasetemp()
    root = root if worker_id == "master" else root.parent
    root = Path(os.environ.get("LIBSADAPT_TEST_MODELS") or root)
    root = root / f"seed-{seeds.SHIFT}" if seeds.SHIFT else root
    root.mkdir(parents=True, exist_ok=True)

    def made(name, make):
        with FileLock(root / f"{name}.lock"):
            if not (root / name).exists():
                make(root / name)
        return root / name

    return made


@pytest.fixture(scope="session")
def site():
    """Four simulated rocks, on 1,024 channels."""
    return Site(even_axis(240, 850, 1024), classes=4)


@pytest.fixture(scope="session")
def training(site):
    """What `model` was trained on: 60 samples with labels and oxides."""
    return simulate(site, Survey(spectra=600, shots=10, seed=0))


@pytest.fixture(scope="session")
def unseen(site):
    """200 spectra of other samples, in memory."""
    spectra = simulate(site, Survey(spectra=200, shots=5, seed=1))
    return replace(spectra, intensity=spectra.rows())


@pytest.fixture(scope="session")
def model(made_once, training):
    """The path of a bundle with every part. Copy it before changing it."""
    return made_once("model", lambda path: libsadapt.train(training, out=path))


@pytest.fixture(scope="session")
def twin(training):
    """`model` in PyTorch, without its classifier."""
    from tests.twin import Twin

    return Twin(training, "field")


@pytest.fixture(scope="session")
def chemicam_model(made_once, shared):
    spectra = shared / "data/chemicam/alloys_first.npz"
    return made_once("chemicam", lambda path: libsadapt.train(spectra, out=path))


@pytest.fixture(scope="session")
def andor_model(made_once, shared):
    """The path of the default model of the measured metals."""
    spectra = shared / "data/andor_metals/train.npz"
    return made_once("andor", lambda path: libsadapt.train(spectra, out=path))
