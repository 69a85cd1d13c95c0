"""The same program, sooner. This reaches into torch and ExecuTorch, which are both pinned.

Nearly every pass of theirs traces the whole graph again, whether or not it finds anything to do.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from unittest.mock import patch

from executorch.backends.xnnpack import _passes, xnnpack_preprocess
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import passes as edge_passes
from executorch.exir.program import _program
from torch._export import utils as export_utils
from torch.export import ExportedProgram
from torch.fx import config as fx_config
from torch.fx.traceback import NodeSource

# For sizes that vary, and for an operator that decomposition has removed by then.
IDLE_EDGE_PASSES = (edge_passes.SymToTensorPass, edge_passes.NormalizeTransposePass)
# XNNPACK's passes in their order, with the operators that each rewrites. The rest are for images
# and attention.
XNNPACK_PASSES = {
    _passes.XNNPACKRemoveCloneOpsTransform: {"clone"},
    _passes.ConvertToLinearPass: {"mm", "addmm", "bmm"},
    _passes.FuseActivationPass: {"relu", "hardtanh"},
    _passes.DecomposeConcatenate: {"cat"},
    _passes.RemoveGetItemPass: {"max"},
}


def _needed_passes(program: ExportedProgram, passes: object) -> Any:
    calls = [node.target for node in program.graph.nodes if node.op == "call_function"]
    words = {word for call in calls for word in getattr(call, "__name__", "").split(".")}
    manager = _passes.XNNPACKPassManager(program)
    manager.passes = [each for each, rewrites in XNNPACK_PASSES.items() if rewrites & words]
    return manager


@contextmanager
def shortcuts() -> Iterator[None]:
    """For graphs of fixed shapes, with no images, that change none of their tensors in place."""
    every = _program.base_pre_op_replace_passes
    needed = [each for each in every if not isinstance(each.__wrapped__, IDLE_EDGE_PASSES)]
    with (
        patch.object(xnnpack_preprocess, "XNNPACKPassManager", _needed_passes),
        patch.object(_program, "base_pre_op_replace_passes", needed),
        patch.object(_program, "unsafe_remove_auto_functionalized_pass", lambda program: program),
        # This reads the source of every frame on the stack, to decide on a warning.
        patch.object(XnnpackPartitioner, "_check_if_called_from_to_backend", lambda _: False),
        # This lists all operators again for each namespace, in case new ones have been registered.
        patch.object(
            export_utils, "_materialize_cpp_cia_ops", cache(export_utils._materialize_cpp_cia_ops)
        ),
        patch.object(fx_config, "do_not_emit_stack_traces", True),
        # Each trace copies every node's whole ancestry, which nothing changes.
        patch.object(NodeSource, "__deepcopy__", lambda source, _: source, create=True),
    ):
        yield
