"""The classifier's ablation, on the semi-synthetic field trials and on the measured metals.

python -m bench.classifier [--seeds 100 101]

The "then" rows put UMAP's network between `field`'s layer and MLP-LIBS. Compare the one that has
UMAP's loss alone with "without mixtures", which is trained the same way.
"""

import argparse
import runpy
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

import libsadapt
from libsadapt.spectra import Preparation, Spectra
from libsadapt.spectra.preparation import MINMAX
from libsadapt.training.classifier.descent import descend
from libsadapt.training.classifier.discriminant import Shrinkage
from libsadapt.training.classifier.field import USUAL_DRIFT
from libsadapt.training.classifier.fitting import fit_classifier
from libsadapt.training.classifier.network import (
    Mixtures,
    fit_guided_network,
    fit_plain_network,
)
from libsadapt.training.classifier.projection import Copies, Examples, fit_projection
from libsadapt.training.classifier.umap_encoder import UmapGraph, fit_umap_head, umap_head
from libsadapt.training.perturbation import Perturbation
from libsadapt.training.training_set import TrainingSet, gather
from libsadapt_models.mlp import FEATURES, MlpLibs
from libsadapt_models.umap_loss import umap_loss

SHARED = Path(__file__).resolve().parents[2] / "shared"
SCENARIOS = ("steady", "plasma", "all")
STEPS = 1200
NO_DRIFT = Perturbation()
Model = Callable[[Tensor], Tensor]


def with_label_loss(examples: Examples, graph: UmapGraph | None, linear_path: bool) -> Model:
    """UMAP's network and the classifier, trained together on mixtures and on the graph if any."""
    head, mixtures = umap_head(FEATURES), Mixtures(examples)
    network, batches = MlpLibs(len(mixtures.sizes)), mixtures.batches()

    def model(features: Tensor) -> Tensor:
        logits: Tensor = network(head(features) + linear_path * features)
        return logits

    def loss() -> Tensor:
        features, targets = next(batches)
        label_loss = nn.functional.cross_entropy(model(features), targets)
        if graph is None:
            return label_loss
        return label_loss + umap_loss(*head(examples.features[graph.draw()]))

    descend(nn.ModuleList([head, network]), loss, STEPS, "Training with a label loss")
    return model


def variants(data: TrainingSet, seed: int) -> Iterator[tuple[str, Model, Model]]:
    """Encoders and networks that each differ from `field` "without guidance" in one thing."""
    rows = np.arange(len(data))
    torch.manual_seed(seed)
    for title, drift, by_noise in (
        ("without noise weights", USUAL_DRIFT, False),
        ("without simulated drift", NO_DRIFT, True),
        ("without guidance", USUAL_DRIFT, True),
    ):
        encoder, examples, _ = fit_projection(data, Copies.draw(data, drift, by_noise), rows)
        yield title, encoder, fit_guided_network(examples, Shrinkage(0, 0), torch.zeros(1), STEPS)
    yield "without mixtures", encoder, fit_plain_network(examples.features, examples.label)
    recorded = examples.features[: len(rows)]
    head = fit_umap_head(recorded)
    network = fit_plain_network(head(examples.features), examples.label)
    yield "then UMAP's loss alone", encoder, nn.Sequential(head, network)
    graph = UmapGraph.of(recorded.numpy())
    yield "then UMAP's loss and a label loss", encoder, with_label_loss(examples, graph, False)
    yield "then a label loss alone", encoder, with_label_loss(examples, None, False)
    yield "then both, with a linear path", encoder, with_label_loss(examples, graph, True)


def scores(
    training: Spectra, tests: list[Spectra], seed: int, ablate: bool
) -> Iterator[tuple[str, list[float]]]:
    """Each model's accuracy on each test set, in percent."""
    for name, preparation in (("field", Preparation()), ("paper", MINMAX)):
        data = gather(training, preparation)
        front_end = data.front_end
        inputs = [torch.from_numpy(front_end.prepare(front_end.bin(s.rows()))) for s in tests]
        fitted = fit_classifier(data, "field" if name == "field" else "paper", seed)
        models: list[tuple[str, Model, Model]] = [(f"`{name}`", fitted.encoder, fitted.network)]
        if ablate and name == "field":
            models += variants(data, seed)
        for title, encoder, network in models:
            chances = [network(encoder(prepared)).softmax(dim=1).max(dim=1) for prepared in inputs]
            named = [np.array(data.classes)[best.indices.numpy()] for best in chances]
            right = [100 * float(np.mean(n == s.label)) for n, s in zip(named, tests, strict=True)]
            yield title, [*right, 100 * float(chances[0].values.mean())]


def trial(shared: Path, seed: int) -> tuple[Spectra, list[Spectra]]:
    """A site's training set, and one shot at each of 1,000 new samples under each full drift."""
    trials = runpy.run_path(str(shared / "trials/make_trials.py"))
    site = trials["measured_site"](trials["CSA"], seed)
    training = Spectra(**site.survey(6000, trials["Scenario"](), 2 * seed))
    tests = []
    for name in SCENARIOS:
        rng = np.random.default_rng(2 * seed + 1)
        label, shots = np.arange(1000) % trials["CLASSES"], []
        for kind in label:
            spot = site.sample(rng, kind) * rng.lognormal(0, 0.4, len(site.minerals))
            clean = spot / spot.sum() @ site.minerals
            shots.append(site.shoot(rng, clean, trials["SCENARIOS"][name], 1.0))
        names = np.unique(np.asarray(training.label))[label]
        tests.append(Spectra(np.array(shots, np.float32), site.wavelength, names))
    return training, tests


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[100, 101])
    parser.add_argument("--shared", type=Path, default=SHARED, help="holds data/ and trials/")
    arguments = parser.parse_args()
    torch.set_num_threads(1)

    table = defaultdict(list)
    for seed in arguments.seeds:
        for title, row in scores(*trial(arguments.shared, seed), seed, ablate=True):
            table[title].append(row)
            print(f"seed {seed}, {title}: {np.round(row, 1)}", flush=True)
    print(f"| model | {' | '.join(SCENARIOS)} | confidence, steady |\n|{' --- |' * 5}")
    for title, rows in table.items():
        print(f"| {title} | {' | '.join(f'{mean:.1f}' for mean in np.mean(rows, axis=0))} |")

    metals = libsadapt.read(arguments.shared / "data/andor_metals/train.npz")
    later = libsadapt.read(arguments.shared / "data/andor_metals/later.npz")
    later = later.take(np.isin(np.asarray(later.label), np.asarray(metals.label)))
    for title, row in scores(metals, [later], arguments.seeds[0], ablate=False):
        print(f"metals, {title}: {round(row[0] * len(later) / 100)} of {len(later)}")


if __name__ == "__main__":
    main()
