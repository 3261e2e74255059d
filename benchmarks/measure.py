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
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def percent_of(hits: int, rows: int) -> str:
    """A percentage with its 95% interval."""
    return with_interval(hits / rows, interval(hits, rows))


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The median seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return median(seconds), result


def process_cost(*arguments: object) -> tuple[float, float]:
    """The seconds and peak megabytes of `python ARGUMENTS`, on Linux."""
    command = [sys.executable, "-c", _SMALL_PARENT, sys.executable, *map(str, arguments)]
    seconds, output = timed(lambda: subprocess.check_output(command))
    return seconds, float(output)
