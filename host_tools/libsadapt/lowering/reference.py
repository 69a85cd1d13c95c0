"""The drift reference's part of a bundle."""

from dataclasses import asdict, dataclass

from libsadapt.bundle.part import Part
from libsadapt.training.reference.fitting import Reference


@dataclass(frozen=True)
class GuardedSettings:
    """What `--adapt guarded` does. The switches are there to measure each part's worth.

    Args:
        masks: whether it masks broken channels and fills clipped lines.
        calibrates: whether it fits drift.
        retrains: whether it retrains the classifier.
        guards: whether a candidate needs evidence.
        tracks: whether a class's own drift is undone before the network sees a shot.
        strangers: whether a spot beyond its class's reach is novel.
        balances: whether every class has an equal share in a retraining.
        steps: training steps in one retraining.
        rate: Adam's learning rate, which falls to zero over the second half of the steps.
        confidence: the least probability at which a prediction serves as a label.
        noise: how much of its class's shot-to-shot variation is added to each training row.
    """

    masks: bool = True
    calibrates: bool = True
    retrains: bool = True
    guards: bool = True
    tracks: bool = True
    strangers: bool = True
    balances: bool = True
    steps: int = 120
    rate: float = 2e-3
    confidence: float = 0.8
    noise: float = 1.0


def lower_reference(fitted: Reference) -> Part:
    """Plain arrays: a drift correction is small linear solves, which the runtime does itself."""
    return Part(
        settings={
            "rank": len(fitted.basis),
            "sample_misfit": fitted.sample_misfit,
            "ceiling": fitted.channels.ceiling,
            "drift_scores": len(fitted.drift_scores.centre),
            "guarded": asdict(GuardedSettings()),
        },
        files={
            "reference_mean.f32": fitted.mean,
            "reference_tolerance.f32": fitted.tolerance,
            "reference_basis.f32": fitted.basis,
            "reference_spread.f32": fitted.spread,
            "channel_mean.f32": fitted.channels.mean,
            "channel_spread.f32": fitted.channels.spread,
            "drift_weights.f32": fitted.drift_scores.weights,
            "drift_centre.f32": fitted.drift_scores.centre,
        },
    )
