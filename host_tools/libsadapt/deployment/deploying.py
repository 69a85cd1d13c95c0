"""Putting a model on a device, or in a folder, in place of the one before."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from libsadapt.bundle import Bundle
from libsadapt.client.session import Session
from libsadapt.deployment.deployment import Deployment, deployment_folder
from libsadapt.deployment.run_script import (
    HEADING,
    INBOX,
    NOT_RUNNING,
    RUN,
    STATE,
    Installed,
    installed,
    run_script,
)
from libsadapt.deployment.settings import DeploymentSettings
from libsadapt.deployment.status import Takeover
from libsadapt.devices.install import FOLDER_NAME, Release, Transfer, exclusive, install, prune
from libsadapt.devices.prebuilt import arm_runtime
from libsadapt.devices.selection import open_shell
from libsadapt.devices.shell import PART_PREFIX, LocalShell, Shell, words
from libsadapt.errors import InputError

# The settings to deploy with, given what is there already.
Choice = Callable[[Installed | None], DeploymentSettings]


@dataclass(frozen=True)
class Deployed:
    """What `deploy` did.

    Args:
        model: the model's id.
        folder: where it is, on the device.
        sent: the files that were not there already.
        restarted: whether a runtime was running, and now runs this model.
        settings: those that it now has.
        takeover: what this model took over from another; None if it replaced none. A folder's
            model takes over when it is first started.
    """

    model: str
    folder: PurePosixPath
    sent: Transfer
    restarted: bool
    settings: DeploymentSettings
    takeover: Takeover | None = None


def deploy(
    model: str | os.PathLike[str],
    device: str | Shell = "local",
    *,
    out: str | os.PathLike[str] | None = None,
    settings: DeploymentSettings | None = None,
    **changes: Any,
) -> Deployed:
    """Copy what has changed, verify it and switch to it. Until then the old model stays in use.

    Answers, spectra, the inbox and all that the operator has said are kept, and a new model learns
    the labels and the standards again.

    Args:
        model: a bundle.
        device: `local`, `emulator`, `usb[:SERIAL]` or `tcp:HOST:PORT`, or one that is open.
        out: in place of a device, a folder to be copied to ARM64 Linux and started by hand.
        settings: all of the settings, in place of those that the deployment has.
        changes: single settings, such as `idle=60`. The others stay as they are.
    """
    bundle = Bundle.open(model)

    def chosen(before: Installed | None) -> DeploymentSettings:
        return replace(settings or (before.settings if before else DeploymentSettings()), **changes)

    if out is not None:
        if device != "local":
            raise InputError("give either a device or a folder to deploy to, and not both")
        return _to_folder(bundle, Path(out), chosen)
    if isinstance(device, Shell):
        return _to_device(bundle, device, chosen)
    with open_shell(device) as shell:
        return _to_device(bundle, shell, chosen)


def _to_device(bundle: Bundle, shell: Shell, chosen: Choice) -> Deployed:
    folder, release = deployment_folder(shell), Release.of(bundle, shell.runtime_folder())
    with exclusive(shell.name, folder):
        settings = chosen(before := installed(shell, folder))
        sent = install(shell, folder, release)
        _try_out(shell, folder, release, settings)
        _switch(shell, folder, release, settings)
        # One script that ignores a hang-up, so that a cut cable cannot leave it stopped.
        restarted = shell.run(f"""
            trap '' HUP; cd {words(folder)}
            if sh {RUN} stop; then sh {RUN} start; echo restarted; else [ $? = {NOT_RUNNING} ]; fi
        """)
        prune(shell, folder, release.folders)
    replaced = before is not None and before.model != release.model.folder
    takeover = Deployment(shell).status().takeover if replaced else None
    return Deployed(bundle.id, folder, sent, bool(restarted), settings, takeover)


def _to_folder(bundle: Bundle, out: Path, chosen: Choice) -> Deployed:
    if out.exists() and not (out.is_dir() and all(map(_is_ours, out.iterdir()))):
        raise InputError(f"{out}: holds something other than a deployment; choose another --out")
    shell, folder = LocalShell(), PurePosixPath(out.resolve())
    release = Release.of(bundle, arm_runtime())
    with exclusive(shell.name, folder):
        settings = chosen(installed(shell, folder))
        sent = install(shell, folder, release)
        _switch(shell, folder, release, settings)
        prune(shell, folder, release.folders)
    return Deployed(bundle.id, folder, sent, False, settings)


def _is_ours(entry: Path) -> bool:
    if entry.name == RUN:
        return entry.is_file() and entry.read_bytes().startswith(HEADING.encode())
    copied = FOLDER_NAME.fullmatch(entry.name) or entry.name.startswith(PART_PREFIX)
    return bool(copied) or entry.name in (STATE, INBOX)


def _try_out(
    shell: Shell, folder: PurePosixPath, release: Release, settings: DeploymentSettings
) -> None:
    command = words(*release.command, release.model.folder, *settings.options)
    with shell.running(f"cd {words(folder)} && exec {command}") as process:
        Session(process, shell.name)


def _switch(
    shell: Shell, folder: PurePosixPath, release: Release, settings: DeploymentSettings
) -> None:
    shell.run(f"cd {words(folder)}; mkdir -p {INBOX}; fsync {words(*release.folders)} . ..")
    shell.write_bytes(folder / RUN, run_script(release, settings), 0o755)
