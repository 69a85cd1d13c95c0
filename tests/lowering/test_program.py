import pytest
import torch
from executorch.exir._serialize._program import deserialize_pte_binary

from libsadapt.lowering.exporting.export import export_program
from libsadapt.lowering.program import lower_program


def test_every_method_of_a_bundle_is_one_xnnpack_call(model):
    calls = {}
    for path in model.glob("*.pte"):
        for plan in deserialize_pte_binary(path.read_bytes()).program.execution_plan:
            kinds = [type(step.instr_args).__name__ for step in plan.chains[0].instructions]
            calls[plan.name] = (kinds, [delegate.id for delegate in plan.delegates])
    assert {"classify", "step", "novelty", "compose"} <= set(calls)
    assert calls == dict.fromkeys(calls, (["DelegateCall"], ["XnnpackBackend"]))


def test_an_operator_that_the_runtime_lacks_is_refused_on_lowering():
    class Running(torch.nn.Module):
        def forward(self, values):
            return values.cumsum(1)

    with pytest.raises(ValueError, match=r"total: XNNPACK does not take aten\.cumsum"):
        lower_program({"total": (Running(), (torch.rand(1, 4),))})


def constants(program):
    pte = deserialize_pte_binary(program)
    return {
        name: pte.named_data.buffers[at.buffer_index]
        for name, at in pte.named_data.pte_data.items()
    }


def test_a_second_model_of_the_same_shapes_is_not_exported_and_has_its_own_weights(
    tmp_path, monkeypatch
):
    def method(outputs=3, least=0.0):
        layers = torch.nn.Linear(4, outputs), torch.nn.Hardtanh(least), torch.nn.Linear(outputs, 1)
        return {"run": (torch.nn.Sequential(*layers), (torch.rand(1, 4),))}

    monkeypatch.setenv("LIBSADAPT_CACHE", str(tmp_path))
    lower_program(method())
    second = method()
    assert constants(lower_program(second)) == constants(export_program(second))
    assert len(list(tmp_path.glob("programs/*/program"))) == 1
    lower_program(method(outputs=2))
    lower_program(method(least=-1.0))
    assert len(list(tmp_path.glob("programs/*/program"))) == 3
