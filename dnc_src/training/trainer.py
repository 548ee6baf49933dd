"""The curriculum trainer. Every random draw is seeded by the update's number, so a resumed run repeats exactly."""

import dataclasses
import math
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor

from dnc_src.config.registry import new_network
from dnc_src.config.settings import Settings
from dnc_src.errors import InputError
from dnc_src.models.architecture import MAX_CELLS
from dnc_src.models.backends import MemoryNetwork
from dnc_src.models.episodes import answer_loss, episode_lengths, planning_steps
from dnc_src.models.processor import LearnsBudget, Processor
from dnc_src.models.scoring import score
from dnc_src.tasks import TRAINING_EDGES, Problem, Task, get_task
from dnc_src.tasks.budget import Budget

from .cohort import Seat
from .optimiser import Optimiser
from .progress import Progress

_STEPS_AT_ONCE = 24_000  # a batch with more is differentiated in parts, which bounds the tape's size
_SKIPS_BEFORE_GOING_BACK, _MAX_SKIPS_IN_A_ROW = 3, 10
_MOST_HALVINGS = 3  # of the learning rate, after retreats
_MOST_RESTARTS = 3
_FULLY_WATCHED = 2 * TRAINING_EDGES  # planning steps; longer plans are watched on fewer large graphs, at a like cost
_TRAINING, _CHECKING, _RESTARTING = 0, 1, 7  # random streams; evaluation has its own

Batch = tuple[list[Problem], np.ndarray, np.random.Generator]  # with planning steps, and the generator to go on with


