"""A benchmark's results as the tables of the book's speed page."""

import json
from typing import Any

import pandas as pd

from dnc_src.findings.markdown import markdown
from dnc_src.paths import SHIPPED, build_folder

_IMPLEMENTATIONS = {"peer": "PyPI dnc", "layer": "Our layer", "fused": "The book's dense DNC"}


def latest(name: str) -> dict[str, Any]:
    """The user's own results, or else the shipped ones."""
    own = build_folder() / name
    return json.loads((own if own.exists() else SHIPPED / name).read_bytes())


def machine(bench: dict[str, Any]) -> str:
    text = "Machine: {cores} cores of {processor}, {vector_lanes} floats a vector; torch {torch}, Numba {numba}."
    return text.format(**bench["machine"])


def training_steps(bench: dict[str, Any]) -> str:
    rows = []
    for case in bench["training_steps"].values():
        seconds = case["seconds"]
        times = {
            title: f"{1e6 * seconds[name] / case['sequence_steps']:,.0f}" for name, title in _IMPLEMENTATIONS.items()
        }
        rows.append({"Shape": case["title"], **times, "Speed-up": f"{seconds['peer'] / seconds['layer']:.1f}x"})
    ours, peer = (bench["memory"][name]["above_imports"] for name in ("layer", "peer"))
    memory = (
        f"On the reference shape, our layer peaks at {ours:,.0f} MB above its imports, and the peer at {peer:,.0f}."
    )
    return f"{markdown(pd.DataFrame(rows))}\n\n{memory}"


def processors(bench: dict[str, Any]) -> str:
    """The first task of each, and its worst overhead on any."""
    rows = [
        {
            "Processor": name,
            "Task": updates.task.iloc[0],
            "Weights": f"{updates.weights.iloc[0]:,}",
            "Batch": updates.batch.iloc[0],
            "Milliseconds an update": f"{1e3 * updates.seconds.iloc[0]:.0f}",
            "Overhead": f"{updates.overhead.iloc[0]:.0%}",
            "Most on any of its tasks": f"{updates.overhead.max():.0%}",
        }
        for name, updates in pd.DataFrame(bench["updates"]).groupby("processor", sort=False)
    ]
    return markdown(pd.DataFrame(rows))


def everything_else(bench: dict[str, Any]) -> str:
    memory, runs, lengths = bench["quadratic_memory"], bench["two_runs"], bench["sequence_length"]

    def against_plain(name: str) -> str:
        fused, plain = (bench["evaluation"][name][path] for path in ("fused", "plain"))
        return f"{fused:.2f} s, against {plain:.1f} s plain: {plain / fused:.1f}x"

    def against_in_turn(name: str) -> str:
        return f"{runs['together']:.0f} s, against {runs[name]:.0f} s: {runs[name] / runs['together']:.2f}x"

    worst, share = max(bench["sampling_share"].items(), key=lambda item: item[1])
    rows = {
        "Peak memory of the process, training p=n² on lesson 14": f"{memory['peak']:,.0f} MB",
        f"Microseconds a step in episodes of {', '.join(lengths)} steps": ", ".join(
            f"{1e6 * s:.0f}" for s in lengths.values()
        ),
        "One episode of 600 edges at p=n, with 1,000 cells": against_plain("large_graph"),
        "60 values of p from 0 to 295, on 8 graphs of 75 edges": against_plain("sweep"),
        "Two runs at once, against in turn on one thread": against_in_turn("in_turn_one_thread"),
        "Two runs at once, against in turn on two threads": against_in_turn("in_turn_two_threads"),
        "A new process loads a model and solves a graph": f"{bench['cold_start']:.1f} s",
        "Sampling's largest share of an update": f"{share:.1%} ({worst})",
    }
    return markdown(pd.DataFrame(rows.items(), columns=["Measure", "Result"]))


def solving(bench: dict[str, Any]) -> str:
    def table(counts: dict[str, list[int]], heading: str) -> str:
        rows = [(name, f"{asked:,}", f"{right / asked:.1%}") for name, (right, asked) in counts.items()]
        return markdown(pd.DataFrame(rows, columns=[heading, "Questions", "Right"]))

    sets = {"All 15 families": bench["cuts"], "The 30 that chose the model": bench["pilot_cuts"]}
    total = {name: [sum(each) for each in zip(*counts.values(), strict=True)] for name, counts in sets.items()}
    return f"{table(bench['paths'], 'Paths in')}\n\n{table(total | bench['cuts'], 'Cuts in')}"
