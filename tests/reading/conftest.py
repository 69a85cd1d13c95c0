import logging

import pytest

from libsadapt.progress import log


@pytest.fixture
def said(caplog, monkeypatch):
    """The log of notices, which the CLI otherwise keeps to itself."""
    monkeypatch.setattr(log, "propagate", True)
    caplog.set_level(logging.INFO, log.name)
    return caplog
