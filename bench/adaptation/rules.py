"""What each rule of the drift correction is worth: simulated streams with it, and without.

The switches are patched into a copy of the runtime's sources, so the product has none.

python -m bench.adaptation.rules
"""

import argparse
import os
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np

from bench.adaptation.methods import streamed, trained
from libsadapt.arrays import Floats
from libsadapt.bundle import Bundle
from libsadapt.devices import build, local
from libsadapt.locations import native_sources
from libsadapt.simulation import Drift, Faults, Site, Survey, simulate
from libsadapt.spectra import Spectra

SITE = Site(np.linspace(240, 850, 1024), classes=4)
SHOTS = 800
DIRTY = Drift(shift=0.8, stretch=0.3, fouling=1.2, course="abrupt")
SWITCH = "LIBSADAPT_WITHOUT_RULE"


@cache
def shots(*condition: Drift | Faults, strangers: float = 0, seed: int = 3) -> Spectra:
    """25 shots a sample. A change begins after a fifth."""
    survey = Survey(SHOTS, 25, seed=seed, bursts=True, strangers=strangers)
    made = simulate(SITE, survey, *condition)  # type: ignore[arg-type]
    return replace(made, intensity=made.rows())


def spliced(spectra: Spectra, where: slice | tuple[slice, int | slice], rows: Floats) -> Spectra:
    """The same, with other counts in one place."""
    intensity = spectra.rows().copy()
    intensity[where] = rows
    return replace(spectra, intensity=intensity)


def sudden(**sizes: float) -> Spectra:
    """Shots with this drift."""
    return shots(Drift(course="abrupt", **sizes))


def strangers(*condition: Drift) -> Spectra:
    """A hundred shots of strange rocks, and later another hundred."""
    odd = shots(*condition, strangers=1).rows()
    spectra = spliced(shots(*condition), slice(300, 400), odd[300:400])
    return spliced(spectra, slice(500, 600), odd[500:600])


def rescaled(factor: Floats) -> Spectra:
    """Each channel's light is multiplied, after a fifth."""
    return spliced(shots(), slice(160, None), shots().rows(160) * factor)


STREAMS: dict[str, Callable[[], Spectra]] = {
    "steady": shots,
    "strangers": strangers,
    "strangers under drift": lambda: strangers(DIRTY),
    "dirty window": lambda: sudden(fouling=0.5),
    "slightly dirty window": lambda: sudden(fouling=0.25),
    "drift": lambda: shots(DIRTY),
    "ramp": lambda: shots(replace(DIRTY, course="ramp")),
    "drift that goes": lambda: spliced(shots(DIRTY), slice(400, None), shots().rows(400)),
    "drift, then plasma": lambda: spliced(
        shots(DIRTY), slice(400, None), sudden(cooling=0.2).rows(400)
    ),
    "odd sample": lambda: spliced(shots(), slice(200, 224), shots(DIRTY).rows(200, 224)),
    "large shift": lambda: sudden(shift=4),
    "dark level": lambda: sudden(dark=8000),
    "plasma": lambda: sudden(cooling=0.3),
    "colour filter": lambda: rescaled(np.exp(np.linspace(-12, 0, 1024, dtype=np.float32))),
    "detectors": lambda: shots(Drift(), Faults(detector_shift=1.0, detector_gain=0.25)),
    "fringes": lambda: shots(Drift(), Faults(fringes=0.2)),
    "misfires": lambda: shots(DIRTY, Faults(misfires=0.3)),
    "stuck": lambda: shots(Drift(), Faults(stuck=20)),
    "hot": lambda: spliced(shots(), (slice(160, None), 600), shots().rows(160)[:, 600] + 20_000),
    "clipping": lambda: shots(Drift(), Faults(clipping=3000.0)),
    "half lost": lambda: rescaled((np.arange(1024) < 500).astype(np.float32)),
}


@dataclass(frozen=True)
class Rule:
    """An expression in a file of `runtime/adaptation`, what replaces it, and where that shows."""

    name: str
    file: str
    expression: str
    without: str
    stream: str


