"""python -m benchmarks.cpu: a training step and its memory beside the peer's, into build/bench.json."""

import os
from typing import Any

import torch  # before dnc_src, so that the peer keeps torch's own thread settings

from . import cases
from .timing import peak_megabytes, python, save, side_by_side

CPU = torch.device("cpu")


def training_steps() -> dict[str, Any]:
    results = {}
    for name, shape in cases.SHAPES.items():
        steps = {each: cases.training_step(name, each, CPU) for each in ("peer", "layer", "fused")}
        seconds = side_by_side(steps)
        results[name] = {"title": shape.title, "sequence_steps": sum(shape.lengths), "seconds": seconds}
        print(f"{shape.title}: {seconds['peer'] / seconds['layer']:.1f}x the peer", flush=True)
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


def memory_of(case: str) -> dict[str, float]:
    _, printed = python("-c", f"from benchmarks.cpu import print_peak; print_peak({case!r})", OMP_NUM_THREADS="1")
    baseline, peak = map(float, printed.split())
    return {"peak": peak, "above_imports": peak - baseline}


def main() -> None:
    os.environ["DNC_DEVICE"] = "cpu"
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # the kernels do so anyway, and it helps the peer
    results = {"training_steps": training_steps(), "memory": {case: memory_of(case) for case in ("peer", "layer")}}
    reference, megabytes = results["training_steps"]["reference"]["seconds"], results["memory"]
    headline = {
        "train_speedup": reference["peer"] / reference["layer"],
        "memory_ratio": megabytes["peer"]["above_imports"] / megabytes["layer"]["above_imports"],
    }
    path = save("bench.json", headline | results)
    print(
        "{train_speedup:.1f}x the peer's speed in 1/{memory_ratio:.0f} of its memory;".format(**headline), "see", path
    )


if __name__ == "__main__":
    main()
