"""LIBS models that run on a phone, say when they do not know, and adapt to drift.

Each name is imported when it is first used, so that only training pays for PyTorch.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from libsadapt.android.building import build_app as build_app
    from libsadapt.bundle import Bundle as Bundle
    from libsadapt.deployment import DeploymentSettings as DeploymentSettings
    from libsadapt.deployment import deploy as deploy
    from libsadapt.deployment import open_deployment as open_deployment
    from libsadapt.errors import LibsadaptError as LibsadaptError
    from libsadapt.estimators import LibsClassifier as LibsClassifier
    from libsadapt.estimators import LibsComposition as LibsComposition
    from libsadapt.jobs.axis import axis as axis
    from libsadapt.jobs.convert import convert as convert
    from libsadapt.jobs.evaluate import evaluate as evaluate
    from libsadapt.jobs.inspect import inspect as inspect
    from libsadapt.jobs.predict import predict as predict
    from libsadapt.jobs.sample import sample as sample
    from libsadapt.jobs.stream import stream as stream
    from libsadapt.jobs.train import train as train
    from libsadapt.reading import ReadOptions as ReadOptions
    from libsadapt.reading import read as read
    from libsadapt.reading import write_npz as write_npz
    from libsadapt.simulation import simulate as simulate
    from libsadapt.spectra import Preparation as Preparation
    from libsadapt.spectra import Spectra as Spectra

_HOMES = {
    "Bundle": "bundle",
    "DeploymentSettings": "deployment",
    "LibsClassifier": "estimators",
    "LibsComposition": "estimators",
    "LibsadaptError": "errors",
    "Preparation": "spectra",
    "ReadOptions": "reading",
    "Spectra": "spectra",
    "axis": "jobs.axis",
    "build_app": "android.building",
    "convert": "jobs.convert",
    "deploy": "deployment",
    "evaluate": "jobs.evaluate",
    "inspect": "jobs.inspect",
    "open_deployment": "deployment",
    "predict": "jobs.predict",
    "read": "reading",
    "sample": "jobs.sample",
    "simulate": "simulation",
    "stream": "jobs.stream",
    "train": "jobs.train",
    "write_npz": "reading",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
