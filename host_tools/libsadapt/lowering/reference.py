"""The calibration reference's part of a bundle."""

from libsadapt.bundle.part import Part
from libsadapt.training.reference import Reference


def lower_reference(fitted: Reference) -> Part:
    """Plain arrays: calibration is small linear solves, which the runtime does itself."""
    return Part(
        settings={
            "rank": len(fitted.basis),
            "rock_misfit": fitted.rock_misfit,
            "ceiling": fitted.channels.ceiling,
        },
        files={
            "reference_mean.f32": fitted.mean,
            "reference_tolerance.f32": fitted.tolerance,
            "reference_basis.f32": fitted.basis,
            "reference_spread.f32": fitted.spread,
            "channel_mean.f32": fitted.channels.mean,
            "channel_spread.f32": fitted.channels.spread,
        },
    )
