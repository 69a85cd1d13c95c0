import numpy as np
import pytest

from libsadapt.evaluation.result import Estimates, Score


def test_scores_pass_over_unknown_contents():
    truth = np.array([[0.0], [4.0], [np.nan]])
    content = np.array([[[1.0], [3.0], [50.0]]])
    low, high = np.array([[[0.0], [2.5], [0.0]]]), np.array([[[2.0], [3.5], [99.0]]])
    assert Estimates(content, low, high).score(truth, 0) == Score(1.0, 0.5, 0.75, 0.5, 1.5, 0.75)


@pytest.mark.parametrize(("true", "rmse"), [(2.0, 1.0), (np.nan, None)])
def test_what_cannot_be_measured_is_none(true, rmse):
    content = np.ones((2, 3, 1))
    score = Estimates(content, content * np.nan, content * np.nan).score(np.full((3, 1), true), 0)
    assert score == Score(rmse, None, None, None, None, None)
