from tests.emulator import data_home, device, emulator, phone  # noqa: F401
