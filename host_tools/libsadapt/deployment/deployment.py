"""Looking after the deployment on a device."""

import json
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath
from uuid import uuid4

import numpy as np

from libsadapt.bundle.bundle import front_end_of
from libsadapt.client import standards
from libsadapt.client.protocol import Fields
from libsadapt.client.session import Session
from libsadapt.deployment.assays import Assay, Assayed, add_assays, assays_in_force
from libsadapt.deployment.deployed_runtime import POLL_SECONDS, DeployedRuntime
from libsadapt.deployment.inbox import Inbox
from libsadapt.deployment.kept_spectra import check_target, pull_spectra
from libsadapt.deployment.labels import (
    Label,
    Rollback,
    label_spectra,
    labels_in_force,
    sequence_ranges,
    told_of,
    undo,
)
from libsadapt.deployment.pulling import Pulled, entries_of, pull_shots, pull_spots
from libsadapt.deployment.reporting import write_report
from libsadapt.deployment.run_script import INBOX, NOT_RUNNING, RUN, STATE_IN_USE
from libsadapt.deployment.status import Decision, DeploymentStatus
from libsadapt.devices.install import exclusive
from libsadapt.devices.shell import Shell, data_folder, words
from libsadapt.errors import DeviceError, InputError
from libsadapt.progress import progress
from libsadapt.reading import Input, ReadOptions, read_each
from libsadapt.spectra import Spectra
from libsadapt.staging import staged_file, sync


def deployment_folder(shell: Shell) -> PurePosixPath:
    """Where a device keeps its one deployment."""
    return shell.home / "deployment"


