import pytest
import torch
from executorch.exir._serialize._program import deserialize_pte_binary

from libsadapt.lowering.int8 import int8_if_faithful
from libsadapt.lowering.program import lower_program
from libsadapt_models.encoder import Encoder


def test_every_method_of_a_bundle_is_one_xnnpack_call(model):
    calls = {}
    for path in model.glob("*.pte"):
        for plan in deserialize_pte_binary(path.read_bytes()).program.execution_plan:
            kinds = [type(step.instr_args).__name__ for step in plan.chains[0].instructions]
            calls[plan.name] = (kinds, [delegate.id for delegate in plan.delegates])
    assert {"encode", "classify", "step", "novelty", "compose"} <= set(calls)
    assert calls == dict.fromkeys(calls, (["DelegateCall"], ["XnnpackBackend"]))


def test_an_operator_that_the_runtime_lacks_is_refused_on_lowering():
    class Running(torch.nn.Module):
        def forward(self, values):
            return values.cumsum(1)

    with pytest.raises(ValueError, match=r"total: XNNPACK does not take aten\.cumsum"):
        lower_program({"total": (Running(), (torch.rand(1, 4),))})


@pytest.mark.parametrize(("spike", "quantised"), [(1.0, True), (1e5, False)])
def test_int8_is_used_only_where_it_gives_the_same_features(spike, quantised):
    torch.manual_seed(0)
    prepared, weight = 5 + torch.randn(32, 300), torch.randn(100, 300)
    # A huge weight on a bin that never varies leaves the others no resolution.
    prepared[:, 0], weight[:, 0] = 5, spike
    encoder = Encoder(weight, torch.zeros(100))
    assert (int8_if_faithful(encoder, prepared) is not encoder) == quantised
