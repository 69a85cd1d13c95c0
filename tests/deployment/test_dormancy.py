"""When a runtime retrains by itself. A script stands in for Android's dumpsys."""

import json
import os
import shutil
import signal
import time
from dataclasses import replace
from datetime import datetime
from pathlib import Path, PurePosixPath

import pytest

from bench.robustness.specimens import seal
from libsadapt.client.session import Session
from libsadapt.deployment import Deployment, deploy
from libsadapt.deployment.inbox_file import inbox_files
from libsadapt.devices.shell import words
from tests.deployment.conftest import ON_ORDER, clear, eventually, rows_of
from tests.emulator import connect

SOON = replace(ON_ORDER, idle=0.2)
DUMPSYS = """#!/bin/sh
case $1 in
battery) echo "Current Battery Service state:
  AC powered: false
  USB powered: {charging}
  Wireless powered: false
  Max charging voltage: 5000000
  present: true
  Capacity level: 99
  level: {level}
  scale: 100
  temperature: {tenths}" ;;
thermalservice) echo "IsStatusOverride: false
Thermal Status: {thermal}" ;;
esac
"""
# It counts, and prints its list, as Android's PowerManagerShellCommand does.
CMD = """#!/bin/sh
case $* in
"power set-wakelock acquire PARTIAL_WAKE_LOCK") echo held >>LOCKS ;;
"power set-wakelock release PARTIAL_WAKE_LOCK") sed -i 1d LOCKS ;;
"power set-wakelock list") echo "Wakelocks:
Display -1, wakelock type: FULL_WAKE_LOCK: WakeLock{1f held=true, refCount=1}
Display -1, wakelock type: PARTIAL_WAKE_LOCK: WakeLock{2e held=true, refCount=$(wc -l <LOCKS)}" ;;
esac
"""


@pytest.fixture
def report(shell, tmp_path, monkeypatch):
    """`report(...)` sets what the device's dumpsys says."""
    folder = PurePosixPath(tmp_path if shell.name == "local" else "/data/local/tmp/bin")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    shell.run(f"mkdir -p {words(folder)}")

    def say(charging="false", level=100, tenths=250, thermal=0):
        script = DUMPSYS.format(charging=charging, level=level, tenths=tenths, thermal=thermal)
        shell.write_bytes(folder / "dumpsys", script.encode(), 0o755)

    yield say
    shell.run(f"rm -f {words(folder / 'dumpsys')}")


def test_it_waits_until_the_phone_can_afford_to_retrain(shell, report, model, unseen):
    deploy(model, shell, settings=SOON)
    deployment = Deployment(shell)
    report(level=40)
    deployment.start()
    with shell.running(f"exec sh {words(deployment.folder / 'run')} attach") as process:
        session = Session(process)
        session.set_axis(unseen.wavelength)

        def answer():
            session.send_rows("answer", unseen.rows(0, 5))
            session.receive()

        def until(field, wanted):
            eventually(lambda: session.status()[field] == wanted, pause=0.7)

        answer()
        until("deferred", "the battery is at 40% and not charging")
        report(charging="true", tenths=431)
        until("deferred", "the battery is hot (43 C)")
        report(charging="true", thermal=3)
        until("deferred", "the device is hot (thermal status 3)")
        assert session.status()["decisions"] == []
        report(charging="true", level=40)
        until("generation", 1)
        report(level=85)
        answer()
        until("generation", 2)


def test_it_retrains_once_for_new_spectra_and_only_after_a_quiet_time(local, model, unseen):
    deploy(model, local, settings=replace(ON_ORDER, idle=1))
    deployment = Deployment(local)
    deployment.start()
    deployment.submit(unseen.take(slice(5)))
    [decision] = eventually(lambda: deployment.status().decisions, pause=0.2)
    time.sleep(2.5)
    assert deployment.status().decisions == (decision,)
    with local.running(f"exec sh {words(deployment.folder / 'run')} attach") as process:
        last = json.loads(Session(process).request("log", after=4, limit=1)[1])
    quiet = datetime.fromisoformat(decision.time) - datetime.fromisoformat(last["time"])
    assert quiet.total_seconds() >= 1


def test_a_hold_lasts_across_restarts_and_yields_to_an_order(local, model, unseen):
    deploy(model, local, settings=SOON)
    deployment = Deployment(local)
    deployment.hold()
    deployment.submit(unseen.take(slice(5)))
    deployment.start()
    deployment.wait()
    time.sleep(1.5)
    assert deployment.status().generation == 0
    assert deployment.retrain().generation == 1
    deployment.submit(unseen.take(slice(5)))
    deployment.wait()
    deployment.hold(False)
    eventually(lambda: deployment.status().generation == 2, pause=0.2)


@pytest.fixture
def endless(model, tmp_path):
    """A model whose retraining outlasts any test."""
    endless = shutil.copytree(model, tmp_path / "endless")
    manifest = json.loads((endless / "manifest.json").read_bytes())
    manifest["classifier"]["dann"]["epochs"] = 1000
    seal(endless, json.dumps(manifest).encode())
    return endless


