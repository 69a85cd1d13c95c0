"""The classifier and the composition model as scikit-learn estimators.

They fit what `train` fits, and answer in PyTorch, in full precision.
"""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from libsadapt.arrays import Array, Floats
from libsadapt.errors import InputError
from libsadapt.frames import headed_analytes, headed_wavelengths
from libsadapt.jobs.train import preparation_for
from libsadapt.progress import log
from libsadapt.spectra import Preparation, Spectra
from libsadapt.spectra.axis import Resampler
from libsadapt.spectra.status import Status
from libsadapt.training.classifier.fitting import fit_classifier
from libsadapt.training.composition.fitting import LEVEL, REPLICAS, Prediction, fit_composition
from libsadapt.training.density.fitting import fit_density
from libsadapt.training.threads import one_thread
from libsadapt.training.training_set import TrainingSet, gather


class _SpectralEstimator(BaseEstimator):  # type: ignore[misc]
    """Takes raw spectra [N, M], and prepares them as a bundle's front end would."""

    # Where scikit-learn routes metadata, the groups of a split reach `fit` unasked.
    __metadata_request__fit: ClassVar = {"groups": True}

    wavelength: ArrayLike | None
    preparation: Preparation | None
    preset: Literal["field", "paper"]

    def _gather(self, X: ArrayLike, groups: ArrayLike | None, **targets: Any) -> TrainingSet:
        self._headed = self.wavelength is None and headed_wavelengths(X) is not None
        self._headings = list(getattr(X, "columns", ()))
        axis = headed_wavelengths(X) if self._headed else self.wavelength
        intensity = validate_data(self, X, ensure_all_finite=False)
        if axis is None:
            log.warning("X: has no wavelengths, so 200 to 900 nm is assumed; give `wavelength`")
            axis = np.linspace(200.0, 900.0, intensity.shape[1])
        sample = None if groups is None else column_or_1d(groups)
        spectra = Spectra(intensity, np.asarray(axis), sample=sample, name="X", **targets)
        data = gather(spectra, preparation_for(self.preset, self.preparation))
        self.wavelength_, self.front_end_ = spectra.wavelength, data.front_end
        return data

    def _prepared(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "model_")
        spectra, front_end = self._spectra(X), self.front_end_
        resample = Resampler.covering(spectra.wavelength, front_end.wavelength, "X")
        prepared = np.empty((len(spectra), front_end.bins), np.float32)
        for start, block in spectra.blocks():
            binned = front_end.bin(resampled := resample(block))
            for row, status in enumerate(front_end.status(resampled, binned), start):
                if status in (Status.NON_FINITE, Status.FLAT):
                    raise InputError(f"X: row {row} is {Status(status)!s}, so has no answer")
            prepared[start : start + len(block)] = front_end.prepare(binned)
        return prepared

    def _spectra(self, X: ArrayLike) -> Spectra:
        """Headings are read as in `fit`. scikit-learn itself compares only those that are text."""
        if self._headed and (axis := headed_wavelengths(X)) is not None:
            intensity = check_array(X, ensure_all_finite=False)
            if np.array_equal(np.sort(axis), np.sort(self.wavelength_)):
                own = np.argsort(np.argsort(self.wavelength_, kind="stable"))
                intensity, axis = (
                    intensity[:, np.argsort(axis, kind="stable")[own]],
                    self.wavelength_,
                )
            return Spectra(intensity, axis, name="X")
        intensity = validate_data(self, X, reset=False, ensure_all_finite=False)
        if self._headings and list(getattr(X, "columns", self._headings)) != self._headings:
            raise InputError("X: its headings are not those that `fit` was given")
        return Spectra(intensity, self.wavelength_, name="X")


class LibsClassifier(ClassifierMixin, _SpectralEstimator):  # type: ignore[misc]
    """Names the material of raw spectra.

    Args:
        wavelength: [M] in nm. By default, the headings of a DataFrame. With neither, the channels
            are taken to span 200 to 900 nm evenly.
        preparation: ranges, masks and normalisation.
        preset: `field` is what measures best, and `paper` is the paper's recipe.
        seed: decides every random draw.
    """

    def __init__(
        self,
        wavelength: ArrayLike | None = None,
        *,
        preparation: Preparation | None = None,
        preset: Literal["field", "paper"] = "field",
        seed: int = 0,
    ) -> None:
        self.wavelength = wavelength
        self.preparation = preparation
        self.preset = preset
        self.seed = seed

    @one_thread()
    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit on spectra [N, M] and labels [N]. Inner splits keep each of `groups` together."""
        labels = column_or_1d(y, warn=True)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        self.model_ = fit_classifier(self._gather(X, groups, label=codes), self.preset, self.seed)
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """[N, classes], in the order of `classes_`."""
        prepared = torch.from_numpy(self._prepared(X))
        with torch.no_grad():
            logits = self.model_.network.eval()(self.model_.encoder.eval()(prepared))
        probabilities = np.zeros((len(prepared), len(self.classes_)))
        probabilities[:, list(map(int, self.model_.classes))] = logits.double().softmax(1).numpy()
        return probabilities

    def predict(self, X: ArrayLike) -> Array:
        """[N] the likeliest labels."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])


