"""The main job, from a package installed outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from libsadapt.devices import prebuilt
from libsadapt.devices.arm import COMPILER, LOADER
from libsadapt.devices.build import COMPILE_FLAGS, PROGRAM
from libsadapt.reading import write_npz

ROOT = Path(__file__).resolve().parent.parent
PIP = [sys.executable, "-m", "pip"]
OURS_ALONE = ["--no-deps", "--no-build-isolation", "--quiet"]


def run(*command, cwd, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(
        command, cwd=cwd, env=environment | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def install(requirement, folder):
    """A new environment with our package, which borrows only the dependencies from this one."""
    venv.create(folder, symlinks=True)
    # A folder named in a .pth file is not searched for others, so the checkout stays unseen.
    (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(
        sysconfig.get_path("purelib")
    )
    python = folder / "bin/python"
    run(python, "-m", "pip", "install", "--ignore-installed", *OURS_ALONE, requirement, cwd=folder)
    home = run(python, "-c", "import libsadapt; print(libsadapt.__file__)", cwd=folder)
    assert home.startswith(str(folder))
    return folder / "bin/libsadapt"


@pytest.fixture
def spectra(unseen, tmp_path):
    write_npz(unseen, tmp_path / "spectra.npz")
    return tmp_path / "spectra.npz"


def test_from_a_wheel_with_no_compiler(spectra, tmp_path):
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT, cwd=tmp_path)
    program = install(next(tmp_path.glob("*.whl")), tmp_path / "environment")
    run(
        program,
        "simulate",
        "--out",
        "a.npz",
        "--axis",
        "240:850:1024",
        "--classes",
        "4",
        "-n",
        "200",
        cwd=tmp_path,
    )
    run(program, "train", "a.npz", "--out", "model", cwd=tmp_path)
    bare = {"CXX": "no-compiler", "LIBSADAPT_CACHE": str(tmp_path / "cache")}
    run(program, "stream", "model", spectra, "--out", "run", cwd=tmp_path, **bare)
    for command in (["deploy", "model"], ["status"], ["remove"]):
        run(program, *command, cwd=tmp_path, LIBSADAPT_DATA=str(tmp_path / "data"), **bare)
    # A cross compiler that always fails hides the real one.
    (tmp_path / COMPILER).symlink_to(shutil.which("false"))
    path = f"{tmp_path}:{os.environ['PATH']}"
    run(program, "deploy", "model", "--out", "phone", cwd=tmp_path, PATH=path, **bare)
    folder = next((tmp_path / "phone").rglob(LOADER)).parent
    command = ["qemu-aarch64", folder / LOADER, "--library-path", folder, folder / PROGRAM]
    subprocess.run([*command, tmp_path / "model"], stdin=subprocess.DEVNULL, check=True)
    assert json.loads((tmp_path / "run/summary.json").read_text())["accuracy"] > 0.6
    installed = next((tmp_path / "environment").glob("lib/*/site-packages/libsadapt"))
    assert list(installed.glob("native/android_app/**/AndroidManifest.xml"))


@pytest.mark.parametrize(
    ("flags", "script", "used"),
    [
        ("-O2", "echo 'error: usage' >&2; exit 1", True),
        ("-O2 -mfuture", "echo 'error: usage' >&2; exit 1", False),
        ("-O2", "echo $0: version GLIBC_9 not found >&2; exit 1", False),
    ],
)
def test_a_wheels_runtime_is_used_only_where_it_runs(tmp_path, monkeypatch, flags, script, used):
    monkeypatch.setenv("LIBSADAPT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(prebuilt, "IN_PACKAGE", tmp_path)
    monkeypatch.setattr(prebuilt, "build_runtime", lambda: "from the sources")
    (tmp_path / prebuilt.FLAGS).write_text(flags)
    (tmp_path / PROGRAM).write_text(f"#!/bin/sh\n{script}")
    assert (prebuilt.local_runtime() != "from the sources") == used


def test_cmake_configures_every_source_as_our_own_build_does(tmp_path):
    if not shutil.which("cmake"):
        pytest.skip("cmake is not installed")
    run("cmake", ROOT / "runtime", f"-DPython_EXECUTABLE={sys.executable}", cwd=tmp_path)
    listed = json.loads((tmp_path / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in listed}
    assert set(commands) == set((ROOT / "runtime").rglob("*.cpp"))
    command = commands[ROOT / "runtime/model/method.cpp"]
    assert {flag for flag in COMPILE_FLAGS if flag.startswith("-D")} <= set(command.split())
    run("sh", "-c", f"{command} -E", cwd=tmp_path)


def test_from_a_git_url(model, spectra, tmp_path):
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("this is not a git checkout")
    program = install(f"git+{ROOT.as_uri()}", tmp_path / "environment")
    assert "Adapted accuracy" in run(
        program, "stream", model, spectra, "--out", "run", cwd=tmp_path
    )