class Trainer:
    """Call `update` and `check` in turn until `progress.finished`."""

    def __init__(self, settings: Settings, task: Task | None = None, network: Processor | None = None) -> None:
        self.settings, self.recipe, self.budget = settings, settings.recipe, Budget.parse(settings.budget)
        self.task, shape = task or get_task(settings.task), settings.architecture
        self.network = network or new_network(settings.processor, shape, settings.seed)
        if isinstance(self.network, MemoryNetwork):
            self.network.step_clip = self.recipe.step_clip / self.recipe.batch  # the loss is the batch's mean
        self.optimiser = Optimiser(self.network, self.recipe)
        self.progress = Progress()
        ways = *self.task.samplings, *self.task.training_samplings
        self.sampling = self.recipe.sampling if self.recipe.sampling in ways else ways[0]
        self.skips_in_a_row = 0
        self.seat: Seat | None = None  # in a cohort, whose card then finds the gradients
        self.best: dict[str, Tensor] = {}  # the weights at the latest check that was its lesson's best
        self.sampler = ThreadPoolExecutor(1)
        self.upcoming: dict[tuple[int, int], Future[Batch]] = {}

    @property
    def on_last_lesson(self) -> bool:
        return self.progress.lesson == len(self.task.lessons)

    def draw(self, stream: int, update: int, lesson: int, count: int, sampling: str) -> Batch:
        rng = np.random.default_rng([stream, self.settings.seed, update])
        labels, unique = self.settings.architecture.labels, self.recipe.unique and stream == _TRAINING
        problems = self.task.sample(self.task.lessons[lesson - 1], count, labels, rng, sampling, unique)
        planning = planning_steps(problems, self.budget, rng)
        return problems, self.recipe.ramped(planning, lesson, len(self.task.lessons)), rng

    def _next_batch(self) -> Batch:
        """While the device works on one batch, a thread draws the next, assuming the same lesson."""
        update, lesson = self.progress.update, self.progress.lesson

        def order(update: int) -> Future[Batch]:
            return self.sampler.submit(self.draw, _TRAINING, update, lesson, self.recipe.batch, self.sampling)

        batch = (self.upcoming.get((update, lesson)) or order(update)).result()
        self.upcoming = {(update + 1, lesson): order(update + 1)}
        return batch

    def _rate_factor(self) -> float:
        left = 1 - self.on_last_lesson * self.progress.lesson_updates / self.recipe.final_updates
        decay = left / self.recipe.decay_share if self.recipe.decay_share else 1
        caution = 0.5 ** min(self.progress.retreats, _MOST_HALVINGS)
        age = self.progress.update - max(self.progress.restarts, default=0)
        return min(1, (age + 1) / self.recipe.warm_up_updates, max(0, decay)) * caution

    def differentiate(self, problems: list[Problem], planning: np.ndarray, rng: np.random.Generator) -> float:
        """Leave the gradients of the batch's mean loss on the weights, count its steps, and return it."""
        if self.budget.is_learned:
            if not isinstance(self.network, LearnsBudget):
                raise InputError(f"the processor {self.settings.processor!r} cannot learn its budget")
            total, steps = self.network.own_loss(problems, self.task, rng)
            (total / len(problems)).backward()
            self.progress.sequence_steps += steps
            return total.item() / len(problems)
        lengths = episode_lengths(problems, planning)
        loss, progressive = 0.0, bool(self.recipe.progressive and rng.random() < self.recipe.progressive)
        for part in _parts(lengths):
            episodes = problems[part], planning[part], self.task.ordered
            share = (self.seat.answer_loss if self.seat else answer_loss)(
                self.network, *episodes, self.recipe.beta, rng, progressive
            )
            (share / len(problems)).backward()
            loss += share.item() / len(problems)
        self.progress.sequence_steps += int(lengths.sum())
        return loss

    def update(self) -> None:
        """One step of the optimiser, which is skipped if the gradient is not finite."""
        progress = self.progress
        problems, planning, rng = self._next_batch()
        if not self.best:  # with no good weights to go back to, a shorter plan is the way to a finite gradient
            planning = planning >> self.skips_in_a_row
        loss = self.differentiate(problems, planning, rng)
        if self.optimiser.step(self._rate_factor() * self.recipe.rate_for(planning), loss):
            progress.loss += (loss - progress.loss) / min(progress.update + 1, 100)
            self.skips_in_a_row = 0
        else:
            progress.skipped += 1
            self.skips_in_a_row += 1
            if self.skips_in_a_row == _SKIPS_BEFORE_GOING_BACK and self.best:
                self.network.load_state_dict(self.best)  # over a long plan, chaotic weights overflow every gradient
            if self.skips_in_a_row >= _MAX_SKIPS_IN_A_ROW:
                raise FloatingPointError(
                    f"the loss is not finite at update {progress.update}; the last checkpoint is kept"
                )
        progress.update += 1
        progress.lesson_updates += 1

    def accuracy(self, lesson: int, sampling: str) -> float:
        problems, planning, _ = self.draw(_CHECKING, self.progress.update, lesson, self.recipe.check_episodes, sampling)
        return float(score(self.network, self.task, problems, planning[None]).correct.mean())

    def accuracy_beyond_training(self) -> float:
        """Accuracy at twice the largest training size, with twice the cells at t = 0.85: the paper's Figure 6b."""
        shape, rng = self.settings.architecture, np.random.default_rng([_CHECKING, self.settings.seed])
        if 2 * TRAINING_EDGES not in self.task.sizes(self.network.most_labels):
            return math.nan
        lesson = self.task.lesson_with(2 * TRAINING_EDGES, self.network.most_labels)
        labels = max(shape.labels, lesson.nodes[1])
        problems = self.task.sample(lesson, self.recipe.check_episodes, labels, rng, self.task.samplings[-1])
        try:
            planning = planning_steps(problems, self.budget, rng)
        except InputError:  # a budget such as 100 - n
            return math.nan
        if not (count := int(len(problems) * (_FULLY_WATCHED / max(_FULLY_WATCHED, planning.max())) ** 2)):
            return math.nan
        memory = (
            (min(2 * shape.cells, MAX_CELLS), 0.85) if isinstance(self.network, MemoryNetwork) else (shape.cells, 1.0)
        )
        return float(score(self.network, self.task, problems[:count], planning[None, :count], *memory).correct.mean())

    def _keep_or_restore_weights(self) -> None:
        """After a check. One bad update over a long plan can undo all that a model has learned."""
        progress, recipe = self.progress, self.recipe
        earlier = [row["accuracy"] for row in progress.log if row["lesson"] == progress.lesson]
        learned = progress.best_accuracy > recipe.promote_above / 2 and not progress.finished
        if learned and progress.accuracy < recipe.retreat_below * progress.best_accuracy:
            self.network.load_state_dict(self.best)
            progress.retreats += 1
        elif progress.accuracy > max(earlier, default=recipe.promote_above / 2) and not self.skips_in_a_row:
            self.best = {name: weights.clone() for name, weights in self.network.state_dict().items()}
            progress.best_accuracy = progress.accuracy
        elif self.on_last_lesson and self.best and not progress.finished and progress.accuracy < max([0, *earlier]) / 4:
            self.network.load_state_dict(self.best)

    def _start_over(self) -> None:
        """A model that is late to learn has mostly found a method that will not carry further."""
        progress, settings = self.progress, self.settings
        seed = int(np.random.default_rng([_RESTARTING, settings.seed, progress.update]).integers(2**32))
        self.network.load_state_dict(new_network(settings.processor, settings.architecture, seed).state_dict())
        self.optimiser, self.best = Optimiser(self.network, self.recipe), {}
        progress.restarts.append(progress.update)
        progress.lesson, progress.lesson_updates, progress.best_accuracy, progress.finished = 1, 0, 0.0, False

    def check(self) -> None:
        """When it is due, measure the current lesson, log it, and promote or finish."""
        progress, recipe, last = self.progress, self.recipe, self.on_last_lesson
        progress.finished = last and progress.lesson_updates >= recipe.final_updates
        interval = max(recipe.check_every, recipe.final_updates // 8) if last else recipe.check_every
        if progress.lesson_updates % interval and not progress.finished:
            return
        progress.accuracy = self.accuracy(progress.lesson, self.sampling)
        self._keep_or_restore_weights()
        late = progress.lesson_updates == interval and progress.accuracy < recipe.restart_below
        if last and late and len(progress.restarts) < _MOST_RESTARTS:
            event = "restarted"
        elif last:
            event = "finished" if progress.finished else "check"
        elif progress.accuracy > recipe.promote_above:
            event = "promoted"
        else:
            event = "forced" if 0 < recipe.force_after <= progress.lesson_updates else "check"

        logged = "update", "lesson", "sequence_steps", "seconds", "skipped", "loss", "accuracy"
        row = {name: getattr(progress, name) for name in logged} | {"event": event}
        if event != "check":
            way = self.task.samplings[0]
            row[f"last_lesson_{way}"] = self.accuracy(len(self.task.lessons), way)
        if last or (event != "check" and progress.lesson == len(self.task.lessons) - 1):
            row["beyond_training"] = self.accuracy_beyond_training()
        progress.log.append(row)
        if event in ("promoted", "forced"):
            progress.lesson, progress.lesson_updates = progress.lesson + 1, 0
        elif event == "restarted":
            self._start_over()

    def state(self) -> dict[str, Tensor]:
        """With `progress`, all that a checkpoint needs."""
        return self.network.state_dict() | self.optimiser.state() | {f"{name}.best": x for name, x in self.best.items()}

    def restore(self, tensors: dict[str, Tensor], progress: Progress) -> None:
        self.network.load_state_dict({name: tensors[name] for name in self.network.state_dict()})
        self.optimiser.restore(tensors)
        self.best = {name.removesuffix(".best"): x for name, x in tensors.items() if name.endswith(".best")}
        self.progress = dataclasses.replace(progress, threads=min(progress.threads, torch.get_num_threads()))


def _parts(lengths: np.ndarray) -> Iterator[slice]:
    size = math.ceil(len(lengths) / math.ceil(lengths.sum() / _STEPS_AT_ONCE))
    return (slice(first, first + size) for first in range(0, len(lengths), size))
