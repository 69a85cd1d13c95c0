import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.browser import chromium, tab  # noqa: F401
from tests.emulator import data_home, emulator, phone  # noqa: F401

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).resolve().parents[2] / "shared"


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
