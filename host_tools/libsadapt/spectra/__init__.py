"""Spectra, their wavelength axis, and how they are prepared for a model."""

from libsadapt.spectra.preparation import Preparation
from libsadapt.spectra.spectra import Spectra, StoredRows

__all__ = ["Preparation", "Spectra", "StoredRows"]
