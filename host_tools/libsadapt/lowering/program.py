"""ExecuTorch programs, each exported once for its shapes and then filled with a model's weights.

Importing ExecuTorch and exporting take longer than fitting a small model. So the cache keeps a
*blank*: the program with a numbered mark in the place of each weight tensor.
"""

import hashlib
import inspect
import zlib
from collections.abc import Callable, Mapping
from copy import deepcopy
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

import libsadapt_models
from libsadapt.locations import cached

Function = Callable[..., Tensor | tuple[Tensor, ...]]
Method = tuple[nn.Module, tuple[Tensor, ...]]
# The bits of two float32 values. With its number added, the first occurs nowhere else in a program.
NUMBERED, SECOND = 0x4BA5_8000, 0x4BA6_8000


def cached_program(description: str, export: Callable[[], bytes]) -> bytes:
    """What `export` gives, kept under this description and the code that decides the program."""
    key = hashlib.sha256(f"{version('executorch')} {torch.__version__} {description}".encode())
    for package in (libsadapt_models.__file__, __file__):
        for source in sorted(Path(package).parent.rglob("*.py")):
            key.update(source.read_bytes())

    def build(folder: Path) -> None:
        with torch.random.fork_rng(devices=[]):
            (folder / "program").write_bytes(zlib.compress(export()))

    folder = cached(f"programs/{key.hexdigest()[:24]}", build)
    return zlib.decompress((folder / "program").read_bytes())


def lower_program(methods: Mapping[str, Method]) -> bytes:
    """A `.pte` with a method for each module, at the shapes of its example inputs.

    Raises:
        ValueError: if an operator is left outside XNNPACK. The runtime has no other kernels.
    """
    blank = cached_program(_structure(methods), lambda: _export_blank(methods))
    program = bytearray(blank)
    for number, tensor in enumerate(_weights(methods)):
        mark, weights = _mark(number, tensor).tobytes(), tensor.detach().numpy().tobytes()
        # A tensor that no method reads is not in the program.
        if not mark or (start := blank.find(mark[:4])) < 0:
            continue
        if not blank.startswith(mark, start) or blank.count(mark[:4]) > 1:
            raise ValueError("ExecuTorch has not stored each weight tensor once, as it was given")
        program[start : start + len(mark)] = weights
        # XNNPACK names a tensor by its hash, and may share those of one name between programs.
        program = program.replace(_name(mark), _name(weights))
    return bytes(program)


def _weights(methods: Mapping[str, Method]) -> list[Tensor]:
    modules = nn.ModuleList(module for module, _ in methods.values())
    return [*modules.parameters(), *modules.buffers()]


def _mark(number: int, tensor: Tensor) -> np.typing.NDArray[np.float32]:
    """Zeros after two values, the second of which would show a transposition."""
    assert tensor.dtype == torch.float32
    bits = np.zeros(tensor.shape, np.uint32)
    bits.flat[:2] = NUMBERED + number, SECOND
    return bits.view(np.float32)


def _name(stored: bytes) -> bytes:
    return hashlib.sha256(stored).hexdigest().encode()


def _structure(methods: Mapping[str, Method]) -> str:
    """All that decides the program but the values of its weights."""
    numbers = {id(tensor): number for number, tensor in enumerate(_weights(methods))}
    facts: list[object] = []
    for name, (module, inputs) in methods.items():
        facts += [name, [each.shape for each in inputs]]
        for path, part in module.named_modules(remove_duplicate=False):
            settings = {k: v for k, v in vars(part).items() if k[0] != "_" and k != "training"}
            assert not any(isinstance(setting, Tensor) for setting in settings.values())
            tensors = (*part.named_parameters(recurse=False), *part.named_buffers(recurse=False))
            facts += [
                path,
                type(part),
                settings,
                [(k, numbers[id(v)], v.shape) for k, v in tensors],
            ]
    kinds = {type(part) for module, _ in methods.values() for part in module.modules()}
    sources = sorted({inspect.getfile(kind) for kind in kinds})
    return repr([facts, sorted(_name(Path(source).read_bytes()) for source in sources)])


def _export_blank(methods: Mapping[str, Method]) -> bytes:
    from libsadapt.lowering.exporting.export import export_program

    marked = deepcopy(methods)
    for number, tensor in enumerate(_weights(marked)):
        tensor.data = torch.from_numpy(_mark(number, tensor))
    return export_program(marked)
