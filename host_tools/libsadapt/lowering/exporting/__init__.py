"""All that needs ExecuTorch itself, which is imported only for a program that is not cached."""

import logging
import sys
from importlib import import_module
from types import ModuleType

# ExecuTorch imports torchao, which complains of CUDA kernels that we never use.
for _name in ("torchao", "torch.utils._pytree"):
    logging.getLogger(_name).addFilter(lambda record: record.levelno >= logging.ERROR)


def _import_executorch() -> None:
    """One of its passes brings in all of torch's compiler, which can wait until that pass runs."""
    home = "torch.export._remove_auto_functionalized_pass"
    name = "unsafe_remove_auto_functionalized_pass"
    if home in sys.modules:
        return
    sys.modules[home] = stand_in = ModuleType(home)
    setattr(stand_in, name, lambda program: getattr(import_module(home), name)(program))
    try:
        import_module("executorch.exir")
    finally:
        del sys.modules[home]


_import_executorch()
