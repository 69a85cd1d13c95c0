"""Starting, stopping and reaching the runtime of a deployment."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import PurePosixPath

from libsadapt.client.session import RuntimeStopped, Session
from libsadapt.deployment.run_script import FAILED, NOT_RUNNING, RUN, STATE, STATE_IN_USE
from libsadapt.deployment.status import DeploymentStatus
from libsadapt.devices.install import exclusive
from libsadapt.devices.shell import Shell, words
from libsadapt.errors import DeviceError
from libsadapt.progress import progress

POLL_SECONDS = 0.2


class DeployedRuntime:
    """The runtime in a deployment's folder, by way of its run script."""

    def __init__(self, shell: Shell, folder: PurePosixPath) -> None:
        self._shell, self._name, self._folder = shell, shell.name, folder

    def await_inbox(self, session: Session) -> DeploymentStatus:
        """The status once the inbox is empty, or held up."""
        with progress(f"Waiting for {self._name} to answer"):
            while (now := DeploymentStatus.of(session.status(), True)).inbox and not now.blocked:
                time.sleep(POLL_SECONDS)
        return now

    def last_words(self) -> list[str]:
        """The errors that it stopped with."""
        errors = words(self._folder / STATE / "errors.txt")
        said = self._shell.run(f"[ ! -f {errors} ] || cat {errors}").splitlines()
        return [f"it stopped with an {line}" for line in said if line.startswith("error: ")]

    def _script(self, verb: str) -> str:
        absent = "error: nothing is deployed. Run `libsadapt deploy` first"
        run = words(self._folder / RUN)
        return f"[ -f {run} ] || {{ echo {words(absent)} >&2; exit 1; }}; exec sh {run} {verb}"

    def order(self, verb: str, unless: int) -> bool:
        """Start or stop it. False if that ends with the code `unless`, as there was no need."""
        with (
            exclusive(self._name, self._folder),
            self._shell.running(self._script(verb)) as process,
        ):
            code, complaint = process.finish()
        if code not in (0, unless):
            cause = " ".join(complaint.split("error: ")[-1].split()) or f"it ended with code {code}"
            raise DeviceError(f"{self._name}: cannot {verb}: {cause}")
        return code == 0

    @contextmanager
    def session(self) -> Iterator[tuple[Session, bool]]:
        """With the started runtime, or else with one that runs for this block; and which."""
        with ExitStack() as stack, ExitStack() as lock:
            lock.enter_context(exclusive(self._name, self._folder))
            try:
                session, running = self._open(stack, "attach"), True
                lock.close()
            except RuntimeStopped as error:
                if error.code != NOT_RUNNING:
                    raise
                session, running = self._open(lock, "inspect"), False
            yield session, running

    def _open(self, stack: ExitStack, verb: str) -> Session:
        process = stack.enter_context(self._shell.running(self._script(verb)))
        try:
            session = Session(process, self._name)
        except RuntimeStopped as error:
            if error.code in (FAILED, NOT_RUNNING, STATE_IN_USE):
                raise
            raise DeviceError(f"{error} If it is damaged, `libsadapt deploy` mends it") from error
        if verb == "inspect":
            # Its lock on the state must be gone before the next command comes.
            stack.callback(process.finish)
        return session

    @contextmanager
    def after_inbox(self) -> Iterator[Session]:
        """For an order that follows the spectra that were submitted before it."""
        with self.session() as (session, running):
            if running:
                self.await_inbox(session)
            yield session

    @contextmanager
    def running(self) -> Iterator[Session]:
        """For an order that only the started runtime can meet."""
        with self.session() as (session, running):
            if not running:
                raise DeviceError(f"{self._name}: the runtime is stopped. Run `libsadapt start`")
            yield session
