"""LIBS models that run on a phone, say when they do not know, and adapt to drift.

Each name is imported when it is first used, so that only training pays for PyTorch.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from libsadapt.bundle import Bundle as Bundle
    from libsadapt.errors import LibsadaptError as LibsadaptError
    from libsadapt.jobs.stream import stream as stream
    from libsadapt.jobs.train import train as train
    from libsadapt.reading import ReadOptions as ReadOptions
    from libsadapt.reading import read as read
    from libsadapt.simulation import simulate as simulate
    from libsadapt.spectra import Preparation as Preparation
    from libsadapt.spectra import Spectra as Spectra
    from libsadapt.streaming.prediction import predict as predict

_HOMES = {
    "Bundle": "bundle",
    "LibsadaptError": "errors",
    "Preparation": "spectra",
    "ReadOptions": "reading",
    "Spectra": "spectra",
    "predict": "streaming.prediction",
    "read": "reading",
    "simulate": "simulation",
    "stream": "jobs.stream",
    "train": "jobs.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
