"""The script `run`, which alone says which model and runtime a deployment uses.

To replace it is to switch, so a deployment is always wholly the old one or wholly the new.
"""

import re
import shlex
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from libsadapt.deployment.settings import DeploymentSettings
from libsadapt.devices.install import Release
from libsadapt.devices.shell import Shell, words
from libsadapt.errors import DeviceError

RUN = "run"
STATE = "state"
INBOX = "inbox"
HEADING = "#!/bin/sh\n# A libsadapt deployment, format"
FORMAT = 3
FAILED, NOT_RUNNING, STATE_IN_USE = 1, 3, 4
START = re.compile(
    rf"{HEADING} (\d+)\..*?^start\) [^\n]* (model-[0-9a-f]{{16}}) ([^\n]*)", re.M | re.S
)


@dataclass(frozen=True)
class Installed:
    """What a deployment's script says: its format, its model's folder and its settings."""

    format: int
    model: str
    settings: DeploymentSettings


def installed(shell: Shell, folder: PurePosixPath) -> Installed | None:
    """None if nothing is deployed there."""
    script = shell.run(f"[ ! -f {words(folder / RUN)} ] || cat {words(folder / RUN)}")
    if not (found := START.match(script)):
        return None
    if (version := int(found[1])) > FORMAT:
        raise DeviceError(
            f"{shell.name}: a newer libsadapt made this deployment; upgrade to use it"
        )
    settings = DeploymentSettings.of(shlex.split(found[3]))
    if version == 2 and settings.kept_megabytes == 1000:
        # That was its default, and not the user's choice to drop spectra.
        settings = replace(settings, kept_megabytes=None)
    return Installed(version, found[2], settings)


def run_script(release: Release, settings: DeploymentSettings) -> bytes:
    """Its paths are relative, so the folder may be moved."""
    runtime = words(*release.command)
    deployed = words(release.model.folder, *settings.options, "--state", STATE)
    return f"""{HEADING} {FORMAT}.

cd "$(dirname "$0")" || exit
umask go-w

# Android counts this wake lock, and keeps it until a reboot if its holder is killed along with the
# runtime, as when adbd restarts.
release_stale_locks() {{
    count=$(cmd power set-wakelock list </dev/null 2>/dev/null |
        sed -n 's/^Display -1,.* PARTIAL_WAKE_LOCK.* refCount=\\([1-9][0-9]*\\).*/\\1/p')
    [ -n "$count" ] || return 0
    {runtime} --attach {STATE} </dev/null >/dev/null 2>&1
    [ $? = {NOT_RUNNING} ] || return 0
    while [ $((count -= 1)) -ge 0 ]; do
        cmd power set-wakelock release PARTIAL_WAKE_LOCK </dev/null >/dev/null 2>&1
    done
}}

case $1 in
start) release_stale_locks; exec {runtime} {deployed} --inbox {INBOX} --detach ;;
stop) {runtime} --stop {STATE}; code=$?; release_stale_locks; exit $code ;;
serve) exec {runtime} {deployed} --inbox {INBOX} ;;
attach) exec {runtime} --attach {STATE} ;;
inspect) exec {runtime} {deployed} --idle never ;;
esac
cat >&2 <<END
usage: $0 start|stop
   or, to speak the runtime's protocol on the standard streams,
       $0 serve      in place of start, until the input ends
       $0 attach     to one that was started
       $0 inspect    while it is stopped, for all but answers
END
exit 2
""".encode()
