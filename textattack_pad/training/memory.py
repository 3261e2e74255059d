"""Keeping a long CPU run's memory near what one step needs."""

import ctypes
import platform

_GLIBC = platform.libc_ver()[0] == "glibc"


def release_freed_memory() -> None:
    """Hand free heap pages back. oneDNN caches a kernel for each shape, which fragments glibc's heap by gigabytes."""
    if _GLIBC:
        ctypes.CDLL(None).malloc_trim(0)
