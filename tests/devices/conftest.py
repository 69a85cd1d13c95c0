from tests.emulator import data_home, emulator, phone  # noqa: F401
