"""Liberties that one of our commands may take with its process, and a library may not."""

import ctypes
import platform

is_command = False

# glibc's names for the settings of `malloc`.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """Fitting frees and takes arrays of megabytes, which the kernel would clear each time."""
    if is_command and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 32 << 20)
        ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 128 << 20)
