"""Many runs at once: in processes on this machine, or as a Slurm job each. One failure does not stop the others."""

import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import torch

from dnc_src.config.registry import BUILT_IN_PROCESSORS
from dnc_src.config.settings import Settings
from dnc_src.errors import InputError, RunsFailedError, require_count
from dnc_src.models.devices import CPU, card
from dnc_src.paths import build_folder
from dnc_src.tasks import BUILT_IN_TASKS, get_task
from dnc_src.training.progress import Bar, Progress, Workload

from .card import faster_in_cohorts, serve
from .training import train_run, trainer_on, training_device, using_threads
from .worker import OTHER_CODE, Worker

EXECUTORS = "local", "slurm"
_WORTH_PROCESSES = 10  # seconds of training; each process takes a few to start
_WORTH_TIMING = 20  # updates; timing takes up to five


def estimate_seconds(settings: Settings) -> float:
    """Time to train from scratch on one thread, from timing a few updates on the last lesson."""
    work = Workload(settings)  # first, since it refuses a budget that is too long
    updates = work.steps_left(Progress()) / work.steps_per_update[-1]  # of the last lesson's size
    if updates < _WORTH_TIMING:
        return 0
    with using_threads(1):
        trainer = trainer_on(CPU, settings, len(get_task(settings.task).lessons))
        trainer.update()  # loads the kernels
        start = time.monotonic()
        while time.monotonic() - start < 0.3 and trainer.progress.update < 5:
            trainer.update()
        seconds_per_update = (time.monotonic() - start) / (trainer.progress.update - 1)
    return seconds_per_update * updates


def _only_known_here(run: Settings) -> bool:
    return run.task not in BUILT_IN_TASKS or run.processor not in BUILT_IN_PROCESSORS


def train_runs(
    runs: Sequence[Settings],
    executor: str = "local",
    workers: int | None = None,
    slurm: dict[str, Any] | None = None,
    on_finish: Callable[[], None] = lambda: None,
) -> None:
    """Print an estimate, then train or resume every run. Failures are raised together, at the end."""
    if executor not in EXECUTORS:
        raise InputError(f"unknown executor {executor!r}; choose {' or '.join(EXECUTORS)}")
    if not runs:
        return
    if executor == "slurm" and any(map(_only_known_here, runs)):
        raise InputError("Slurm jobs know only the package's own tasks and processors; train this one locally")
    kinds = Counter(run.any_seed for run in runs)
    costs = {kind: estimate_seconds(kind) for kind in kinds}
    seconds = {run: costs[run.any_seed] for run in runs}
    for kind, count in kinds.items():
        cost = f"about {costs[kind] / 60:,.1f} minutes a run from scratch on one core of this machine"
        print(f"{kind.task}, p={kind.budget}: {count} to train, {cost}", file=sys.stderr)
    longest_first = sorted(seconds, key=lambda run: -seconds[run])
    if workers is None:
        workers = 1 if sum(seconds.values()) < _WORTH_PROCESSES else torch.get_num_threads()
    workers = require_count("workers", workers, 1, 1024)
    if executor == "slurm":
        outcomes = dict(zip(longest_first, _on_slurm(longest_first, slurm or {}), strict=True))
    else:
        outcomes, workers = {}, 1 if any(map(_only_known_here, runs)) else workers
        for some, at_once, shared in _shares({run: seconds[run] for run in longest_first}, workers):
            outcomes |= zip(some, _locally(some, at_once, on_finish, shared), strict=True)
    if failures := [f"{run}: {error}" for run, error in outcomes.items() if error]:
        raise RunsFailedError(f"{len(failures)} of {len(seconds)} runs failed. " + "; ".join(failures))


