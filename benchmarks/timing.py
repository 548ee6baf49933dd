"""Clocks and memory gauges."""

import json
import os
import platform
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numba
import torch
from llvmlite.binding import get_host_cpu_name

from dnc_src.models.fused.tiles import LANES
from dnc_src.paths import CHECKOUT, build_folder, write_atomically

from .cases import Step

ROUNDS = 5


def _seconds(step: Step) -> float:
    start = time.perf_counter()
    step()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def side_by_side(
    steps: Mapping[str, Step], rounds: int = ROUNDS, warm_up: int = 1, seconds_a_round: float = 0.5
) -> dict[str, float]:
    """Median seconds. The contenders take turns, so that a noisy machine slows them alike."""
    times: dict[str, list[float]] = {name: [] for name in steps}
    for step in [*steps.values()] * warm_up:
        _seconds(step)
    for _ in range(rounds):
        for name, step in steps.items():
            deadline = time.perf_counter() + seconds_a_round
            while time.perf_counter() < deadline:
                times[name].append(_seconds(step))
    return {name: statistics.median(each) for name, each in times.items()}


def peak_megabytes() -> float:
    """Of this process. On Linux `ru_maxrss` would start from the peak of its parent."""
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def python(*arguments: str, **environment: str) -> tuple[float, str]:
    """The seconds that a new Python process takes, and what it prints."""
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, *arguments], env=os.environ | environment, cwd=CHECKOUT, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - start, done.stdout


def save(name: str, results: dict[str, Any]) -> Path:
    machine = {
        "processor": f"{platform.machine()} {get_host_cpu_name()}",
        "cores": os.cpu_count(),
        "vector_lanes": LANES,
        "torch": torch.__version__,
        "numba": numba.__version__,
    }
    path = build_folder() / name
    write_atomically(path, (json.dumps(results | {"machine": machine}, indent=1) + "\n").encode())
    return path
