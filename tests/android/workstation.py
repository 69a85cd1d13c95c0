"""The app's Java on this computer's JVM, with the local runtime, and files to give it."""

import base64
import csv
import json
import os
import shlex
import struct
import subprocess
import time

import numpy as np

from libsadapt.android.classes import JAR, compiled_classes, javac
from libsadapt.android.toolchain import android_tools, debian_folder, java
from libsadapt.devices.build import build_runtime
from libsadapt.devices.tools import run_tool


class AppError(Exception):
    pass


def class_path(harness):
    """The classes that the APK's dex is made from, and Android's own org.json."""
    json_library = debian_folder() / "usr/share/java/com.android.json.jar"
    return f"{compiled_classes(android_tools()) / JAR}:{json_library}:{harness}"


def compile_harness(folder):
    source = __file__.replace("workstation.py", "Workstation.java")
    run_tool(*javac(), "-cp", class_path(folder), "-d", folder, source)


class App:
    """One life of the app's process. `options` are for the runtime."""

    def __init__(self, harness, apk, home, options=(), **setup):
        # After the app's own options, so as to overrule them.
        script = f'exec "$0" "$@" {shlex.join(options)}'
        runtime = ["/bin/sh", "-c", script, str(build_runtime())]
        setup = json.dumps({"apk": str(apk), "home": str(home), "runtime": runtime, **setup})
        # A phone whose language has decimal commas must write the same numbers.
        locale = ("-Duser.language=de", "-Duser.country=DE")
        self.process = subprocess.Popen(
            [*java(), *locale, "-cp", class_path(harness), "Workstation", setup],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"LC_ALL": "C.UTF-8"},
            start_new_session=True,
        )

    def send(self, *words):
        self.process.stdin.write(json.dumps(words, default=str).encode() + b"\n")
        self.process.stdin.flush()

    def order(self, *words):
        self.send(*words)
        reply = json.loads(self.process.stdout.readline())
        if "error" in reply:
            raise AppError(reply["error"])
        return reply.get("result")

    def ask(self, op, **fields):
        """A request as the page makes it."""
        script = self.order("page", 1, json.dumps({"op": op, **fields}))
        reply = json.loads(script.removeprefix("receive(1,").removesuffix(")"))
        if list(reply) == ["error"]:
            raise AppError(reply["error"])
        return reply

    def choose(self, kind, *paths):
        self.order("pick", *paths)
        self.ask(f"choose_{kind}")

    def until(self, holds):
        """The first state of which `holds` is true."""
        deadline = time.monotonic() + 120
        while not holds(state := self.ask("state")):
            assert time.monotonic() < deadline, state
            time.sleep(0.05)
        return state

    def log(self, **query):
        """All the entries that fit, oldest first."""
        entries = []
        while page := self.ask(
            "log", after=entries[-1]["id"] if entries else 0, limit=500, **query
        )["entries"]:
            entries += page
        return entries

    def answers(self):
        return self.log(kinds=["answer", "refusal"])

    def spots(self):
        return self.log(spots=True)

    def decisions(self):
        return self.log(kinds=["decision"])

    def list_folder(self):
        """On a busy computer the app rests between listings. Setting the sample makes it look."""
        state = self.ask("state")
        self.ask("set_sample", site=state["site"], sample=state["sample"])

    def catch_up(self):
        """The state once the watched folder has nothing more to answer."""
        self.list_folder()
        return self.until(lambda state: state["folder"]["waiting"] + state["status"]["inbox"] == 0)

    def trace(self, entry):
        return self.ask("trace", first=entry["kept"][0], last=entry["kept"][1]).get("trace")

    def export(self, folder, what="answers"):
        """Saves it under the name that the app suggests."""
        self.order("pick", folder)
        self.ask("choose_export", what=what)
        assert "exported" in self.ask("state")["news"].get("notice", "")

    def run_job(self):
        self.order("start_job")
        self.order("await_job")

    def read_text(self, path):
        """The wavelengths and intensities that the app takes from a text file."""
        content = base64.b64decode(self.order("convert", path))
        (channels,) = struct.unpack_from("<I", content, 16)
        wavelength = np.frombuffer(content, "<f8", channels, 24)
        return wavelength, np.frombuffer(content, "<f4", channels, 24 + 8 * channels)

    def kill(self):
        """As Android ends an app: its whole process group, with no warning."""
        if self.process.returncode is None:
            os.killpg(self.process.pid, 9)
            self.process.communicate()


def read_table(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def write_text(path, wavelength, intensity):
    rows = zip(wavelength.tolist(), intensity.tolist(), strict=True)
    return aged(path, "".join(f"{nm!r}\t{counts!r}\n" for nm, counts in rows).encode())


def write_shots(path, wavelength, rows, one_spot=False, marks=b""):
    flags = one_spot + 4 * bool(marks)
    header = b"LIBSSHOT" + struct.pack("<4I", 1, flags, len(wavelength), len(rows))
    numbers = wavelength.astype("<f8").tobytes() + rows.astype("<f4").tobytes()
    return aged(path, header + numbers + marks)


def just_shot(path):
    """Dated as the instrument would date it, and yet old enough to be taken as whole."""
    os.utime(path, (time.time() - 20,) * 2)
    return path


def aged(path, content):
    """Written an hour ago, so that the app need not wait to see that it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    os.utime(path, (time.time() - 3600,) * 2)
    return path
