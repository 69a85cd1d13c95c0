import numpy as np
import pytest

from libsadapt.evaluation.class_scores import share_interval
from libsadapt.evaluation.difference import accuracy_difference, rmse_difference

NAMES = ("new", "old")


@pytest.mark.parametrize("shots", [1, 50])
@pytest.mark.parametrize(
    ("samples", "won", "verdict"),
    [
        (1, 1, "unclear"),
        (5, 5, "unclear"),
        (6, 6, "better"),
        (100, 4, "unclear"),
        (100, 7, "better"),
    ],
)
def test_more_shots_of_the_same_samples_prove_no_more(shots, samples, won, verdict):
    """The verdicts are those of the exact sign test."""
    sample = np.repeat(np.arange(samples), shots)
    found = accuracy_difference(NAMES, sample >= 0, sample >= won, sample)
    assert (found.verdict, found.change) == (verdict, pytest.approx(won / samples))


def test_agreement_on_few_samples_does_not_prove_equality():
    right = np.ones(100, bool)
    found = accuracy_difference(NAMES, right, right, np.arange(100) // 10)
    assert found.low < -0.2 < 0.2 < found.high


@pytest.mark.parametrize("samples", [8, 60])
def test_chance_is_seldom_called_a_difference_and_a_real_one_is(samples):
    rng, sample = np.random.default_rng(0), np.repeat(np.arange(samples), 5)

    def errors(size=1.0):
        return size * (rng.normal(size=samples)[sample] + 0.3 * rng.normal(size=len(sample)))

    named = [accuracy_difference(NAMES, errors() < 1, errors() < 1, sample) for _ in range(400)]
    measured = [rmse_difference(NAMES, "Cu", errors(), errors(), sample, 1) for _ in range(400)]
    for found in (named, measured):
        assert np.mean([one.verdict != "unclear" for one in found]) < 0.075
    if samples == 60:
        worse = rmse_difference(NAMES, "Cu", errors(3), errors(), sample, 8)
        assert worse.verdict == "worse"
        assert worse.low < 2 < worse.high


def test_an_interval_counts_samples_and_a_dominant_one_as_nearly_all():
    assert share_interval(0.9, np.arange(1000) // 50) == share_interval(0.9, np.arange(20))
    assert share_interval(0.9, np.arange(1000).clip(max=19)) == share_interval(0.9, np.arange(1))
