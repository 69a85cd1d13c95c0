"""Authorisation. The emulator's adbd asks for none, so a small server plays the phone's part."""

import base64
import os
import socket
import struct
import threading
from contextlib import contextmanager, suppress

import pytest
from adb_shell.auth.keygen import ANDROID_RSAPUBLICKEY_STRUCT, keygen
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa, utils

from libsadapt.devices.adb.connection import Connection, Patience
from libsadapt.devices.adb.key import key_path
from libsadapt.devices.adb.transport import TcpTransport
from libsadapt.errors import DeviceError

HEADER = struct.Struct("<4s5I")
TOKEN, SIGNATURE, PUBLIC_KEY = 1, 2, 3


@pytest.fixture(autouse=True)
def android_home(tmp_path, monkeypatch):
    monkeypatch.setenv("ANDROID_USER_HOME", str(tmp_path / "android"))
    return tmp_path / "android"


class LockedPhone:
    def __init__(self, allows=True, greeting=b"AUTH"):
        self.allows, self.greeting = allows, greeting
        self.trusted, self.prompts = [], 0

    def serve(self, server):
        token = os.urandom(20)
        with suppress(OSError), server.accept()[0] as peer, peer.makefile("rb") as incoming:
            while header := incoming.read(HEADER.size):
                command, kind, _, size, _, _ = HEADER.unpack(header)
                data, reply = incoming.read(size), self.greeting
                if (command, kind) == (b"AUTH", SIGNATURE) and self.knows(data, token):
                    reply = b"CNXN"
                elif (command, kind) == (b"AUTH", PUBLIC_KEY):
                    self.prompts += 1
                    if not self.allows:
                        continue
                    self.trusted.append(data)
                    reply = b"CNXN"
                peer.sendall(HEADER.pack(reply, TOKEN, 4096, len(token), sum(token), 0) + token)

    def knows(self, signature, token):
        for key in self.trusted:
            fields = struct.unpack(ANDROID_RSAPUBLICKEY_STRUCT, base64.b64decode(key.split()[0]))
            public = rsa.RSAPublicNumbers(fields[4], int.from_bytes(fields[2], "little"))
            with suppress(InvalidSignature):
                digest = utils.Prehashed(hashes.SHA1())
                public.public_key().verify(signature, token, padding.PKCS1v15(), digest)
                return True
        return False

    @contextmanager
    def listening(self):
        with socket.create_server(("127.0.0.1", 0)) as server:
            threading.Thread(target=self.serve, args=[server], daemon=True).start()
            yield TcpTransport(*server.getsockname())

    def connect(self):
        with self.listening() as transport:
            Connection("phone", transport, Patience(user=0.1)).close()


def test_a_new_key_is_private_and_is_allowed_once(android_home):
    phone = LockedPhone()
    phone.connect()
    phone.connect()
    assert phone.prompts == 1
    assert (android_home / "adbkey").stat().st_mode & 0o777 == 0o600
    assert sorted(path.name for path in android_home.iterdir()) == ["adbkey", "adbkey.pub"]


def test_the_key_that_adb_made_is_used_even_without_its_public_half(android_home):
    android_home.mkdir()
    keygen(str(android_home / "adbkey"))
    phone = LockedPhone()
    phone.trusted.append((android_home / "adbkey.pub").read_bytes())
    (android_home / "adbkey.pub").unlink()
    phone.connect()
    assert phone.prompts == 0


def test_a_damaged_key_is_named_and_left_alone():
    key_path().write_text("not a key")
    with pytest.raises(DeviceError, match="adbkey: is not an adb key"):
        LockedPhone().connect()
    assert key_path().read_text() == "not a key"


def test_a_phone_that_does_not_allow_us_says_what_to_tap():
    with pytest.raises(DeviceError, match="tap Allow"):
        LockedPhone(allows=False).connect()


def test_wireless_pairing_is_named_with_the_way_round_it():
    with pytest.raises(DeviceError, match=r"wireless pairing.*adb tcpip 5555"):
        LockedPhone(greeting=b"STLS").connect()


def test_no_key_is_made_for_a_device_that_asks_for_none(android_home):
    LockedPhone(greeting=b"CNXN").connect()
    assert not android_home.exists()


def test_a_closed_port_is_one_line():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(DeviceError, match=r"cannot connect.*adb tcpip"):
            Connection("phone", TcpTransport(*ours.getsockname()))
