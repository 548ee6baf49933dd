"""python -m benchmarks.waits: what else a user waits for on a CPU, into build/bench_waits.json."""

import os
import statistics
import tempfile
from functools import partial
from typing import Any

import torch

from dnc_src.models.devices import CPU

from . import cases
from .cpu import memory_of
from .timing import python, save, side_by_side


def evaluation() -> dict[str, Any]:
    return {
        name: side_by_side(
            {each: cases.evaluation(name, each, CPU) for each in ("fused", "plain")}, rounds=3, warm_up=0
        )
        for name in ("large_graph", "sweep")
    }


def sequence_length() -> dict[str, float]:
    """Seconds per sequence step, by the mean length of an episode."""
    work = {
        f"{lengths.mean():.0f}": (step, int(lengths.sum())) for step, lengths in map(cases.planning_of, (45, 420, 900))
    }
    seconds = side_by_side({length: step for length, (step, _) in work.items()})
    return {length: seconds[length] / total for length, (_, total) in work.items()}


def sampling_share() -> dict[str, float]:
    """Of a whole update with p=10, on the first and the last lesson."""
    shares = {}
    for task in "shortest_path", "mincut":
        for profile in "quick", "published":
            trainer = cases.trainer_on_last_lesson("10", profile, task)
            for lesson in 1, trainer.progress.lesson:
                trainer.progress.lesson = lesson
                draw = partial(trainer.draw, 0, 0, lesson, trainer.recipe.batch, trainer.sampling)
                seconds = side_by_side({"draw": draw, "update": trainer.update}, rounds=2)
                shares[f"{task}, {profile}, lesson {lesson}"] = seconds["draw"] / seconds["update"]
    return shares


def two_runs() -> dict[str, float]:
    """Seconds for two short runs from the shell, start-up included."""

    def seconds(threads: int, workers: int) -> float:
        changes = "--set", "force_after=25", "--set", "final_updates=200"
        with tempfile.TemporaryDirectory() as build:
            command = "-m", "dnc_src", "train", "shortest_path", "--seed", "0, 1", "--workers", str(workers), *changes
            return python(*command, DNC_BUILD=build, OMP_NUM_THREADS=str(threads))[0]

    return {"in_turn_one_thread": seconds(1, 1), "in_turn_two_threads": seconds(2, 1), "together": seconds(2, 2)}


def cold_start() -> float:
    code = "import networkx, dnc_src; dnc_src.load('shortest_path', 'n').solve(networkx.petersen_graph(), 0, 2)"
    return statistics.median(python("-c", code)[0] for _ in range(5))


def main() -> None:
    os.environ["DNC_DEVICE"] = "cpu"
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    results: dict[str, Any] = {"quadratic_memory": memory_of("quadratic")}
    for part in evaluation, sequence_length, sampling_share, two_runs, cold_start:
        print(f"measuring {part.__name__.replace('_', ' ')}", flush=True)
        results[part.__name__] = part()
    print("see", save("bench_waits.json", results))


if __name__ == "__main__":
    main()
