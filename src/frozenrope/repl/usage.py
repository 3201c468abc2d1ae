"""The time and memory that an entry takes, for `:set +s`."""

import ctypes
import mmap
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from frozenrope.repl.output import say


@contextmanager
def reporting_usage() -> Iterator[None]:
    before, start = resident_bytes(), time.perf_counter()
    yield
    seconds = time.perf_counter() - start
    say(usage_line(seconds, before, resident_bytes()))


def usage_line(seconds: float, before: int | None, after: int | None) -> str:
    """Time, and memory where it is known.

    >>> usage_line(0.25, 80_000_000, 81_500_000), usage_line(0.25, None, None)
    ('(0.250 secs, +1.5 MB, 82 MB in use)', '(0.250 secs)')
    """
    if before is None or after is None:
        return f"({seconds:.3f} secs)"
    return f"({seconds:.3f} secs, {(after - before) / 1e6:+.1f} MB, {after / 1e6:,.0f} MB in use)"


def resident_bytes() -> int | None:
    """The memory that this process has in use, or None if the system won't say."""
    for measure in (_from_proc, _from_system):
        with suppress(OSError, ValueError):
            return measure()
    return None


def _from_proc() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


if sys.platform == "win32":

    def _from_system() -> int:
        # PROCESS_MEMORY_COUNTERS has two 32-bit fields and then eight sizes. The second size is
        # the working set.
        class Counters(ctypes.Structure):
            _fields_ = (("header", ctypes.c_uint32 * 2), ("sizes", ctypes.c_size_t * 8))

        counters, this_process = Counters(), ctypes.c_void_p(-1)
        read = ctypes.windll.psapi.GetProcessMemoryInfo
        if not read(this_process, ctypes.byref(counters), ctypes.sizeof(counters)):
            raise ctypes.WinError()
        return int(counters.sizes[1])

else:

    def _from_system() -> int:
        command = ["ps", "-o", "rss=", "-p", str(os.getpid())]
        return int(subprocess.run(command, capture_output=True).stdout) * 1024
