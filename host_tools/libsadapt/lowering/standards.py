"""The parts of a bundle that serve field practice: its standards, and its classes' lines."""

import numpy as np

from libsadapt.bundle.part import Part
from libsadapt.lines import NamedLine
from libsadapt.training.standards import Standards

LARGEST_ROOT = np.iinfo(np.int16).max


def lower_standards(standards: Standards) -> Part:
    """A spectrum is stored as signed roots, in which 16 bits are far finer than its noise."""
    spectra = standards.spectra
    scales = np.abs(spectra).max(axis=-1, initial=1e-20, keepdims=True) / LARGEST_ROOT**2
    roots = np.sign(spectra) * np.sqrt(np.abs(spectra) / scales)
    return Part(
        settings={"names": standards.names, "labels": standards.labels, "spots_compared": True},
        files={
            "standard_roots.i16": roots.round(),
            "standard_scales.f32": scales.ravel()[: len(spectra)],
            "standard_shots.f32": np.array(standards.shots),
            "standard_certificates.f32": standards.certificates,
            "standard_spot_variances.f32": standards.spot_variances,
            "repeatability.f32": standards.repeatability,
        },
    )


def lower_class_lines(named: dict[int, tuple[NamedLine, ...]]) -> Part:
    """A row for each line: its class, its place on the axis and its own wavelength."""
    lines = [(label, line) for label, of_class in named.items() for line in of_class]
    table = [(label, line.position, line.wavelength) for label, line in lines]
    return Part(
        settings={"species": [line.species for _, line in lines]},
        files={"class_lines.f32": np.array(table)},
    )
