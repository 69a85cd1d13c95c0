import pytest

from bench.robustness.specimens import sibling
from libsadapt.bundle import Bundle
from libsadapt.deployment import Deployment, deploy
from tests.deployment.conftest import GUARDED, local  # noqa: F401
from tests.running import local_session


@pytest.fixture(scope="session")
def bundle(model):
    return Bundle.open(model)


@pytest.fixture
def session(model):
    """A runtime that does not adapt, so that what changes is the standards' doing."""
    with local_session(model, "--adapt", "none") as opened:
        yield opened


@pytest.fixture
def stored(model, tmp_path):
    """A runtime that keeps its log and learns labels, and that corrects drift only when told to."""
    with local_session(model, "--state", tmp_path / "state") as opened:
        opened.request("hold", held=True)
        yield opened


@pytest.fixture
def deployment(local, model):  # noqa: F811
    """Deployed on this computer, and not started."""
    deploy(model, local, settings=GUARDED)
    return Deployment(local)


@pytest.fixture
def held(deployment):
    """Started, and learning only on an order."""
    deployment.start()
    deployment.hold()
    return deployment


@pytest.fixture
def successor(model, tmp_path):
    return sibling(model, tmp_path / "successor", b"1234")
