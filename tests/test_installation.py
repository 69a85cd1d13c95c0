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

from libsadapt.reading import write_npz

ROOT = Path(__file__).resolve().parent.parent
PIP = [sys.executable, "-m", "pip"]
OURS_ALONE = ["--no-deps", "--no-build-isolation", "--quiet"]


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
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


def test_from_a_wheel(spectra, tmp_path):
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
    run(program, "stream", "model", spectra, "--out", "run", cwd=tmp_path)
    assert json.loads((tmp_path / "run/summary.json").read_text())["accuracy"] > 0.6
    installed = next((tmp_path / "environment").glob("lib/*/site-packages/libsadapt"))
    assert list(installed.glob("native/android_app/**/AndroidManifest.xml"))


def test_from_a_git_url(model, spectra, tmp_path):
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("this is not a git checkout")
    program = install(f"git+{ROOT.as_uri()}", tmp_path / "environment")
    assert "Adapted accuracy" in run(
        program, "stream", model, spectra, "--out", "run", cwd=tmp_path
    )
