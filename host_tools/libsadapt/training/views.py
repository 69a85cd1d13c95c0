"""Views of a training set."""

import numpy as np
import torch

from libsadapt.arrays import Doubles, Floats
from libsadapt.preparation.front_end import FrontEnd
from libsadapt.training.training_set import BLOCK_ROWS
from libsadapt_models.view import Scaling, View

CONTINUUM_CHANNELS = 50
# A view passes over its spectra many times, so it takes as few as stay in the processor's cache.
VIEWED_ROWS = 32


def view_of(front_end: FrontEnd, *, roots: int, continuum: bool) -> View:
    """This front end's spectra at unit area, rooted so often, with or without continuum."""
    removes = not continuum and not front_end.preparation.baseline
    reach = min(-(-CONTINUUM_CHANNELS // front_end.bin_width), front_end.bins) if removes else 0
    rooted = front_end.preparation.normalisation == "root"
    return View(front_end.bins, rooted, Scaling(reach, roots))


@torch.no_grad()
def through(module: torch.nn.Module, rows: Floats | Doubles) -> Floats:
    """The module's output for these rows, a block at a time."""
    given = torch.from_numpy(np.ascontiguousarray(rows, np.float32))
    blocks = given.split(VIEWED_ROWS if isinstance(module, View) else BLOCK_ROWS)
    return torch.cat([module(block) for block in blocks]).numpy()
