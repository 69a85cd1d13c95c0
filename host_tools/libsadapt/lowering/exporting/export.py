"""From PyTorch modules to one ExecuTorch program whose methods run wholly in XNNPACK."""

import operator
import warnings
from collections.abc import Mapping

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge
from executorch.exir.passes import MemoryPlanningPass
from torch import nn

from libsadapt.lowering.exporting.shortcuts import shortcuts
from libsadapt.lowering.program import Method


def export_program(methods: Mapping[str, Method], *, weights_are_inputs: bool = False) -> bytes:
    """A `.pte` with a method for each module, at the shapes of its example inputs.

    Args:
        methods: each method's module and example inputs, by name.
        weights_are_inputs: whether the linear layers' weights come with each call.

    Raises:
        ValueError: if an operator is left outside XNNPACK. The runtime has no other kernels.
    """
    with warnings.catch_warnings(), torch.no_grad(), shortcuts():
        warnings.simplefilter("ignore")
        # One tensor given as two inputs would be traced as one, hence the copies.
        exported = {
            name: torch.export.export(_for_inference(module), tuple(x.clone() for x in inputs))
            for name, (module, inputs) in methods.items()
        }
        partitioner = XnnpackPartitioner(force_non_static_weights_for_f32_linear=weights_are_inputs)
        # `to_edge_transform_and_lower` decomposes three times, to choose which operators to keep
        # whole. Here XNNPACK must take them all, so once is enough.
        whole, _ = partitioner.ops_to_not_decompose(next(iter(exported.values())))
        config = EdgeCompileConfig(
            preserve_ops=whole, _check_ir_validity=False, _skip_dim_order=True
        )
        edge = to_edge(exported, compile_config=config).to_backend(partitioner)
        for name in methods:
            _check_delegated(name, edge.exported_program(name).graph)
        # Inputs and outputs then stay where the runtime holds them, with no copy.
        planning = MemoryPlanningPass(alloc_graph_input=False, alloc_graph_output=False)
        program = edge.to_executorch(ExecutorchBackendConfig(memory_planning_pass=planning))
        return bytes(program.buffer)


def _for_inference(module: nn.Module) -> nn.Module:
    # On a quantised module, `eval` exports patterns to look for dropout, which ours have none of.
    for part in module.modules():
        part.training = False
    return module


def _check_delegated(name: str, graph: torch.fx.Graph) -> None:
    delegate = torch.ops.higher_order.executorch_call_delegate
    calls = [node.target for node in graph.nodes if node.op == "call_function"]
    outside = {getattr(call, "__name__", str(call)) for call in calls}
    outside -= {delegate.__name__, operator.getitem.__name__}
    if outside:
        raise ValueError(f"{name}: XNNPACK does not take {', '.join(sorted(outside))}")
