"""Times commands in turns, so that a slow moment of the machine hits them all alike."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Job:
    command: Sequence[object]
    folder: Path
    exits: int = 0
    before: Callable[[], None] | None = None


@dataclass
class Timing:
    seconds: float
    # Of the largest process that was waited for, and never below this script's own.
    mebibytes: float
    cores: float


def run(job: Job) -> Timing:
    if job.before:
        job.before()
    command, start = [str(word) for word in job.command], time.perf_counter()
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=job.folder, stdout=quiet, stderr=quiet) as child:
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) != job.exits:
        sys.exit(f"{command} in {job.folder} did not exit with {job.exits}")
    unit = 1 << 20 if sys.platform == "darwin" else 1 << 10
    return Timing(seconds, usage.ru_maxrss / unit, (usage.ru_utime + usage.ru_stime) / seconds)


def compare(jobs: list[Job], rounds: int) -> list[Timing]:
    """Each job's median, after one round that warms the caches."""
    results = [[run(job) for job in jobs] for _ in range(rounds + 1)][1:]
    return [
        Timing(
            statistics.median(timing.seconds for timing in timings),
            max(timing.mebibytes for timing in timings),
            statistics.median(timing.cores for timing in timings),
        )
        for timings in zip(*results, strict=True)
    ]
