"""Wall time and peak memory of whole processes."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class Job(NamedTuple):
    """Commands that run one after another and count as one run."""

    commands: Sequence[Sequence[str]]
    exits: tuple[int, ...]  # a run that ends otherwise did not do the work, so its time means nothing
    environment: Mapping[str, str] = {}


class Figure(NamedTuple):
    seconds: float
    first_seconds: float
    megabytes: float  # of the largest single process


def _once(job: Job, folder: Path) -> tuple[float, float]:
    seconds = megabytes = 0.0
    for command in job.commands:
        with tempfile.TemporaryFile() as errors:
            start = time.perf_counter()
            environment = {**os.environ, **job.environment}
            process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            seconds += time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in job.exits:
                errors.seek(0)
                raise SystemExit(f"{' '.join(command)} exited {process.returncode}:\n{errors.read(2000).decode()}")
        megabytes = max(megabytes, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
    return seconds, megabytes


def measure(jobs: Sequence[Job], folder: Path, runs: int, budget: float = 30) -> list[Figure]:
    """The jobs take turns, so that drift hits all alike. One that has used `budget` seconds is not run again."""
    samples: list[list[tuple[float, float]]] = [[] for _ in jobs]
    for _ in range(runs):
        for job, taken in zip(jobs, samples, strict=True):
            if sum(seconds for seconds, _ in taken) < budget:
                taken.append(_once(job, folder))
    return [
        Figure(statistics.median(seconds for seconds, _ in taken), taken[0][0], max(size for _, size in taken))
        for taken in samples
    ]
