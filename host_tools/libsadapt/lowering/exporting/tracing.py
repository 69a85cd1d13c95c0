"""From a function of tensors to a graph of ExecuTorch's edge operators, by running it once.

`torch.export` and `to_edge` trace a graph eight times, on fake tensors. Ours have fixed shapes and
change no tensor in place, so it is enough to note each operator as it runs.
"""

from collections.abc import Callable, Container, Sequence
from typing import Any

import torch
from executorch.exir.dialects._ops import ops as exir_ops
from torch import Tensor, fx
from torch._decomp import _core_aten_decompositions_post_autograd
from torch._ops import OpOverload
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

aten = torch.ops.aten
DECOMPOSITIONS: dict[Any, Any] = _core_aten_decompositions_post_autograd()
# A graph has no views, so these do nothing wherever they keep the shape.
IDLE = (aten.alias, aten.clone, aten.detach, aten.expand, aten.lift_fresh, aten.slice, aten.view)
MOST_CONCATENATED = 5


def trace(
    function: Callable[..., Any], inputs: Sequence[Tensor], operators: Container[str]
) -> tuple[fx.Graph, dict[str, Tensor]]:
    """The graph, and the tensors of its first placeholders. The inputs' placeholders follow.

    Whatever is not among `operators` is decomposed, if PyTorch knows how.
    """
    # One tensor given as two inputs would be traced as one, hence the copies.
    inputs = [each.detach().clone(memory_format=torch.contiguous_format) for each in inputs]
    # Below autograd, a linear layer arrives whole.
    with torch._C._AutoDispatchBelowADInplaceOrView(), _Recorder(inputs, operators) as recorder:
        outputs = tree_leaves(function(*inputs))
    recorder.graph.output(tuple(map(recorder.node_of, outputs)))
    for node in reversed(recorder.graph.nodes):
        if node.op == "call_function" and not node.users:
            recorder.graph.erase_node(node)
    return recorder.graph, recorder.constants


class _Recorder(TorchDispatchMode):
    def __init__(self, inputs: Sequence[Tensor], operators: Container[str]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.graph, self._operators = fx.Graph(), operators
        self.constants: dict[str, Tensor] = {}
        # By `id`. Each node holds its tensor, so no other can take that id.
        self._nodes: dict[int, fx.Node] = {}
        for number, tensor in enumerate(inputs):
            self._note(self.graph.placeholder(f"input_{number}"), tensor)
        self._first_input = next(iter(self.graph.nodes))

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        # Or the first operator would import torch's compiler, to keep it out.
        return False

    def node_of(self, tensor: Tensor) -> fx.Node:
        """A tensor that no operator has given is a weight or another constant.

        Each use of one has its own node. ExecuTorch frees a constant once a product has packed it,
        even if another operator reads it in place.
        """
        if id(tensor) in self._nodes:
            return self._nodes[id(tensor)]
        with self.graph.inserting_before(self._first_input):
            node = self.graph.placeholder(f"constant_{len(self.constants)}")
        self.constants[node.name] = node.meta["val"] = tensor
        return node

    def _note(self, node: fx.Node, tensor: Tensor) -> Tensor:
        node.meta["val"], self._nodes[id(tensor)] = tensor, node
        return tensor

    def __torch_dispatch__(
        self, operator: OpOverload, _: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if not any(isinstance(each, Tensor) for each in tree_leaves(args)):
            return operator(*args, **kwargs)
        if operator.overloadpacket in IDLE and operator(*args, **kwargs).shape == args[0].shape:
            return args[0]
        edge = _edge_operator(operator)
        with self:
            if operator is aten.permute.default and _keeps_order(*args):
                return args[0].view([args[0].shape[axis] for axis in args[1]])
            if operator is aten.cat.default and len(args[0]) > MOST_CONCATENATED:
                first = operator(args[0][:MOST_CONCATENATED], *args[1:])
                return operator([first, *args[0][MOST_CONCATENATED:]], *args[1:])
            if edge.__name__ not in self._operators:
                decompose = DECOMPOSITIONS.get(operator, operator.decompose)
                if (result := decompose(*args, **kwargs)) is not NotImplemented:
                    return result
                raise ValueError(f"XNNPACK does not take {edge.__name__}")
        # XNNPACK wants a tensor where PyTorch also takes a number.
        args = [
            torch.tensor(float(given))
            if isinstance(given, int | float) and isinstance(wanted.type, torch.TensorType)
            else given
            for given, wanted in zip(args, operator._schema.arguments, strict=False)
        ]
        # As in XNNPACK, every result is dense.
        result = operator(*args, **kwargs).clone(memory_format=torch.contiguous_format)
        if operator is aten.view.default:
            # XNNPACK would take a size of -1 for one that changes from call to call.
            args[1] = list(result.shape)
        node_args, node_kwargs = tree_map_only(Tensor, self.node_of, (tuple(args), kwargs))
        return self._note(self.graph.call_function(edge, node_args, node_kwargs), result)


def _keeps_order(tensor: Tensor, axes: Sequence[int]) -> bool:
    """Whether only axes of length one move, for which XNNPACK would still copy value by value."""
    moved = [axis % tensor.ndim for axis in axes if tensor.shape[axis] > 1]
    return moved == sorted(moved)


def _edge_operator(operator: OpOverload) -> Any:
    """In the edge dialect, an operator that would give a view gives a copy."""
    name, overload = operator.overloadpacket.__name__, operator._overloadname
    if hasattr(getattr(aten, f"{name}_copy", None), overload):
        name += "_copy"
    return getattr(getattr(exir_ops.edge.aten, name), overload)
