"""Time, memory and shares."""

import subprocess
import sys
import time
from collections.abc import Callable
from statistics import median
from typing import Any

from textattack_pad.evaluation.statistics import interval
from textattack_pad.reports.evaluation import with_interval

# A child inherits its parent's peak memory, so a small parent stands between.
_SMALL_PARENT = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


def percent_of(hits: int, rows: int) -> str:
    """A percentage with its 95% interval."""
    return with_interval(hits / rows, interval(hits, rows))


def timed(
    work: Callable[[], Any], repeats: int = 1, clock: Callable[[], float] = time.perf_counter
) -> tuple[float, Any]:
    """The median seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = clock()
        result = work()
        seconds.append(clock() - start)
    return median(seconds), result


def process_cost(*arguments: object, cpu_time: bool = False) -> tuple[float, float]:
    """The seconds and peak megabytes of `python ARGUMENTS`, on Linux."""
    command = [sys.executable, "-c", _SMALL_PARENT, sys.executable, *map(str, arguments)]
    wall, cpu, megabytes = map(float, subprocess.check_output(command).split())
    return cpu if cpu_time else wall, megabytes
