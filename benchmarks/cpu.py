"""python -m benchmarks.cpu: every CPU figure of the book's speed page, into build/bench.json."""

import os
import statistics
import tempfile
from functools import partial
from typing import Any

import torch  # before dnc_src, so that the peer keeps torch's own thread settings

from . import cases
from .timing import peak_megabytes, python, save, side_by_side

CPU = torch.device("cpu")


def training_steps() -> dict[str, Any]:
    results = {}
    for name, shape in cases.SHAPES.items():
        torch.compiler.reset()  # so that each shape gets code specialised to it
        steps = {each: cases.training_step(name, each, CPU) for each in ("peer", "fused", "plain", "compiled")}
        seconds = side_by_side(steps)
        results[name] = {"title": shape.title, "sequence_steps": sum(shape.lengths), "seconds": seconds}
        print(f"{shape.title}: {seconds['peer'] / seconds['fused']:.1f}x the peer", flush=True)
        if name == "reference":
            torch.set_num_threads(2)
            results["two_threads"] = results[name] | {"title": "Reference, two threads", "seconds": side_by_side(steps)}
            torch.set_num_threads(1)
    return results


def print_peak(case: str) -> None:
    """In a process of its own: megabytes after the imports, and at the peak."""
    import dnc  # noqa: F401

    torch.optim.Adam([torch.zeros(1)])  # the first optimiser imports much more of torch
    baseline = peak_megabytes()
    step = (
        cases.trainer_on_last_lesson("n**2").update
        if case == "quadratic"
        else cases.training_step("reference", case, CPU)
    )
    for _ in range(3):
        step()
    print(baseline, peak_megabytes())


def memory() -> dict[str, Any]:
    results = {}
    for case in "peer", "fused", "plain", "quadratic":
        _, printed = python("-c", f"from benchmarks.cpu import print_peak; print_peak({case!r})", OMP_NUM_THREADS="1")
        baseline, peak = map(float, printed.split())
        results[case] = {"peak": peak, "above_imports": peak - baseline}
    return results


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
    torch.set_flush_denormal(True)  # the kernels do so anyway, and it helps the peer
    results: dict[str, Any] = {}
    for part in training_steps, memory, evaluation, sequence_length, sampling_share, two_runs, cold_start:
        print(f"measuring {part.__name__.replace('_', ' ')}", flush=True)
        results[part.__name__] = part()
    reference, megabytes = results["training_steps"]["reference"]["seconds"], results["memory"]
    headline = {
        "train_speedup": reference["peer"] / reference["fused"],
        "memory_ratio": megabytes["peer"]["above_imports"] / megabytes["fused"]["above_imports"],
    }
    path = save("bench.json", headline | results)
    print(
        "{train_speedup:.1f}x the peer's speed in 1/{memory_ratio:.0f} of its memory;".format(**headline), "see", path
    )


if __name__ == "__main__":
    main()