class LibsComposition(RegressorMixin, _SpectralEstimator):  # type: ignore[misc]
    """Gives contents in wt.% for raw spectra, with intervals.

    Args:
        wavelength: [M] in nm. By default, the headings of a DataFrame. With neither, the channels
            are taken to span 200 to 900 nm evenly.
        oxides: the analytes in `y`. By default, a DataFrame's headings or a Series' name.
        preparation: ranges, masks and normalisation.
        preset: `field` is what measures best, and `paper` is the paper's recipe.
        level: how often an interval should hold the true content.
        replicas: bootstrap replicas.
        seed: decides every random draw.
    """

    def __init__(
        self,
        wavelength: ArrayLike | None = None,
        *,
        oxides: Sequence[str] | None = None,
        preparation: Preparation | None = None,
        preset: Literal["field", "paper"] = "field",
        level: float = LEVEL,
        replicas: int = REPLICAS,
        seed: int = 0,
    ) -> None:
        self.wavelength = wavelength
        self.oxides = oxides
        self.preparation = preparation
        self.preset = preset
        self.level = level
        self.replicas = replicas
        self.seed = seed

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    @one_thread()
    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit on spectra [N, M] and contents [N] or [N, K], which are NaN where unknown.

        Pass `groups` if a sample has several spectra: the intervals are calibrated by sample.
        """
        contents = np.asarray(y, np.float32)
        self.content_shape_ = contents.shape[1:]
        contents = contents.reshape(len(contents), -1)
        names = [self.oxides] if isinstance(self.oxides, str) else self.oxides
        self._named = names is None and headed_analytes(y) is not None
        if (names := headed_analytes(y) if names is None else names) is None:
            log.warning("y: has no names, so no analyte's own lines are used; give `oxides`")
            names = [f"y{column}" for column in range(contents.shape[1])]
        data = self._gather(X, groups, composition=contents, oxides=tuple(names))
        density = fit_density(data, self.preset, self.seed)
        self.oxides_ = data.oxides
        self.model_ = fit_composition(
            data, density, self.preset, self.seed, level=self.level, replicas=self.replicas
        )
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Contents, shaped as `y` was. NaN for an oxide that too few samples had."""
        return self._as_targets(self._prediction(X).content)

    def predict_interval(self, X: ArrayLike) -> tuple[Array, Array]:
        """The low and the high ends. NaN where too few samples vouch for the level."""
        prediction = self._prediction(X)
        return self._as_targets(prediction.low), self._as_targets(prediction.high)

    def novelty(self, X: ArrayLike) -> Floats:
        """[N] how strange each spectrum is. Above 1 is novel."""
        prepared = self._prepared(X)
        return self.model_.density.novelty(prepared)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The mean R² of the oxides, each over the rows where its content is known."""
        predicted = self.predict(X)
        count = len(predicted)
        weight = np.ones(count) if sample_weight is None else np.asarray(sample_weight)
        truths: Array = np.asarray(y, np.float64).reshape(count, -1)
        if self._named and (names := headed_analytes(y)):
            blank = np.empty((count, 0))
            given = Spectra(blank, blank[0], composition=truths, oxides=tuple(names), name="y")
            if np.isnan(truths := given.contents(self.oxides_)).all():
                raise InputError(f"y: has no content of {', '.join(self.oxides_)}")
        scores = []
        for truth, content in zip(truths.T, predicted.reshape(count, -1).T, strict=True):
            if (known := np.isfinite(truth + content)).sum() > 1:
                scores.append(r2_score(truth[known], content[known], sample_weight=weight[known]))
        return float(np.mean(scores))

    def _prediction(self, X: ArrayLike) -> Prediction:
        prepared = self._prepared(X)
        return self.model_.predict(prepared)

    def _as_targets(self, values: Floats) -> Array:
        table = np.full((len(values), len(self.oxides_)), np.nan)
        table[:, [self.oxides_.index(oxide) for oxide in self.model_.oxides]] = values
        return table.reshape(len(values), *self.content_shape_)
