"""adb-shell's known traps, each against the real adbd."""

import hashlib
import random
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from libsadapt.devices.adb.connection import Patience
from libsadapt.devices.adb.transport import TcpTransport
from libsadapt.devices.emulator.guest import LOOPBACK
from libsadapt.devices.selection import open_shell
from libsadapt.errors import DeviceError
from tests.emulator import connect

pytestmark = pytest.mark.xdist_group("emulator")


def noise(size):
    return random.Random(size).randbytes(size)


class NarrowTransport(TcpTransport):
    def connect(self, seconds):
        super().connect(seconds)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)


def test_short_socket_writes_lose_nothing(emulator):
    data = noise(700_000)
    with connect(emulator, NarrowTransport(LOOPBACK, emulator.port)) as phone:
        process = phone.start("sha256sum")
        process.write(data)
        assert process.finish() == (0, "")
        assert process.read(64).decode() == hashlib.sha256(data).hexdigest()


def test_small_packets_are_not_held_back(emulator):
    transport = TcpTransport(LOOPBACK, emulator.port)
    with connect(emulator, transport):
        assert transport.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_command_has_three_streams_and_an_exit_code(phone):
    process = phone.start("cat; echo complaint >&2; exit 7")
    process.write(b"\0\r\n\xff")
    assert process.finish() == (7, "complaint\n")
    assert process.read(100) == b"\0\r\n\xff"


def test_output_that_arrives_while_writing_is_kept(phone):
    data = noise(2_500_000)
    assert len(data) > 2 * phone._connection.packet_bytes
    process = phone.start("cat")
    process.write(memoryview(data))
    assert process.read(len(data)) == data
    assert process.finish() == (0, "")


def test_commands_share_one_connection_from_several_threads(phone):
    def echo(size):
        process = phone.start("cat")
        process.write(noise(size))
        process.finish()
        return process.read(size + 1)

    sizes = [1, 4096, 70_000, 200_000]
    with ThreadPoolExecutor(len(sizes)) as pool:
        assert list(pool.map(echo, sizes)) == [noise(size) for size in sizes]


def test_a_command_may_be_silent_for_longer_than_any_timeout(emulator):
    with connect(emulator, patience=Patience(adbd=5)) as phone:
        assert phone.run("sleep 11; echo awake") == "awake\n"


def test_a_device_that_stops_answering_is_an_error(emulator):
    with connect(emulator, patience=Patience(adbd=3)) as phone:
        process = phone.start("sleep 600")
        emulator.qemu.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(DeviceError, match="stopped answering"):
                process.read(1)
        finally:
            emulator.qemu.send_signal(signal.SIGCONT)


def test_a_cut_connection_is_an_error_at_once(emulator):
    transport = TcpTransport(LOOPBACK, emulator.port)
    with connect(emulator, transport) as phone:
        process = phone.start("sleep 600")
        transport.socket.shutdown(socket.SHUT_RDWR)
        with pytest.raises(DeviceError, match="closed the connection"):
            process.read(1)
        with pytest.raises(DeviceError, match="connection was lost"):
            phone.run("true")


def test_killing_a_process_ends_the_command(phone):
    process = phone.start("printf '%8d' $$; exec sleep 600")
    pid = int(process.read(8))
    assert phone.run(f"cat /proc/{pid}/stat")
    process.kill()
    for _ in range(100):
        if not phone.run(f"cat /proc/{pid}/stat || true"):
            return
        time.sleep(0.1)
    pytest.fail("the command is still running")


def test_a_device_is_reached_by_address(emulator):
    with open_shell(f"tcp:{LOOPBACK}:{emulator.port}") as phone:
        assert phone.run("id -un; uname -m").split() == ["shell", "aarch64"]