def _shares(seconds: dict[Settings, float], workers: int) -> Iterator[tuple[list[Settings], int, torch.device | None]]:
    """Runs, how many train at once, and any card that they share: in cohorts, alone on the card, and on the cores."""
    together = faster_in_cohorts({run: cost for run, cost in seconds.items() if not _only_known_here(run)}, workers)
    alone = [run for run in seconds if run not in together and training_device(run) != CPU]
    if together or alone:
        print(f"{len(together + alone)} of them go to the GPU, which is faster.", file=sys.stderr)
    if together:
        yield together, len(together), card()
    if alone:
        yield alone, 1, None
    if costs := {run: cost for run, cost in seconds.items() if run not in together + alone}:
        at_once = min(workers, len(costs))
        minutes = max(*costs.values(), sum(costs.values()) / at_once) / 60
        print(f"About {minutes:,.1f} minutes in all, with {at_once} at a time.", file=sys.stderr)
        yield list(costs), at_once, None


def _locally(
    runs: list[Settings], workers: int, on_finish: Callable[[], None], shared: torch.device | None = None
) -> list[str | None]:
    """Why each run failed, if it did. A single run raises its error."""

    def here(run: Settings) -> str | None:
        try:
            train_run(run, partial(bar.show, run))
        except (InputError, FloatingPointError, OSError, torch.OutOfMemoryError) as error:
            if len(runs) == 1:
                raise
            return str(error)
        on_finish()
        return None

    with closing(Bar(runs)) as bar:
        if workers == 1 and not shared:
            return list(map(here, runs))

        started: list[Worker] = []
        own = threading.local()  # a thread keeps its worker, unless that failed or sat in a cohort

        def supervise(run: Settings, line: Connection | None = None) -> str | None:
            if not (worker := vars(own).pop("worker", None)):
                started.append(worker := Worker(max(1, torch.get_num_threads() // workers), line))
            if (why := worker.train(run, partial(bar.show, run))) or line:
                worker.close()
            else:
                own.worker = worker
            return why

        pool = ThreadPoolExecutor(len(runs) if shared else workers)
        try:
            if shared:
                futures = serve(runs, shared, lambda run, line: pool.submit(supervise, run, line))
            else:
                futures = {run: pool.submit(supervise, run) for run in runs}
            for _ in as_completed(futures.values()):
                on_finish()
            failures = [futures[run].result() for run in runs]
        finally:  # after an interrupt, nothing may go on training
            pool.shutdown(wait=False, cancel_futures=True)
            for worker in started:
                worker.close()
        # Code that was changed in this process alone, or on disk alone, can train only here.
        return [here(run) if why == OTHER_CODE else why for run, why in zip(runs, failures, strict=True)]


class ClusterJob:
    """submitit calls `checkpoint` when a job is pre-empted or out of time, and queues it again."""

    def __call__(self, settings: Settings, build: Path) -> None:
        os.environ["DNC_BUILD"] = str(build)
        train_run(settings)

    def checkpoint(self, *arguments: Any) -> Any:
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, *arguments)


def _on_slurm(runs: list[Settings], options: dict[str, Any]) -> list[str | None]:
    try:
        import submitit
    except ImportError:
        raise InputError("Slurm needs the package submitit: pip install submitit") from None
    try:
        executor = submitit.SlurmExecutor(build_folder() / "slurm", max_num_timeout=1000)
    except RuntimeError as error:
        raise InputError(f"Slurm is not available here: {error}") from None
    on_gpu = {"gpus_per_node": 1} if any(training_device(run) != CPU for run in runs) else {}
    memory = {} if any(name.startswith("mem") for name in options) else {"mem": "8G"}  # Slurm takes only one kind
    try:
        executor.update_parameters(**{"job_name": "dnc", "time": 240, "cpus_per_task": 1} | memory | on_gpu | options)
    except ValueError as error:
        raise InputError(f"bad Slurm option: {str(error).splitlines()[0]}") from None
    jobs = [executor.submit(ClusterJob(), run, build_folder()) for run in runs]
    print(f"Waiting for Slurm jobs {', '.join(job.job_id for job in jobs)}", file=sys.stderr)
    try:
        return [f"job {job.job_id} failed; see {job.paths.stderr}" if job.exception() else None for job in jobs]
    except KeyboardInterrupt:  # left running, they would hold their runs' locks against the next attempt
        for job in jobs:
            job.cancel(check=False)
        raise
