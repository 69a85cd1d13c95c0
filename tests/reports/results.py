"""Made-up stream results of any shape, which need no runtime."""

from collections import Counter

import numpy as np

from libsadapt.client.answers import Answers
from libsadapt.evaluation.stream.result import (
    Batch,
    Chunk,
    Decision,
    Example,
    FeatureSample,
    OxideScore,
    StreamResult,
    Summary,
)
from libsadapt.simulation import Site, Survey, even_axis, simulate


def instrument(spectra):
    return {"code": "instrument", "numbers": [0.1, spectra / 1000, 0.2, -0.4, 0, 0, 0, 0]}


def stream_result(classes=("basalt", "granite", "shale"), spectra=120, chunk=40, text="model"):
    """The adapted model errs on every tenth spectrum, and the frozen one on every second."""
    rng = np.random.default_rng(0)
    stream = simulate(Site(even_axis(240, 850, 512)), Survey(spectra))
    row, names = np.arange(spectra), np.array(classes)
    kind = row // 10 % len(classes)

    def answers(every):
        content = stream.composition + rng.normal(0, 5 / every, stream.composition.shape)
        novelty = rng.random(spectra) * 1.1
        return Answers(
            np.full(spectra, text),
            row,
            np.full(spectra, "ok", "U12"),
            row // chunk,
            label=names[(kind + (row % every == 0)) % len(classes)],
            confidence=rng.uniform(0.5, 1, spectra),
            novelty=novelty,
            novel=novelty > 1,
            oxides=stream.oxides,
            content=content,
            low=content - 2,
            high=content + 2,
            mark=np.full(content.shape, "", "U24"),
            warning=np.where(novelty > 1, "novel", "").astype("U24"),
        )

    adapted, frozen = answers(10), answers(2)
    chunks = [
        Chunk(k, min(k + chunk, spectra), 0.9, 0.5, k // chunk) for k in row[::chunk].tolist()
    ]
    summary = Summary(
        model=text,
        device="local",
        adapt="guarded",
        chunk=chunk,
        ustm=100,
        simulated=True,
        spectra=spectra,
        accuracy=0.9,
        frozen_accuracy=0.5,
        good_accuracy=0.9,
        frozen_good_accuracy=0.5,
        novel_share=float(adapted.novel.mean()),
        statuses=dict(Counter(adapted.status.tolist())),
        oxides=dict.fromkeys(stream.oxides, OxideScore(0.5, 0.99, 2.5, 0.58)),
        generation=len(chunks),
        step_us=150.0,
        spectrum_us=80.0,
        peak_rss_mb=21.5,
        anonymous_rss_mb=9.0,
        chunks=chunks,
        decisions=[
            Decision(c.stop, c.generation + 1, True, text, "+0.15 nm", 90.0, [instrument(c.stop)])
            for c in chunks
        ],
    )
    centres = 3 * rng.normal(size=(len(classes), 100))
    lltm_kind = np.arange(20 * len(classes)) % len(classes)
    lltm, met = (centres[k] + rng.normal(size=(len(k), 100)) for k in (lltm_kind, kind))
    return StreamResult(
        summary,
        tuple(classes),
        [Batch(adapted, frozen, names[kind], stream.composition)],
        tuple(Example(k, stream.wavelength, stream.rows(k, k + 1)[0]) for k in (0, spectra - 1)),
        FeatureSample(lltm, names[lltm_kind], met, row),
    )
