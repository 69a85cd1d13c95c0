"""A model that lives on a device, answering and adapting with no host."""

from libsadapt.deployment.deploying import Deployed, deploy
from libsadapt.deployment.deployment import Deployment, open_deployment
from libsadapt.deployment.settings import DeploymentSettings
from libsadapt.deployment.status import Decision, DeploymentStatus

__all__ = [
    "Decision",
    "Deployed",
    "Deployment",
    "DeploymentSettings",
    "DeploymentStatus",
    "deploy",
    "open_deployment",
]