MONITOR, PIXELS = "monitors/instrument.cpp", "monitors/pixels.cpp"
GUARD, FIT, MISFIT = "drift/guard.cpp", "drift/drift_fit.cpp", "drift/misfit.cpp"
RULES = (
    Rule("drift scores", MONITOR, "std::min(score(0), score(1))", "0.f", "dirty window"),
    Rule(
        "allowance for noise",
        MONITOR,
        "kChance * std::sqrt(spread / reference_.bins())",
        "0 * spread",
        "drift",
    ),
    Rule("strangers", MONITOR, "rise_.told || instrument_explains()", "true", "strangers"),
    Rule(
        "quick fit", MONITOR, "fit_at_once(std::move(evidence)).has_value()", "false", "large shift"
    ),
    Rule("quick look at pixels", MONITOR, "pixels_.suspects_damage()", "false", "stuck"),
    Rule("odd sample has left", MONITOR, "newest < 1", "false", "odd sample"),
    Rule(
        "one alarm a change", MONITOR, "std::max(verdict.misfit, sudden_misfit_)", "0.f", "plasma"
    ),
    Rule(
        "window",
        MONITOR,
        "std::min(window_.size(), groups_since_fit_) < kParts",
        "true",
        "slightly dirty window",
    ),
    Rule("second look", MONITOR, "second_look && drifted()", "false", "drift"),
    Rule("weight by light", MISFIT, "std::isfinite(level) ? level : 0", "1.f", "misfires"),
    Rule("weight of groups", MISFIT, "kRise * median(weights)", "0.f", "strangers under drift"),
    Rule(
        "alignment",
        FIT,
        "align(reference_, reference_.mean, root)",
        "Alignment{Floats(bins), {}}",
        "large shift",
    ),
    Rule("dark guess", FIT, "quantile(counts, kFloor) - share * level", "0.f", "dark level"),
    Rule("robust weights", FIT, "w / kOutlier", "0 * w", "detectors"),
    Rule("borders and fringes", FIT, "terms_.terms.size() >= kMostTerms", "true", "fringes"),
    Rule("plausible", GUARD, "fit.plausible()", "true", "colour filter"),
    Rule(
        "explains half", GUARD, "kMostUnexplained * to_explain", "to_explain", "drift, then plasma"
    ),
    Rule("looks trained", GUARD, "std::max(1.f, after / kStrange)", "1.f", "colour filter"),
    Rule("spares the newest", GUARD, "newest_after > newest_before + sample", "false", "ramp"),
    Rule("is better", GUARD, "before - after < kLeastGain * (before + sample)", "false", "drift"),
    Rule("negligible", GUARD, "useless && uncorrected < steady", "false", "drift that goes"),
    Rule(
        "way back", GUARD, "!sudden || kRise * uncorrected < before", "false", "drift, then plasma"
    ),
    Rule("hot pixels", PIXELS, "is_hot(run, first)", "false", "hot"),
    Rule(
        "clipped tops",
        PIXELS,
        "is_clipped_top(run, mean[first], most > 0, left, right)",
        "false",
        "clipping",
    ),
    Rule("too wide to fill", PIXELS, "can_be_filled(*reference_, broken)", "true", "half lost"),
)


def switchable_runtime(folder: Path) -> Path:
    """A runtime that leaves out the rule which an environment variable names."""
    root = Path(shutil.copytree(native_sources("runtime"), folder / "runtime"))
    for rule in RULES:
        path = root / "adaptation" / rule.file
        off = f'std::string(std::getenv("{SWITCH}")) == "{rule.name}"'
        switched = f"({off} ? ({rule.without}) : ({rule.expression}))"
        path.write_text(path.read_text().replace(rule.expression, switched))
    with mock.patch.object(build, "native_sources", return_value=root):
        return build.build_runtime()


@cache
def figures(model: Path, stream: str, without: str = "") -> str:
    """The late error in contents, the shots that say `drifting`, and when corrections came."""
    with mock.patch.dict(os.environ, {SWITCH: without}):
        result = streamed(Bundle.open(model), STREAMS[stream](), "no retraining", SHOTS)
    answers, truth = result.answers, result.true_content
    assert answers.content is not None
    assert answers.warning is not None
    assert truth is not None
    late = slice(SHOTS * 3 // 4, None)
    error = np.nanmean(np.abs(answers.content - truth)[late] / truth.std(axis=0))
    drifting = sum("drifting" in warning for warning in answers.warning)
    changes = {"calibrated", "drift-gone"}
    changed = [
        decision.spectra
        for decision in result.summary.decisions
        if any(finding["code"] in changes for finding in decision.findings)
    ]
    return f"{error:.3f}; {drifting}; {', '.join(map(str, changed)) or 'none'}"


def main() -> None:
    """Print a row for each rule."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=Path, help="keep the model here, and use one found")
    parser.add_argument("--rules", nargs="+", default=[rule.name for rule in RULES])
    parser.add_argument("--streams", nargs="+", choices=STREAMS, help="in place of a rule's own")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        training = simulate(SITE, Survey(spectra=600, shots=10))
        model = trained(training, Path(options.models or scratch) / "small").path
        runtime = switchable_runtime(Path(scratch))
        with mock.patch.object(local, "local_runtime", return_value=runtime):
            for rule in (rule for rule in RULES if rule.name in options.rules):
                for stream in options.streams or [rule.stream]:
                    both = (figures(model, stream), figures(model, stream, rule.name))
                    print("|", " | ".join([rule.name, stream, *both]), "|", flush=True)


if __name__ == "__main__":
    main()
