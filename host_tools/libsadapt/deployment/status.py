"""What a deployment has done, and what it is waiting for."""

from dataclasses import dataclass, fields

from libsadapt.client.protocol import Fields


@dataclass(frozen=True)
class Decision:
    """The outcome of one adaptation or rollback.

    Args:
        time: in UTC, by the device's clock.
        generation: the one in force afterwards.
        accepted: whether a candidate replaced the generation before.
        reason: why, or why not.
        drift: the instrument's drift as it was then understood.
    """

    time: str
    generation: int
    accepted: bool
    reason: str
    drift: str

    @classmethod
    def of(cls, reply: Fields) -> "Decision":
        return cls(**{field.name: reply[field.name] for field in fields(cls)})


@dataclass(frozen=True)
class Takeover:
    """What a model took over from the one before it.

    Args:
        labels: the ids of the labels that it learnt again.
        classes: those that it lacks, and has as added classes.
        standardizations: the ids of those that it was fitted to again.
        assays: the ids of the tables of assays that correct its contents.
        not_carried: a sentence for each label or standardization that it cannot use. They stay
            stored, for a later model.
    """

    labels: tuple[int, ...]
    classes: tuple[str, ...]
    standardizations: tuple[int, ...]
    not_carried: tuple[str, ...]
    assays: tuple[int, ...]

    @classmethod
    def of(cls, entry: Fields) -> "Takeover":
        carried = (tuple(entry[key]) for key in ("labels", "classes", "standardizations"))
        labels, classes, standardizations = carried
        reasons = tuple(each["reason"] for each in entry["not_carried"])
        return cls(labels, classes, standardizations, reasons, tuple(entry.get("assays", ())))


@dataclass(frozen=True)
class DeploymentStatus:
    """A deployment at one moment.

    Args:
        running: whether the runtime is started.
        pid: its process on the device, if so.
        model: the model's id.
        adapt: the method.
        generation: the one that answers now.
        generations: those that can be rolled back to.
        drift: the instrument's, in physical terms. Empty if none is corrected.
        adapting: whether it is retraining now.
        held: whether retraining is held off.
        deferred: why a dormant retraining is waiting, such as a low battery.
        blocked: why the inbox is waiting, such as a full disk.
        inbox: how many files are waiting there.
        answers: how many it has given in all.
        unpulled: how many of those the host has not stored yet.
        decisions: the latest, oldest first.
        warnings: what it has worked round, such as a damaged generation.
        spectrum_us: the median time for an answer since it started.
        step_us: the median time of a training step since then.
        peak_rss_mb: its peak memory since then.
        device: the id that this deployment's rows have in a pulled table.
        drifting: whether drift is suspected that is not corrected yet.
        shots_needed: how many more good shots that correction needs; 0 if more would not help.
        labels: how many are in force.
        refused: how many files could not be used, and are kept in the inbox's `refused` folder.
        kept_spectra: how many recent spectra it has.
        dropped_spectra: how many made way since `pull --spectra` last took them.
        check: the newest check that still counts, as the log has it; or None.
        standardization: likewise the one in force.
        new_classes: those that labels have added.
        check_failed: whether answers are warned of, since no check has passed after one failed.
        unpulled_spectra: how many kept spectra `pull --spectra` has not taken.
        unpulled_labels: likewise how many labels.
        unpulled_assays: likewise how many tables of assays were given or taken back.
        unpulled_notes: how many spots were amended, or changed by an undo, since they were pulled.
        answering_again: how many answers are still to be given again, after an undo.
        free_mb: the room on its disk.
        reserve_mb: how much of that it leaves free.
        takeover: what this model took over, if it replaced another.
    """

    running: bool
    pid: int | None
    model: str
    adapt: str
    generation: int
    generations: tuple[int, ...]
    drift: str
    adapting: bool
    held: bool
    deferred: str
    blocked: str
    inbox: int
    answers: int
    unpulled: int
    decisions: tuple[Decision, ...]
    warnings: tuple[str, ...]
    spectrum_us: float | None
    step_us: float | None
    peak_rss_mb: float | None
    device: str
    drifting: bool
    shots_needed: int
    labels: int
    refused: int
    kept_spectra: int
    dropped_spectra: int
    check: Fields | None
    standardization: Fields | None
    new_classes: tuple[str, ...]
    check_failed: bool
    unpulled_spectra: int
    unpulled_labels: int
    unpulled_assays: int
    unpulled_notes: int
    answering_again: int
    free_mb: float
    reserve_mb: float
    takeover: Takeover | None

    @classmethod
    def of(cls, reply: Fields, running: bool) -> "DeploymentStatus":
        values: Fields = reply | {
            "running": running,
            "answers": reply["log"]["last"],
            "unpulled": reply["unpulled"]["answers"],
            **{f"unpulled_{kind}": count for kind, count in reply["unpulled"].items()},
            "free_mb": reply["disk"]["free"] / 1e6,
            "reserve_mb": reply["disk"]["reserve"] / 1e6,
            "takeover": reply["takeover"] and Takeover.of(reply["takeover"]),
            "generations": tuple(reply["generations"]),
            "decisions": tuple(map(Decision.of, reply["decisions"])),
            "warnings": tuple(reply["warnings"]),
            "new_classes": tuple(reply["new_classes"]),
            "drifting": reply["alarm"]["suspected"],
            "shots_needed": reply["alarm"]["shots_needed"],
            "kept_spectra": reply["kept"]["last"] + 1 - reply["kept"]["first"],
            "dropped_spectra": reply["kept"]["dropped_unpulled"],
        }
        if not running:
            values |= {"pid": None, "peak_rss_mb": None}
        return cls(**{field.name: values[field.name] for field in fields(cls)})
