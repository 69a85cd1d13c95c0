import numpy as np
import pytest
from sklearn.linear_model import Ridge

from libsadapt.training.composition.averaging import Standards
from libsadapt.training.composition.ridge import _fit


@pytest.mark.parametrize("shots", [1, 4, 30])
def test_left_out_answers_are_those_of_a_ridge_that_never_saw_the_fold(shots):
    rng = np.random.default_rng(shots)
    sample = np.repeat(np.arange(9), rng.integers(1, shots + 1, 9))
    # The last fold has no standard of this analyte.
    fold, draws = sample % 5, rng.multinomial(6, np.full(6, 1 / 6), 3)
    features, content = rng.normal(size=(len(sample), 12)), rng.uniform(1, 9, 9)[sample]
    target = Standards(np.arange(len(sample)), content, sample, fold, draws)
    design = np.column_stack([np.ones(len(sample)), features])
    fit = _fit(design, target, np.array([[1e-9] + [0.3] * 12]), rng)

    def ridge(weight):
        return Ridge(0.3).fit(features, np.sqrt(content), target.weight * weight).predict(features)

    for held in (fold == each for each in range(5)):
        np.testing.assert_allclose(fit.left_out[held], ridge(~held)[held], atol=1e-6)
    expected = [ridge(counts[fold]) for counts in (*draws, np.ones(6))]
    np.testing.assert_allclose(fit.members @ design.T, expected, atol=1e-6)