class Deployment:
    """What `deploy` left on a device. Only `retrain` needs its runtime to be running."""

    def __init__(self, shell: Shell) -> None:
        self.folder = deployment_folder(shell)
        self._shell, self._name = shell, shell.name
        self._runtime = DeployedRuntime(shell, self.folder)
        self._inbox = Inbox(shell, self.folder / INBOX)

    def start(self) -> bool:
        """Start the runtime, detached from this computer. False if it was running already."""
        if not self._shell.stays_on:
            raise DeviceError(
                "emulator: is on only for this command, and the runtime would stop with it. "
                "Keep it on with `libsadapt emulator` in another terminal"
            )
        started = self._runtime.order("start", unless=STATE_IN_USE)
        # An exit code proves nothing: a program that has been emptied also ends with 0.
        with self._runtime.running():
            return started

    def stop(self) -> bool:
        """Stop the runtime, which has nothing left to save. False if it was not running."""
        return self._runtime.order("stop", unless=NOT_RUNNING)

    def status(self) -> DeploymentStatus:
        """Its generation, drift, decisions and backlog."""
        with self._runtime.session() as (session, running):
            reply = session.status()
        if not running:
            reply["inbox"] = self._inbox.waiting()
            reply["refused"] = self._inbox.refused()
            reply["warnings"] += self._runtime.last_words()
        return DeploymentStatus.of(reply, running)

    def submit(self, *inputs: Input, reading: ReadOptions | None = None) -> int:
        """Put spectra in the inbox, as an instrument would, and return how many."""
        with self._runtime.session() as (session, _):
            sets = _read(session, inputs, _without_contents(reading))
        return self._inbox.put(sets)

    def wait(self) -> DeploymentStatus:
        """Wait until the inbox is empty, and raise if it never will be."""
        with self._runtime.running() as session:
            status = self._runtime.await_inbox(session)
        if status.inbox:
            raise DeviceError(f"{self._name}: the inbox is held up: {status.blocked}")
        return status

    def pull(
        self,
        out: str | os.PathLike[str],
        *,
        again: bool = False,
        revised: bool = False,
        spectra: str | os.PathLike[str] | None = None,
        per_spot: bool = False,
    ) -> Pulled:
        """Add new answers to the CSV file `out`, and return how many.

        The device is told that it may drop them only once they are on this computer's storage.

        Args:
            out: a table from earlier pulls, of any device, or a new file.
            again: also take what was pulled before, if the device still has it.
            revised: in a table of shots, also take the answers that were given again.
            spectra: an `.npz` to add the kept spectra to, with their labels, assays, origins,
                answers and drift corrections.
            per_spot: keep a table with one row for each spot, which has its current answer. Rows
                that were answered again or amended are rewritten.
        """
        table = Path(out)
        if per_spot and revised:
            raise InputError("a table of spots always has the newest answers; leave out --revised")
        if spectra is not None:
            check_target(Path(spectra))
        with self._runtime.session() as (session, _):
            with exclusive("local", table.resolve()):
                if per_spot:
                    pulled = pull_spots(session, table, again)
                else:
                    pulled = pull_shots(session, table, again, revised)
            pulled.spectra = {}
            if spectra is not None:
                with exclusive("local", Path(spectra).resolve()):
                    pulled.spectra = pull_spectra(session, Path(spectra), again)
        return pulled

    def amend(
        self,
        answers: str | Iterable[int],
        *,
        site: str | None = None,
        sample: str | None = None,
        note: str | None = None,
    ) -> int:
        """Change what is recorded of some spots, and return how many spots that is.

        What is given replaces what they had, and "" removes it.

        Args:
            answers: the `sequence` of any answer of each spot, or such as "120-127,131".
            site: where they were shot.
            sample: the specimen.
            note: any text.
        """
        given: Fields = {"site": site, "sample": sample, "note": note}
        if not (changes := {name: text for name, text in given.items() if text is not None}):
            raise InputError("say what to amend: --site, --sample or --note")
        ranges = sequence_ranges(answers)
        with self._runtime.after_inbox() as session:
            return int(session.request("amend", answers=ranges, **changes)[0]["spots"])

    def report(self, out: str | os.PathLike[str]) -> None:
        """Write a page like a stream's report, of all that the log still has. Nothing is pulled."""
        with self._runtime.session() as (session, _):
            write_report(session, self._name, Path(out))

    def entries(self, kinds: Iterable[str]) -> Iterator[Fields]:
        """The log's entries of some kinds, oldest first. docs/formats.md describes them."""
        with self._runtime.session() as (session, _):
            yield from entries_of(session, list(kinds))

    def retrain(self, *, wait: bool = True) -> Decision | None:
        """Order an adaptation, even if they are held off.

        With `wait`, it follows the spectra that were submitted before, and returns its decision.
        """
        with self._runtime.running() as session:
            if wait:
                self._runtime.await_inbox(session)
            before = session.status()["decisions"]
            session.request("adapt", background=True)
            if not wait:
                return None
            with progress(f"Retraining on {self._name}"):
                while (status := session.status())["adapting"]:
                    time.sleep(POLL_SECONDS)
        if status["decisions"] == before:
            raise DeviceError(f"{self._name}: the retraining was called off by another command")
        return Decision.of(status["decisions"][-1])

    def hold(self, held: bool = True) -> None:
        """Hold off all adaptation that is not ordered, across restarts too; or allow it again."""
        with self._runtime.session() as (session, _):
            session.request("hold", held=held)

    def label(
        self,
        label: str,
        *inputs: Input,
        answers: str | Iterable[int] | None = None,
        new: bool = False,
        reading: ReadOptions | None = None,
    ) -> int:
        """Say what spectra really are, for the next adaptation. Returns how many are usable.

        It replaces any older label of the same shots.

        Args:
            label: one of the model's classes.
            inputs: files, folders or `Spectra`.
            answers: in place of inputs, the `sequence` of each answer, or such as "120-127,131".
            new: add `label` as a class, if the model lacks it. It takes about 20 shots, from any
                spots or lone spectra, in one label or in several.
            reading: how to read the files.
        """
        if bool(inputs) == (answers is not None):
            raise InputError("name the shots to label either by their files or with --answers")
        ranges = None if answers is None else sequence_ranges(answers)
        with self._runtime.after_inbox() as session:
            if ranges is None:
                sets = _read(session, inputs, _without_contents(reading))
                return label_spectra(session, sets, label=label, new=new)
            return told_of(session.request("label", label=label, answers=ranges, new=new)[0])

    def labels(self) -> tuple[Label, ...]:
        """The labels in force, oldest first."""
        with self._runtime.session() as (session, _):
            return labels_in_force(session)

    def unlabel(self, *ids: int) -> int:
        """Take labels back, and unlearn them now. Returns the generation that then answers.

        Answers that rested on them are given again, or else marked `undone`.
        """
        with self._runtime.session() as (session, _):
            return int(undo(session, "unlabel", ids=ids)["generation"])

    def roll_back(self, generation: int) -> Rollback:
        """Answer from a kept generation, with the labels and standards that it had. 0 has none."""
        with self._runtime.session() as (session, _):
            before = labels_in_force(session)
            reply = undo(session, "rollback", generation=generation)
            after = labels_in_force(session)
        return Rollback(
            reply["generation"],
            tuple(label for label in before if label.id in reply["labels"]),
            tuple(reply["classes"]),
            tuple(reply["standardizations"]),
            tuple(label for label in after if label.id in reply["restored"]),
            tuple(reply["assays"]),
        )

    def check(
        self,
        *inputs: Input,
        standard: str | None = None,
        tolerance: standards.Tolerance | Mapping[str, standards.Tolerance] | None = None,
        reading: ReadOptions | None = None,
    ) -> Fields:
        """Compare shots of standards with their certificates, and return the log's entry.

        Unless its `passed` is true, answers are warned of until a check passes.

        Args:
            inputs: files, folders or `Spectra`.
            standard: the one that all shots are of. By default each shot's sample names its own.
            tolerance: a number in each analyte's unit, or a share such as "5%"; or those by
                analyte. By default it follows from the model's own error.
            reading: how to read the files, and the certificates that the model lacks.
        """
        with self._runtime.after_inbox() as session:
            return standards.check(session, _read(session, inputs, reading), standard, tolerance)

    def checks(self) -> list[Fields]:
        """The log's checks and standardizations, oldest first."""
        return list(self.entries(["check", "standardization"]))

    def standardize(
        self, *inputs: Input, standard: str | None = None, reading: ReadOptions | None = None
    ) -> Fields:
        """Correct it by one to five standards, given as to `check`, and return the log's entry.

        Its `accepted` is false if they need no correction. If they are refused, it raises.
        """
        with self._runtime.after_inbox() as session:
            return standards.standardize(session, _read(session, inputs, reading), standard)

    def undo_standardization(self) -> Fields:
        """Take the newest back, and return the log's entry."""
        with self._runtime.after_inbox() as session:
            return undo(session, "standardize", undo=True)

    def assay(self, table: str | os.PathLike[str], reading: ReadOptions | None = None) -> Assayed:
        """Keep a laboratory's contents for samples that were shot, and correct later answers.

        The correction passes the guard of `standardize`. Whether it does or not, the assays come
        home with `pull`. A sample's newer assay replaces its older one.

        Args:
            table: a text file or workbook, with a row for each `sample`, read as `--labels` is.
            reading: how to read it.
        """
        with self._runtime.after_inbox() as session:
            return add_assays(session, Path(table), reading or ReadOptions())

    def assays(self) -> tuple[Assay, ...]:
        """The assays in force, each beside what the device had answered."""
        with self._runtime.session() as (session, _):
            return assays_in_force(session)

    def undo_assay(self) -> Fields:
        """Take the newest table of assays back, and return the log's entry."""
        with self._runtime.after_inbox() as session:
            return undo(session, "assay", undo=True)

    def explain(self, answer: int) -> Fields:
        """Why the answer with this `sequence` is what it is: its `lines`, `peaks` and `text`."""
        with self._runtime.session() as (session, _):
            return session.request("explain", sequence=answer)[0]

    def remove(self, *, force: bool = False) -> Path | None:
        """Stop and delete it. Unless forced, not while it has anything that was never pulled.

        No pull saves its `checks()`, so unless forced it first writes them to a file on this
        computer, and returns the file if there were any.
        """
        saved = None
        if not force:
            self._refuse_to_lose_data()
            if self.stop():
                # It may have answered since.
                self._refuse_to_lose_data()
            saved = self._save_checks()
        with exclusive(self._name, self.folder):
            folder, run = words(self.folder), words(self.folder / RUN)
            self._shell.run(f"sh {run} stop || true; rm -rf {folder}")
        return saved

    def _save_checks(self) -> Path | None:
        if not (checks := self.checks()):
            return None
        path = data_folder() / "checks" / f"{time.strftime('%Y-%m-%d')}-{uuid4().hex[:8]}.json"
        with staged_file(path) as staged:
            staged.write_text(json.dumps(checks, indent=1) + "\n")
            sync(staged)
        sync(path.parent)
        return path

    def _refuse_to_lose_data(self) -> None:
        status = self.status()
        counts = {
            "answers to pull": status.unpulled,
            "amended spots to pull with --per-spot": status.unpulled_notes,
            "spectra to pull with --spectra": status.unpulled_spectra,
            "labels to pull with --spectra": status.unpulled_labels,
            "tables of assays to pull with --spectra": status.unpulled_assays,
            "files to answer": status.inbox,
            f"refused files in {self._inbox.folder}": status.refused,
        }
        if lost := [f"{count:,} {what}" for what, count in counts.items() if count]:
            raise DeviceError(
                f"{self._name}: has {', '.join(lost)}. Pull first, or discard them with --force"
            )


def _without_contents(reading: ReadOptions | None) -> ReadOptions:
    return replace(reading or ReadOptions(), contents=False)


def _read(
    session: Session, inputs: tuple[Input, ...], reading: ReadOptions | None
) -> list[Spectra]:
    """The inputs, if the deployed model can take them all."""
    settings, wavelength = session.request("front_end")
    front_end = front_end_of(settings, np.frombuffer(wavelength, "<f8"))
    sets = read_each(
        *inputs,
        options=reading or ReadOptions(),
        preparation=front_end.preparation,
        front_end=front_end,
    )
    for spectra in sets:
        if not len(spectra):
            raise InputError(f"{spectra.name}: holds no spectra")
        session.set_axis(spectra.wavelength, spectra.name)
    return sets
