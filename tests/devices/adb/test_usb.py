"""USB, with libusb's objects imitated. Their bytes go to the emulator's real adbd."""

import socket
from types import SimpleNamespace

import pytest
import usb1

from libsadapt.devices.adb import usb
from libsadapt.devices.emulator.guest import LOOPBACK
from libsadapt.devices.selection import open_shell
from libsadapt.errors import DeviceError

PACKET = 512


def constants(**values):
    return SimpleNamespace(**{name: lambda v=value: v for name, value in values.items()})


class Handset:
    """A libusb device and its handle. Only one holder may claim its interface."""

    def __init__(self, serial, port=None, refusal=None):
        self.serial, self.port, self.refusal = serial, port, refusal
        self.wire, self.unfinished = None, b""

    def iterSettings(self):
        ends = [constants(getAddress=address, getMaxPacketSize=PACKET) for address in (0x81, 0x01)]
        setting = constants(getClass=0xFF, getSubClass=0x42, getProtocol=1, getNumber=0)
        setting.iterEndpoints = lambda: iter(ends)
        return [setting]

    def getSerialNumber(self):
        return self.serial

    def open(self):
        return self

    def kernelDriverActive(self, interface):
        return False

    def claimInterface(self, interface):
        if self.refusal or self.wire:
            raise (self.refusal or usb1.USBErrorBusy)()
        self.wire = socket.create_connection((LOOPBACK, self.port), timeout=0.1)

    def releaseInterface(self, interface):
        pass

    def close(self):
        if self.wire:
            self.wire.close()

    def bulkWrite(self, endpoint, data, timeout):
        self.unfinished += data
        if not data or len(data) % PACKET:
            self.wire.sendall(self.unfinished)
            self.unfinished = b""
        return len(data)

    def bulkRead(self, endpoint, length, timeout):
        try:
            if data := self.wire.recv(length):
                return data
        except TimeoutError:
            silence = usb1.USBErrorTimeout()
            silence.received = b""
            raise silence from None
        raise usb1.USBErrorNoDevice


@pytest.fixture
def bus(monkeypatch):
    handsets = []
    context = SimpleNamespace(getDeviceIterator=lambda skip_on_error: handsets)
    monkeypatch.setattr(usb.Port, "USB1_CTX", context)
    return handsets


@pytest.mark.xdist_group("emulator")
def test_commands_run_over_one_claim_until_the_cable_is_pulled(bus, emulator):
    bus += [Handset("OTHER", refusal=usb1.USBErrorBusy), Handset("FA79", emulator.port)]
    with open_shell("usb:FA79") as phone:
        process = phone.start("cat")
        # With its header, this fills whole USB packets.
        process.write(bytes(2 * PACKET - 5))
        assert process.read(2 * PACKET - 5) == bytes(2 * PACKET - 5)
        assert phone.run("echo beside") == "beside\n"
        bus[1].wire.shutdown(socket.SHUT_RDWR)
        with pytest.raises(DeviceError, match="unplugged"):
            process.read(1)


@pytest.mark.parametrize(
    ("name", "handsets", "remedy"),
    [
        ("usb", [], "USB debugging"),
        ("usb", [Handset("A"), Handset("B")], "name one: usb:A, usb:B"),
        ("usb:C", [Handset("A")], "These are: usb:A"),
        ("usb", [Handset("A", refusal=usb1.USBErrorBusy)], "adb kill-server"),
        ("usb", [Handset("A", refusal=usb1.USBErrorAccess)], "plugdev"),
    ],
)
def test_each_failure_names_its_remedy(bus, name, handsets, remedy):
    bus += handsets
    with pytest.raises(DeviceError, match=remedy), open_shell(name):
        pass


def test_a_missing_libusb_names_its_package(monkeypatch):
    monkeypatch.setattr(usb, "Port", None)
    with pytest.raises(DeviceError, match=r"install libusb-1\.0-0"), open_shell("usb"):
        pass
