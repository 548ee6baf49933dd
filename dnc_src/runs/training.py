"""One run from its first update, or its checkpoint, to finished weights in the store."""

import dataclasses
import platform
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
lazy import pandas as pd

from dnc_src.config.registry import new_network
from dnc_src.config.settings import Settings
from dnc_src.errors import InputError
from dnc_src.models.devices import CPU, faster_device
from dnc_src.paths import write_atomically
from dnc_src.tasks import get_task
from dnc_src.training.cohort import Seat
from dnc_src.training.progress import Progress, Status, Workload
from dnc_src.training.trainer import Trainer

from . import store
from .behaviour import stamped

CHECKPOINT_SECONDS = 30.0


class OtherCodeError(InputError):
    """The run's name stands for code that behaves otherwise than this process's."""


@contextmanager
def using_threads(count: int) -> Iterator[None]:
    previous = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(previous)


def trainer_on(device: torch.device, settings: Settings, lesson: int = 1) -> Trainer:
    trainer = Trainer(settings, None, new_network(settings.processor, settings.architecture, settings.seed).to(device))
    trainer.progress.lesson = lesson
    return trainer


def training_device(settings: Settings) -> torch.device:
    """For a run on its own, by an update on the last lesson."""
    last = len(get_task(settings.task).lessons)
    return faster_device(f"training {settings.any_seed.name}", lambda device: trainer_on(device, settings, last).update)


def train_run(
    settings: Settings, report: Callable[[Status], None] = lambda status: None, seat: Seat | None = None
) -> Path:
    """Train or resume a run in the user's store, and return its folder. With a seat, a card finds its gradients."""
    if stamped(settings) != settings:
        raise OtherCodeError(f"the code has changed since {settings} was asked for; ask for it again")
    folder = store.user_folder(settings)
    with store.locked(folder):
        if not (folder / store.WEIGHTS).exists():
            device = CPU if seat else training_device(settings)
            trainer = trainer_on(device, settings)
            trainer.seat = seat
            if (folder / store.CHECKPOINT).exists():
                _, tensors, progress = store.read(folder / store.CHECKPOINT, settings)
                trainer.restore(tensors, Progress(**progress))
            elif settings.start:
                start = store.finished_folder(settings.start) or train_run(settings.start)
                trainer.network.load_state_dict(store.read(start / store.WEIGHTS, settings.start).tensors)
            with using_threads(trainer.progress.threads):
                _train_to_the_end(trainer, folder / store.CHECKPOINT, report)
            _save_finished(trainer, folder, "cuda" if seat else device.type)
        (folder / store.CHECKPOINT).unlink(missing_ok=True)
    return folder


def _train_to_the_end(trainer: Trainer, checkpoint: Path, report: Callable[[Status], None]) -> None:
    progress, workload = trainer.progress, Workload(trainer.settings)
    saved = previous = time.monotonic()
    while not progress.finished:
        trainer.update()
        trainer.check()
        now = time.monotonic()
        progress.seconds += now - previous
        previous = now
        if now - saved >= CHECKPOINT_SECONDS and not trainer.skips_in_a_row:
            store.save(checkpoint, store.Stored(trainer.settings, trainer.state(), dataclasses.asdict(progress)))
            saved = now
        summary = f"lesson {progress.lesson}/{len(trainer.task.lessons)}, accuracy {progress.accuracy:.0%}"
        report(Status(progress.sequence_steps, workload.steps_left(progress), summary))


def _save_finished(trainer: Trainer, folder: Path, device: str) -> None:
    log = pd.DataFrame(trainer.progress.log).to_csv(index=False, float_format="%.6g")
    write_atomically(folder / store.LOG, log.encode())
    machine = {"device": device, "threads": trainer.progress.threads, "machine": platform.machine()}
    halves = {name: x.half() if x.is_floating_point() else x for name, x in trainer.network.state_dict().items()}
    store.save(folder / store.WEIGHTS, store.Stored(trainer.settings, halves, machine))
