"""No machine here has Android's `pm`, so a script gives its replies."""

import os

import pytest

from libsadapt.android.installing import install_app
from libsadapt.devices.shell import LocalShell
from libsadapt.errors import DeviceError


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("LIBSADAPT_DATA", str(tmp_path / "the phone"))
    (tmp_path / "built.apk").write_bytes(b"the app")

    def installed(reply):
        script = f'#!/bin/sh\n(echo "$1 $2"; cat "$3") >{tmp_path}/given\n{reply}\n'
        (tmp_path / "pm").write_text(script)
        (tmp_path / "pm").chmod(0o755)
        install_app(LocalShell(), tmp_path / "built.apk")

    yield installed
    assert not list((tmp_path / "the phone").iterdir())


def test_it_installs_over_the_old_app(install, tmp_path):
    install("echo Success")
    assert (tmp_path / "given").read_text() == "install -r\nthe app"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("echo 'Failure [INSTALL_FAILED_UPDATE_INCOMPATIBLE: no]' >&2; exit 1", "another key"),
        ("echo 'Failure [INSTALL_FAILED_NO_MATCHING_ABIS]'", "not 64-bit ARM"),
        ("echo 'Error: no Success here'; exit 255", "no Success here"),
    ],
)
def test_a_failure_is_explained(install, reply, cause):
    with pytest.raises(DeviceError, match=cause):
        install(reply)


@pytest.mark.xdist_group("emulator")
def test_the_emulator_is_not_android(phone, tmp_path):
    with pytest.raises(DeviceError, match="emulator: is not Android"):
        install_app(phone, tmp_path / "built.apk")
