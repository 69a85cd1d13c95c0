"""A model that lives on a device, answering and adapting with no host."""

from libsadapt.deployment.assays import Answered, Assay, Assayed
from libsadapt.deployment.deploying import Deployed, deploy
from libsadapt.deployment.deployment import Deployment
from libsadapt.deployment.labels import Label, Rollback
from libsadapt.deployment.opening import open_deployment
from libsadapt.deployment.pulling import Pulled
from libsadapt.deployment.settings import DeploymentSettings
from libsadapt.deployment.status import Decision, DeploymentStatus, Takeover

__all__ = [
    "Answered",
    "Assay",
    "Assayed",
    "Decision",
    "Deployed",
    "Deployment",
    "DeploymentSettings",
    "DeploymentStatus",
    "Label",
    "Pulled",
    "Rollback",
    "Takeover",
    "deploy",
    "open_deployment",
]