@pytest.fixture
def locks(tmp_path, monkeypatch):
    """A file with a line for each count of the wake lock that a stand-in for `cmd` holds."""
    (tmp_path / "locks").touch()
    (tmp_path / "cmd").write_text(CMD.replace("LOCKS", words(tmp_path / "locks")))
    (tmp_path / "cmd").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    return tmp_path / "locks"


def test_a_retraining_holds_a_wake_lock_until_it_ends_or_is_killed(local, endless, unseen, locks):
    def until(count):
        eventually(lambda: locks.read_text() == "held\n" * count)

    deploy(endless, local, settings=ON_ORDER)
    deployment = Deployment(local)
    deployment.start()
    deployment.submit(unseen.take(slice(5)))
    pid = deployment.wait().pid
    until(0)
    deployment.retrain(wait=False)
    until(1)
    deployment.start()
    assert locks.read_text() == "held\n"
    deployment.roll_back(0)
    until(0)
    deployment.submit(unseen.take(slice(5)))
    deployment.wait()
    deployment.retrain(wait=False)
    until(1)
    os.kill(pid, signal.SIGKILL)
    until(0)


def test_start_and_stop_release_stale_wake_locks(local, model, locks):
    deploy(model, local, settings=ON_ORDER)
    deployment = Deployment(local)
    for step, acts in ((deployment.start, True), (deployment.stop, True), (deployment.stop, False)):
        locks.write_text("held\n" * 3)
        assert step() == acts
        assert locks.read_text() == ""


def test_on_android_the_runtimes_end_goes_to_logcat(local, model, tmp_path, monkeypatch):
    logcat = tmp_path / "logcat"
    (tmp_path / "log").write_text(f'#!/bin/sh\necho "$*" >>{words(logcat)}')
    (tmp_path / "log").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("ANDROID_ROOT", "/system")
    deploy(model, local, settings=ON_ORDER)
    deployment = Deployment(local)
    assert (deployment.start(), deployment.start()) == (True, False)
    Path(deployment.folder / "state/errors.txt").write_text("error: $(it) went wrong\n")
    assert not logcat.exists()
    os.kill(deployment.status().pid, signal.SIGTERM)
    said = "-p w -t libsadapt the runtime ended with code 143. error: $(it) went wrong\n"
    eventually(lambda: logcat.exists() and logcat.read_text() == said)


def test_a_spectrum_does_not_wait_for_a_retraining(local, endless, unseen):
    deploy(endless, local, settings=ON_ORDER)
    deployment = Deployment(local)
    deployment.start()
    with local.running(f"exec sh {words(deployment.folder / 'run')} attach") as process:
        session = Session(process)
        session.set_axis(unseen.wavelength)
        session.send_rows("answer", unseen.rows(0, 5))
        session.receive()
        session.request("adapt", background=True)
        [(_, content)] = inbox_files(unseen.take(slice(5)))
        Path(deployment.folder / "inbox/late.libs").write_bytes(content)
        status = eventually(lambda: (now := session.status())["log"]["last"] == 10 and now, 0)
    assert (status["adapting"], status["generation"]) == (True, 0)


def test_a_dumpsys_that_hangs_holds_up_no_answer(local, model, unseen, tmp_path, monkeypatch):
    (tmp_path / "dumpsys").write_text(f"#!/bin/sh\ntouch {words(tmp_path / 'asked')}; sleep 30")
    (tmp_path / "dumpsys").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    deploy(model, local, settings=SOON)
    deployment = Deployment(local)
    deployment.submit(unseen.take(slice(5)))
    deployment.start()
    eventually((tmp_path / "asked").exists)
    deployment.submit(unseen.take(slice(5)))
    status = deployment.wait()
    assert (status.answers, status.generation) == (10, 0)
    deployment.hold()


@pytest.mark.xdist_group("emulator")
def test_it_learns_with_no_host_and_resumes_after_a_power_cut(emulator, model, unseen, tmp_path):
    [(_, content)] = inbox_files(unseen.take(slice(5)))
    with connect(emulator) as phone:
        deploy(model, phone, settings=SOON)
        folder = Deployment(phone).folder
        Deployment(phone).start()
        phone.write_bytes(folder / "shots", content)
        # An instrument that fires once the host has gone, and then watches for a generation.
        # The guest's console is the one way to hear of that without a connection.
        instrument = """
            sleep 2; mv shots inbox/shots.libs
            until grep -qs '"accepted":true' state/store.db*; do sleep 0.5; done
            sleep 1; echo a generation was saved >/dev/ttyAMA0
        """
        detach = f"trap '' HUP; setsid sh -c {words(instrument)} >/dev/null 2>&1 &"
        phone.run(f"cd {words(folder)}; {detach}")
    console = emulator.folder / "console.log"
    eventually(lambda: b"a generation was saved" in console.read_bytes(), pause=0.2)
    emulator.cut_power()
    emulator.boot()
    with connect(emulator) as phone:
        deployment = Deployment(phone)
        try:
            assert deployment.start()
            deployment.submit(unseen.take(slice(1)))
            deployment.wait()
            deployment.pull(tmp_path / "answers.csv")
        finally:
            clear(phone)
    assert [row["generation"] for row in rows_of(tmp_path / "answers.csv")] == ["0"] * 5 + ["1"]
