"""The part of a bundle by which a device follows the contents through a drift."""

from libsadapt.bundle.part import Part
from libsadapt.training.content_drift import find_grades, has_kinds
from libsadapt.training.model import FittedModel


def lower_content_drift(fitted: FittedModel) -> Part | None:
    """None for grades that cannot be corrected."""
    composition, validation = fitted.composition, fitted.density.validation
    assert composition
    assert composition.blend
    grades = None
    if not has_kinds(fitted.data):
        # A stranger must be told from the grades, since their correction does not hold for it.
        correctable = fitted.classifier and fitted.classifier.reach
        if not correctable or not (grades := find_grades(fitted.data, composition)):
            return None
    settings = {
        "scores": len(grades.origin) if grades else 0,
        "usual_density": validation["held_out_log_median"],
        "density_spread": validation["held_out_log_spread"],
    }
    if not grades:
        return Part(settings, {})
    files = {
        "grade_origin.f32": grades.origin,
        "grade_covariance.f32": grades.covariance,
        "grade_homes.f32": grades.homes,
        "grade_scatter.f32": grades.scatter,
        "grade_ceilings.f32": composition.model.intervals.ceiling.numpy(),
        "grade_parts.f32": composition.blend.model.closure.parts.numpy(),
    }
    return Part(settings, files)
