"""The default composition model: the whole spectrum and single lines, as the data choose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import nn

from libsadapt.arrays import Doubles, Flags, Floats, Indices
from libsadapt.errors import InputError
from libsadapt.lines import known_elements
from libsadapt.preparation.front_end import FrontEnd
from libsadapt.progress import log
from libsadapt.spectra.analytes import element_of
from libsadapt.training.by_sample import deal_folds, thin
from libsadapt.training.composition.averaging import Standards
from libsadapt.training.composition.chosen_lines import ChosenLine
from libsadapt.training.composition.contents import Contents
from libsadapt.training.composition.curves import ALL_LIGHT, Curve, fit_curves, least_reference
from libsadapt.training.composition.line_windows import EMPTY, LineFinder, Window, light_of
from libsadapt.training.composition.own_lines import Basis, LineJudge
from libsadapt.training.composition.ridge import CENTRES, fit_ridge, fit_scores
from libsadapt.training.training_set import BLOCK_ROWS, TrainingSet
from libsadapt.training.views import through, view_of
from libsadapt_models.blended import Blend, CalibrationCurves, Closure

# Up to this many standards are left out, and resampled, one by one; more go in groups.
FOLDS = 64
# The priors of a line's references, beside 1 for all the light.
CONTINUUM, INTERNAL_STANDARD = 0.5, 0.1


@dataclass(frozen=True, eq=False)
class FittedBlend:
    """The model, and what fitting it showed of the N standards' rows and K analytes.

    Args:
        model: what is lowered.
        front_end: what prepares its spectra.
        windows: [readings, bins] gives the model's second input from a spectrum's light.
        bases: what the spectra hold of each analyte.
        curves: each analyte's best, in falling order of share. None for one that has no lines.
        left_out: [N, K] the contents when each row's fold is left out.
        out_of_bag: [N, replicas] whether a replica did without the row.
    """

    model: Blend
    front_end: FrontEnd
    windows: csr_array
    bases: list[Basis]
    curves: list[list[Curve]]
    left_out: Doubles
    out_of_bag: Flags

    def readings(self, prepared: Floats) -> Floats:
        """[N, readings]. `runtime/model/composition.cpp` is the twin of this."""
        read = np.unique(self.windows.indices)
        light = light_of(prepared.take(read, axis=1), self.front_end)
        return np.ascontiguousarray(light @ self.windows[:, read].T, np.float32)

    def detector(self, analyte: int) -> tuple[int, float]:
        """For an analyte with limits: which reading tells that it is there, and from what value."""
        basis, most = self.bases[analyte], max(len(each.lines) for each in self.bases)
        assert basis.detection
        return analyte * most + basis.lines.index(basis.detection.line), basis.detection.signal

    @torch.no_grad()
    def members(self, prepared: Floats) -> Floats:
        """[N, members, K] each replica's contents, and last the answer."""
        inputs = prepared, self.readings(prepared)
        blocks = map(self.model, *(torch.tensor(each).split(BLOCK_ROWS) for each in inputs))
        return torch.cat(list(blocks)).permute(0, 2, 1).numpy()


def fit_blend(
    data: TrainingSet,
    contents: Contents,
    chosen: Mapping[str, Sequence[ChosenLine]],
    replicas: int,
    rng: np.random.Generator,
    *,
    limits: bool = True,
) -> FittedBlend:
    """Fit `contents`, with `limits` of detection. `chosen` lines alone give their analyte's."""
    prepared, count = data.prepared(contents.rows), len(contents.oxides)
    # A window reads a few bins of every row.
    light = np.asfortranarray(light_of(prepared, data.front_end))
    finder = LineFinder(data.front_end, light, data.channels.clipping)
    judges = (LineJudge(finder, each, contents.sample, limits=limits) for each in contents.values.T)
    found = [
        _basis(finder, judge, name, chosen.get(name, ()), values, data.name)
        for judge, name, values in zip(judges, contents.oxides, contents.values.T, strict=True)
    ]
    lines = [basis.lines for basis, _ in found]
    fold = deal_folds(contents.sample, FOLDS, rng)
    folds = fold.max() + 1
    draws = rng.multinomial(folds, np.full(folds, 1 / folds), replicas)
    # Scaling to 100 needs a remainder that is as well known as the contents are.
    exact = bool(contents.parts.any() and np.isfinite(contents.remainder).mean() >= 0.5)
    values = np.column_stack([contents.values, contents.remainder if exact else 0.0 * fold])
    targets = [_standards(column, contents.sample, fold, draws) for column in values.T]

    view = view_of(data.front_end, roots=2, continuum=False)
    viewed = through(view, prepared)
    projection = fit_scores(viewed)
    own = _padded([*lines, []])
    areas = np.stack([window.read(light) for window in own], axis=1)
    ridge, left_out = fit_ridge(
        through(projection, viewed),
        thin(contents.sample, CENTRES, rng),
        areas.reshape(len(light), count + 1, -1),
        targets,
        Closure(torch.from_numpy(np.append(contents.parts, exact)), exact),
        rng,
    )

    curves: list[list[Curve]] = [[] for _ in lines]
    for k, (name, standards) in enumerate(zip(contents.oxides, targets, strict=False)):
        if lines[k]:
            whole = None if name in chosen else left_out[standards.rows, k]
            curves[k], left_out[standards.rows, k] = fit_curves(
                light, found[k][1], standards, whole
            )
    single = _padded([[curve.line for curve in each] for each in curves])
    references = _padded([[curve.reference for curve in each] for each in curves])
    closure = Closure(torch.from_numpy(contents.parts), exact=False)
    model = Blend(
        nn.Sequential(view, projection),
        ridge,
        torch.tensor([max(0, 1 - sum(curve.share for curve in each)) for each in curves]),
        _curves_module(curves, references, replicas + 1),
        closure,
    )
    return FittedBlend(
        model,
        data.front_end,
        _matrix([*own, *single, *references], data.front_end.bins),
        [basis for basis, _ in found],
        curves,
        through(closure, left_out[:, :count, None])[..., 0].astype(np.float64),
        draws.T[fold] == 0,
    )


