from types import SimpleNamespace

import numpy as np

from libsadapt.evaluation.result import Estimates
from libsadapt.reports.evaluation.worst_samples import worst_samples


def test_a_typing_error_leads_the_list():
    rng = np.random.default_rng(0)
    truth = np.repeat(rng.uniform(40, 60, (300, 2)), 4, axis=0)
    content = truth + rng.normal(0, 1, (2, *truth.shape))
    truth[701, 1], truth[:8, 0] = 523.0, np.nan
    evaluation = SimpleNamespace(
        estimates={"model": Estimates(content, content - 2, content + 2)},
        models={},
        truth=truth,
        sample=np.repeat([f"rock {k}" for k in range(300)], 4),
        oxides=("SiO2", "Sr_ppm"),
    )
    worst = worst_samples(evaluation, "model").rows[0]
    assert (*worst[:3], worst[-1]) == ("rock 175", "Sr_ppm", "523 ppm", "99%")
