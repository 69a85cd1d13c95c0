import torch

from libsadapt.training.adamw import AdamW
from libsadapt.training.classifier.network import cross_entropy_gradients
from libsadapt_models.mlp import FEATURES, HIDDEN, MlpLibs


def test_the_written_gradient_is_autograds():
    torch.manual_seed(0)
    network, features = MlpLibs(3 * 5), torch.randn(40, FEATURES)
    masks = tuple((torch.rand(2, 40, HIDDEN) > 0.2) / 0.8)
    targets = torch.randn(3, 5, 40).softmax(dim=1)
    logits = network.output(network.hidden(features, masks)).T.reshape(targets.shape)
    loss = -(logits.log_softmax(dim=1) * targets).sum() / 40
    layers = list(network.parameters())
    with torch.no_grad():
        written = cross_entropy_gradients(layers, features, masks, targets)
    torch.testing.assert_close(written, list(torch.autograd.grad(loss, layers)))


def test_the_optimiser_steps_as_pytorchs_does():
    torch.manual_seed(0)
    ours, theirs, features = MlpLibs(3).eval(), MlpLibs(3).eval(), torch.randn(40, FEATURES)
    theirs.load_state_dict(ours.state_dict())
    optimiser = AdamW(ours.parameters(), 0.1)
    peer = torch.optim.AdamW(theirs.parameters(), 0.01, weight_decay=0.1)
    for _ in range(5):
        optimiser.step(ours(features).square().mean(), 0.01)
        peer.zero_grad()
        theirs(features).square().mean().backward()
        peer.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict(), atol=1e-3, rtol=0)