def _basis(
    finder: LineFinder,
    judge: LineJudge,
    analyte: str,
    chosen: Sequence[ChosenLine],
    contents: Doubles,
    name: str,
) -> tuple[Basis, list[tuple[Window, Window]]]:
    """What an analyte rests on, and each line and reference that may give it a curve."""
    element = element_of(analyte)
    references = _references(finder, analyte)
    if not chosen:
        if element and element not in known_elements():
            hint = f"name one with --line {element}=NM"
            log.warning("%s: no lines of %s are tabulated; %s", name, element, hint)
        basis = judge.of_element(element)
        lines = [line for line in basis.lines if not line.clipped] or basis.lines
        return basis, list(product(lines, references))
    pairs: list[tuple[Window, Window]] = []
    for wavelength, over in chosen:
        if not (found := finder.chosen(element or analyte, wavelength, contents)):
            raise InputError(f"{name}: has no peak at {wavelength:g} nm to read {analyte} from")
        standard = finder.chosen_standard(*over) if over else None
        if over and not standard:
            raise InputError(f"{name}: has no peak at {over[1]:g} nm to divide {analyte}'s by")
        for line in (found[0], standard):
            if line and line.clipped:
                hint = "a weaker line would serve"
                log.warning("%s: the detector clips on %s; %s", name, line.name, hint)
        pairs += product(found, [standard] if standard else references)
    basis = judge.of_chosen(element or analyte, list(dict.fromkeys(line for line, _ in pairs)))
    for interference in basis.interferences:
        log.warning("%s: %s", name, interference)
    return basis, pairs


def _references(finder: LineFinder, analyte: str) -> list[Window]:
    internal = finder.internal_standards(element_of(analyte))
    return [
        ALL_LIGHT,
        replace(finder.continuum(), prior=CONTINUUM),
        *(replace(each, prior=INTERNAL_STANDARD) for each in internal),
    ]


def _standards(values: Doubles, sample: Indices, fold: Indices, draws: Indices) -> Standards:
    rows = np.flatnonzero(np.isfinite(values))
    return Standards(rows, values[rows], sample[rows], fold[rows], draws)


def _padded(windows: Sequence[Sequence[Window]]) -> list[Window]:
    """All of them in one list, with as many for each analyte."""
    most = max(1, *map(len, windows))
    return [window for each in windows for window in [*each, *[EMPTY] * (most - len(each))]]


def _curves_module(
    curves: Sequence[Sequence[Curve]], references: Sequence[Window], members: int
) -> CalibrationCurves:
    slope = np.zeros((len(curves), len(references) // len(curves), members))
    intercept = np.zeros((len(curves), members))
    for k, each in enumerate(curves):
        for place, curve in enumerate(each):
            slope[k, place] = curve.share * curve.slope
            intercept[k] += curve.share * curve.intercept
    least = torch.tensor([least_reference(reference) for reference in references])
    return CalibrationCurves(least, torch.from_numpy(slope), torch.from_numpy(intercept))


def _matrix(windows: Sequence[Window], bins: int) -> csr_array:
    starts = np.cumsum([0, *(len(window.bins) for window in windows)])
    weights = np.concatenate([window.weights for window in windows]).astype(np.float32)
    columns = np.concatenate([window.bins for window in windows])
    return csr_array((weights, columns, starts), shape=(len(windows), bins))
