"""Keeping an idle `crewroom up` small."""

import ctypes
import platform
import sys
from importlib import import_module

_M_ARENA_MAX = -8  # glibc's malloc.h
_UNUSED_BY_THE_API = ("requests", "django.contrib.postgres")


def keep_small() -> None:
    """Before the server's modules are loaded and its threads begin."""
    if platform.libc_ver()[0] == "glibc":  # which would give each thread a heap of its own, and seldom shrink one
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)
    # REST framework loads these if they are installed. Whatever needs one later can still import it.
    hidden = [name for name in _UNUSED_BY_THE_API if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import_module("rest_framework.compat")
    finally:
        for name in hidden:
            del sys.modules[name]
