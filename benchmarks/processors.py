"""python -m benchmarks.processors: every processor's update on each task, into build/bench_processors.json."""

import os
from typing import Any

import numpy as np
import torch

from dnc_src.config.registry import book_subjects, grid
from dnc_src.models.episodes import episode_lengths
from dnc_src.models.processor import StepSupervised
from dnc_src.training.trainer import Trainer

from .timing import save, side_by_side


def update(processor: str, task: str) -> dict[str, Any]:
    """With the task's first budget, on its last lesson.

    The longest episode alone makes as many calls as the whole batch, so its time bounds that of Python and dispatch.
    """
    trainer = Trainer(grid(task, None, 0, "published", processor)[0])
    lesson, batch = len(trainer.task.lessons), trainer.recipe.batch

    def draw() -> Any:
        return trainer.draw(0, 0, lesson, batch, trainer.sampling)

    problems, planning, rng = draw()
    longest = int(np.argmax(episode_lengths(problems, planning)))
    if hasattr(trainer.task, "steps_of") and isinstance(trainer.network, StepSupervised):
        longest = int(np.argmax([len(trainer.task.steps_of(problem).reached) for problem in problems]))
    steps = {
        "draw": draw,
        "one": lambda: trainer.differentiate(problems[longest : longest + 1], planning[longest : longest + 1], rng),
        "batch": lambda: trainer.optimiser.step(0, trainer.differentiate(problems, planning, rng)),
    }
    seconds = side_by_side(steps, rounds=3, seconds_a_round=0.01)
    whole = seconds["draw"] + seconds["batch"]
    return {
        "processor": processor,
        "task": task,
        "weights": sum(map(torch.numel, trainer.network.parameters())),
        "batch": batch,
        "seconds": whole,
        "overhead": (seconds["draw"] + seconds["one"]) / whole,
    }


def main() -> None:
    os.environ["DNC_DEVICE"] = "cpu"
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    rows = []
    for processor, task in book_subjects("published"):
        rows.append(update(processor, task))
        print("{processor}, {task}: {seconds:.3f} s, at most {overhead:.0%} overhead".format(**rows[-1]), flush=True)
    print("see", save("bench_processors.json", {"updates": rows}))


if __name__ == "__main__":
    main()
