"""Times and peak memory."""

from __future__ import annotations

import ctypes
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")


@dataclass
class Run:
    seconds: float
    # What the host's memory grew by, at most, beyond the input.
    peak_bytes: int
    result: Any


def _status_bytes(key: str) -> int:
    return 1024 * int(re.findall(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def run_once(work: Callable[[], Any]) -> Run:
    # The idle threads of the last solver's pool spin for a moment, and would slow this one.
    time.sleep(0.15)
    # Memory that the last solver freed would otherwise be this one's for nothing.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, start = _status_bytes("VmRSS"), time.perf_counter()
    result = work()
    return Run(time.perf_counter() - start, _status_bytes("VmHWM") - before, result)


def repeat(work: Callable[[], Any], first: Run) -> Run:
    """The fastest of up to twenty runs, or of as many as begin within two seconds."""
    times = [first.seconds]
    while len(times) < 20 and sum(times) < 2:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return Run(min(times), first.peak_bytes, first.result)


def best_time(work: Callable[[], Result]) -> tuple[float, Result]:
    best = repeat(work, run_once(work))
    return best.seconds, best.result
