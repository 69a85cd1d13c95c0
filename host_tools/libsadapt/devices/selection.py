"""From a device's name to the device."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from libsadapt.devices.device import Device
from libsadapt.devices.local import LocalDevice
from libsadapt.devices.shell import LocalShell, Shell
from libsadapt.errors import InputError

if TYPE_CHECKING:
    from libsadapt.devices.adb.device import AdbDevice

USB = re.compile(r"usb(?::(?P<serial>.+))?")
TCP = re.compile(r"tcp:\[?(?P<host>.+?)\]?:(?P<port>[0-9]{1,5})")


@contextmanager
def open_device(name: str) -> Iterator[Device]:
    """The device `local`, `emulator`, `usb[:SERIAL]` or `tcp:HOST:PORT`."""
    if name == "local":
        yield LocalDevice()
    else:
        with open_adb(name) as device:
            yield device


@contextmanager
def open_shell(name: str) -> Iterator[Shell]:
    """The shell of the device called `name`."""
    if name == "local":
        yield LocalShell()
    else:
        with open_adb(name) as device:
            yield device


@contextmanager
def open_adb(name: str) -> Iterator["AdbDevice"]:
    """Any device but `local`. The emulator is booted for the block, unless it is on already."""
    # adb-shell loads libusb as it is imported, which a local run should not depend on.
    from libsadapt.devices.adb.connection import Connection
    from libsadapt.devices.adb.device import AdbDevice
    from libsadapt.devices.adb.transport import TcpTransport, Transport
    from libsadapt.devices.adb.usb import UsbTransport
    from libsadapt.devices.emulator.guest import LOOPBACK
    from libsadapt.devices.emulator.sharing import emulator_port, kept_port

    with ExitStack() as stack:
        transport: Transport
        if name == "emulator":
            transport = TcpTransport(LOOPBACK, stack.enter_context(emulator_port()))
        elif usb := USB.fullmatch(name):
            transport = UsbTransport(usb["serial"])
        elif (tcp := TCP.fullmatch(name)) and 0 < int(tcp["port"]) < 65536:
            transport = TcpTransport(tcp["host"], int(tcp["port"]))
        else:
            raise InputError(
                f"{name!r} is not a device: write local, emulator, usb, usb:SERIAL or tcp:HOST:PORT"
            )
        stays_on = name != "emulator" or kept_port() is not None
        yield stack.enter_context(closing(AdbDevice(Connection(name, transport), stays_on)))
