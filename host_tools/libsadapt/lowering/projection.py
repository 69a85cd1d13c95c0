"""The layers that read a whole spectrum, taken out of a program and most often put in 16 bits.

They are most of an answer's cost. For one row, XNNPACK's float32 kernel takes three times the ARM
instructions of runtime/model/projection.cpp, and its int8 is too coarse for whitened scores.
"""

from collections import defaultdict
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from libsadapt.arrays import Array
from libsadapt.lowering.program import Method
from libsadapt_models.view import Scaling, View

# The runtime multiplies a tile of so many rows and bins at a time.
TILE_ROWS, TILE_BINS = 4, 32
# Of every row, and of the spectrum. By Cauchy and Schwarz no sum can then pass 32 bits.
LENGTH = 32000
# Of the scores' own spread. Beyond it a layer stays in float32.
LARGEST_ERROR = 0.02


@dataclass(frozen=True, eq=False)
class WideLayer:
    """`weight @ viewed + bias`, with examples [N, bins]. No `scaling` is the prepared spectrum."""

    scaling: Scaling | None
    viewed: Tensor
    weight: Tensor
    bias: Tensor


@dataclass(frozen=True, eq=False)
class Projection:
    """What the runtime does before a program."""

    views: list[dict[str, Any]] = field(default_factory=list)
    files: Mapping[str, bytes | Array] = field(default_factory=dict)


class _Columns(nn.Module):
    def __init__(self, first: int, count: int) -> None:
        super().__init__()
        self.first, self.end = first, first + count

    def forward(self, scores: Tensor) -> Tensor:
        # A slice of everything would be traced as an alias, which XNNPACK does not take.
        whole = self.end - self.first == scores.shape[1]
        return scores if whole else scores[:, self.first : self.end]


@torch.no_grad()
def project(name: str, layers: list[WideLayer], *, narrow: bool) -> Projection:
    """The files `name_*` for these layers. If `narrow`, each is in 16 bits if it can be."""
    views, arrays = [], defaultdict(list)
    for layer in layers:
        padding = -len(layer.weight) % TILE_ROWS
        weight = functional.pad(layer.weight.double(), (0, 0, 0, padding))
        centre = layer.viewed.mean(dim=0).double()
        narrowed = _in_16_bits(weight, layer.viewed - centre) if narrow else None
        rows, steps, scale = narrowed or (weight, weight.new_ones(len(weight)), centre**0)
        scaling = layer.scaling and asdict(layer.scaling)
        views.append({"rows": len(rows), "scaling": scaling, "exact": not narrowed})
        if narrowed:
            rows = functional.pad(rows, (0, -rows.shape[1] % TILE_BINS))
            rows = rows.reshape(len(rows) // TILE_ROWS, TILE_ROWS, -1, TILE_BINS).transpose(1, 2)
        arrays["tiles.i16" if narrowed else "exact.f32"].append(rows.flatten())
        arrays["bins.f32"].append(torch.stack([centre, scale]))
        bias = functional.pad(layer.bias, (0, padding)) + weight @ centre
        arrays["rows.f32"].append(torch.stack([steps, bias], dim=1))
    files = {f"{name}_{kind}": torch.cat(parts).numpy() for kind, parts in arrays.items()}
    return Projection(views, files)


def _in_16_bits(weight: Tensor, apart: Tensor) -> tuple[Tensor, Tensor, Tensor] | None:
    """Whole numbers, each row's step and each bin's scale, if they give nearly the same scores."""
    scale = _smoothing(weight, apart)
    rows, row_steps = _rounded(weight / scale)
    shots, shot_steps = _rounded(apart * scale)
    exact = apart @ weight.T
    error = (shots * shot_steps) @ (rows * row_steps).T - exact
    return (rows, row_steps[:, 0], scale) if error.norm() < LARGEST_ERROR * exact.norm() else None


def _smoothing(weight: Tensor, apart: Tensor) -> Tensor:
    """Each bin's scale, so that weights and inputs share the rounding (Xiao et al., 2023)."""
    pull = functional.normalize(weight, dim=1).norm(dim=0)
    spread = apart.square().mean(dim=0).sqrt()
    # A bin that was still in training may move in the field.
    pull, spread = (each + 0.1 * each.mean() + 1e-12 for each in (pull, spread))
    return (pull / spread).sqrt().float().double()


def _rounded(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Whole numbers, and what one stands for in each row."""
    steps = rows.norm(dim=1, keepdim=True).clamp(min=1e-30) / LENGTH
    return (rows / steps).round(), steps


@torch.no_grad()
def split_off(
    name: str, model: nn.Module, inputs: tuple[Tensor, ...], *, narrow: bool
) -> tuple[Projection, Method]:
    """A projection, and the method that takes its scores in the place of prepared spectra.

    Args:
        name: what the projection's files begin with.
        model: it reads its first input only through a `View` and then linear layers.
        inputs: examples, with many rows.
        narrow: whether to try 16 bits.
    """
    rest, layers, scores = deepcopy(model).eval(), [], 0
    branches = [
        part
        for part in rest.modules()
        if isinstance(part, nn.Sequential) and isinstance(part[0], View)
    ]
    for branch in branches:
        view = branch[0]
        assert isinstance(view, View)
        viewed = view(inputs[0])
        branch[0] = nn.Identity()
        readers, first = _readers(branch, viewed), scores
        for path, reader in readers.items():
            branch.set_submodule(path, _Columns(scores, reader.out_features))
            scores += reader.out_features
        scores += (first - scores) % TILE_ROWS
        weight = torch.cat([reader.weight for reader in readers.values()])
        bias = torch.cat([reader(0 * viewed[0]) for reader in readers.values()])
        layers.append(WideLayer(None if view.idle else view.scaling, viewed, weight, bias))
    examples = torch.ones(1, scores), *(each[:1] for each in inputs[1:])
    return project(name, layers, narrow=narrow), (rest, examples)


def _readers(branch: nn.Module, viewed: Tensor) -> dict[str, nn.Linear]:
    """The linear layers that are handed `viewed` itself, by their paths."""
    linear = {path: part for path, part in branch.named_modules() if isinstance(part, nn.Linear)}
    handed: dict[nn.Module, tuple[Tensor, ...]] = {}
    hooks = [part.register_forward_pre_hook(handed.__setitem__) for part in linear.values()]
    branch(viewed)
    for hook in hooks:
        hook.remove()
    return {path: part for path, part in linear.items() if handed[part][0] is viewed}
