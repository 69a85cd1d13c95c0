"""From PyTorch functions to one ExecuTorch program whose methods run wholly in XNNPACK.

As XNNPACK must take every operator, nothing is partitioned: ExecuTorch's backend serialises the
whole graph, and its emitter writes a method of one call. This reaches into torch and ExecuTorch,
which are both pinned.
"""

import operator
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, get_type_hints
from unittest.mock import patch

from executorch.backends.transforms.addmm_mm_to_linear import apply_addmm_mm_to_linear_transform
from executorch.backends.xnnpack import XnnpackBackend, xnnpack_preprocess
from executorch.backends.xnnpack._passes import FuseActivationPass
from executorch.backends.xnnpack.partition.config import ALL_PARTITIONER_CONFIGS
from executorch.exir import ExecutorchProgramManager
from executorch.exir._serialize import _dataclass
from executorch.exir._serialize._named_data_store import NamedDataStore
from executorch.exir.delegate import executorch_call_delegate
from executorch.exir.lowered_backend_module import LoweredBackendModule
from executorch.exir.pass_base import ExportPass, PassResult
from executorch.exir.passes import MemoryPlanningPass
from executorch.exir.tensor import TensorSpec
from torch import Tensor, fx, nn
from torch.export import ExportedProgram, ExportGraphSignature, ModuleCallEntry, ModuleCallSignature
from torch.export.graph_signature import (
    InputKind,
    InputSpec,
    OutputKind,
    OutputSpec,
    TensorArgument,
)
from torch.utils._pytree import tree_structure

from libsadapt.lowering.exporting.tracing import trace
from libsadapt.lowering.program import Function

# What XNNPACK asks of each operator that it takes. A layer's weights may come with each call.
RULES = {
    f"aten.{rule.target_name}": rule(force_non_static_weights_for_f32_linear=True)
    for rule in ALL_PARTITIONER_CONFIGS
}


def export_program(methods: Mapping[str, tuple[Function, tuple[Tensor, ...]]]) -> bytes:
    """A `.pte` with a method for each function or module, at the shapes of its example inputs.

    Raises:
        ValueError: if an operator is left outside XNNPACK. The runtime has no other kernels.
    """
    programs, weights = {}, NamedDataStore()
    with _shortcuts():
        for name, (function, inputs) in methods.items():
            try:
                lowered, read = _lowered(function, inputs)
            except ValueError as error:
                raise ValueError(f"{name}: {error}") from error
            weights.merge_named_data_store(lowered.named_data_store_output)
            programs[name] = _one_call(lowered, inputs, read)
        named = weights.get_named_data_store_output()
        return bytes(ExecutorchProgramManager(programs, named_data=named).buffer)


def _lowered(function: Function, inputs: tuple[Tensor, ...]) -> tuple[Any, list[bool]]:
    """The function as XNNPACK's module, and whether that reads each of the inputs."""
    for part in function.modules() if isinstance(function, nn.Module) else ():
        part.training = False
    graph, constants = trace(function, inputs, RULES)
    placeholders = graph.find_nodes(op="placeholder")
    read = [bool(node.users) for node in placeholders if node.name not in constants]
    for node in placeholders:
        if not node.users:
            graph.erase_node(node)
    program = _program(fx.GraphModule(nn.Module(), graph), constants)
    for node in program.graph.nodes:
        if node.op == "call_function":
            name = node.target.__name__
            if not RULES[name].check_constraints(node, program):
                raise ValueError(f"XNNPACK does not take {name} with these arguments")
    result = XnnpackBackend.preprocess(program, [])
    blob, weights = result.processed_bytes, result.data_store_output
    return LoweredBackendModule(program, XnnpackBackend.__name__, blob, [], weights), read


def _one_call(lowered: Any, inputs: tuple[Tensor, ...], read: list[bool]) -> ExportedProgram:
    def holding(node: fx.Node, tensor: Tensor) -> fx.Node:
        node.meta |= {"val": tensor, "spec": TensorSpec.from_tensor(tensor.detach().contiguous())}
        return node

    root, graph = nn.Module(), fx.Graph()
    root.lowered = lowered
    given = [holding(graph.placeholder(f"input_{k}"), each) for k, each in enumerate(inputs)]
    handed = (node for node, is_read in zip(given, read, strict=True) if is_read)
    call = graph.call_function(executorch_call_delegate, (graph.get_attr("lowered"), *handed))
    results = [
        holding(graph.call_function(operator.getitem, (call, k)), node.meta["val"])
        for k, node in enumerate(lowered.original_module.graph.output_node().args[0])
    ]
    for node in (call, graph.output(tuple(results))):
        node.meta |= {key: tuple(each.meta[key] for each in results) for key in ("val", "spec")}
    program = _program(fx.GraphModule(root, graph), {})
    # Inputs and outputs then stay where the runtime holds them, with no copy.
    planning = MemoryPlanningPass(alloc_graph_input=False, alloc_graph_output=False)
    planning.run(program.graph_module, program.graph_signature)
    return program


def _program(module: fx.GraphModule, constants: dict[str, Tensor]) -> ExportedProgram:
    inputs = [
        InputSpec(InputKind.CONSTANT_TENSOR, TensorArgument(node.name), node.name)
        if node.name in constants
        else InputSpec(InputKind.USER_INPUT, TensorArgument(node.name), None)
        for node in module.graph.find_nodes(op="placeholder")
    ]
    results = module.graph.output_node().args[0]
    assert isinstance(results, tuple)
    outputs = [OutputSpec(OutputKind.USER_OUTPUT, TensorArgument(str(r)), None) for r in results]
    given = tuple(0 for each in inputs if each.kind == InputKind.USER_INPUT)
    call = ModuleCallSignature([], [], tree_structure((given, {})), tree_structure(results))
    return ExportedProgram(
        root=module,
        graph=module.graph,
        graph_signature=ExportGraphSignature(inputs, outputs),
        state_dict={},
        range_constraints={},
        module_call_graph=[ModuleCallEntry("", call)],
        constants=dict(constants),
    )


class _Passes:
    """The two of XNNPACK's passes that are not for images, attention or quantisation."""

    def __init__(self, program: ExportedProgram, passes: object) -> None:
        self._program = program

    def transform(self) -> ExportedProgram:
        apply_addmm_mm_to_linear_transform(self._program.graph)
        FuseActivationPass(self._program).call(self._program.graph_module)
        return self._program


@contextmanager
def _shortcuts() -> Iterator[None]:
    with (
        patch.object(xnnpack_preprocess, "XNNPACKPassManager", _Passes),
        # A pass ends by tracing the graph again for its shapes, which the nodes have already.
        patch.object(ExportPass, "call", lambda _, module: PassResult(module, True)),
        # This knows neither edge operators nor tensors with values.
        patch.object(ExportedProgram, "validate", lambda _: None),
        patch.object(_dataclass, "get_type_hints", cache(get_type_hints)),
    ):
        yield
