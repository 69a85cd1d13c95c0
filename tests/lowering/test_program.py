import pytest
import torch
from executorch.exir._serialize._program import deserialize_pte_binary
from executorch.runtime import Runtime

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


@pytest.mark.parametrize(
    ("function", "refused"),
    [
        (lambda x: x.softmax(0), "_softmax"),
        (lambda x: x[:, ::2] + 1, "slice"),
        (torch.relu_, "relu_"),
    ],
)
def test_what_xnnpack_would_compute_otherwise_is_refused(function, refused):
    with pytest.raises(ValueError, match=rf"run: XNNPACK does not take aten\.{refused}"):
        export_program({"run": (function, (torch.rand(3, 4),))})


def test_an_exported_function_gives_what_pytorch_does():
    torch.manual_seed(0)
    layer = torch.nn.Linear(4, 4).requires_grad_(False)

    def function(first, unread, second):
        hidden = layer(first)
        parts = [hidden.relu() + hidden, 1 - first, first[:, :] / 3, second * torch.ones(4)]
        joined = torch.cat([*parts, (first @ second.t()).relu(), first.t().reshape(3, 4)] * 2, 1)
        return joined.reshape(-1), (first - second).clamp(min=0.1).sqrt()

    inputs = tuple(torch.randn(3, 3, 4))
    program = Runtime.get().load_program(export_program({"run": (function, inputs[:1] * 3)}))
    torch.testing.assert_close(program.load_method("run").execute(inputs), function(*inputs))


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
