"""All that needs ExecuTorch itself, which is imported only for a program that is not cached."""

import logging
import sys
from importlib import import_module
from typing import Any
from unittest.mock import MagicMock

from libsadapt import process

# ExecuTorch imports torchao, which complains of CUDA kernels that we never use.
for _name in ("torchao", "torch.utils._pytree"):
    logging.getLogger(_name).addFilter(lambda record: record.levelno >= logging.ERROR)


def _import_what_we_use() -> None:
    """Two thirds of the import are for compiling, quantising and checking types of operators."""
    unused = (
        "torch._dynamo",
        "torch._dynamo.guards",
        "torch.export._remove_auto_functionalized_pass",
        "torchao.quantization.pt2e.utils",
        "ruamel.yaml",
    )
    stand_ins: dict[str, Any] = {"torchao": None} | {name: MagicMock() for name in unused}
    names = stand_ins.keys() - sys.modules.keys()
    sys.modules.update({name: stand_ins[name] for name in names})
    try:
        import_module("executorch.backends.xnnpack")
    finally:
        for name in names:
            del sys.modules[name]


# A user's own program may want the rest of ExecuTorch later.
if process.is_command:
    _import_what_we_use()
