"""Simulated LIBS spectra of rocks, from atomic lines. See docs/simulator.md."""

from libsadapt.simulation.axes import chemcam_axis, emslibs_axis, even_axis
from libsadapt.simulation.geology import STRANGER
from libsadapt.simulation.settings import FAULTS, FIELD_DRIFT, Drift, Faults, Make, Site, Survey
from libsadapt.simulation.shots import simulate

__all__ = [
    "FAULTS",
    "FIELD_DRIFT",
    "STRANGER",
    "Drift",
    "Faults",
    "Make",
    "Site",
    "Survey",
    "chemcam_axis",
    "emslibs_axis",
    "even_axis",
    "simulate",
]
