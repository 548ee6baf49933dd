"""How the survey's processors are trained. Nothing is left to the profile, so all profiles share these runs."""

from dataclasses import replace

from .setups import ANY_TASK, Changes, Setup, Setups

_RECIPE: Changes = {
    "batch": 192,  # with fewer, most of the time would go to Python
    "learning_rate": 0.015,
    "symmetric_rate": 0,
    "weight_decay": 0.01,
    "beta": 1,
    "sampling": "length_first",
    "warm_up_updates": 30,
    "check_every": 50,
    "check_episodes": 128,
    "promote_above": 1,  # never early, so that all processors get the same updates
    "force_after": 200,
    "final_updates": 1000,
    "decay_share": 0.6,
    "labels": 32,
}
_SOAP: Changes = {"optimiser": "soap", "learning_rate": 0.008}
# About 50,000 weights each, with 12 labels.
_SIZES = {
    "dnc_with_numbers": (64, 16, 40, 2),
    "lstm": (96, 32, 1, 1),
    "attention_lstm": (48, 32, 1, 1),
    "pointer": (56, 32, 1, 1),
    "ntm": (80, 24, 40, 1),
    "nutm": (68, 24, 40, 1),
    "rmc": (96, 64, 4, 2),
    "stm": (48, 24, 1, 3),
    "entnet": (1, 104, 6, 1),
    "rim": (26, 24, 6, 4),
    "uniform_writing": (68, 32, 4, 1),
    "cached_writing": (68, 32, 4, 1),
}
RECURRENT = tuple(_SIZES)
IN_THE_TABLE = "lstm", "attention_lstm", "dnc_with_numbers", "rmc", "stm"
EXECUTORS = "mpnn_max", "mpnn_mean", "mpnn_sum", "gat"


def _recurrent(processors: tuple[str, ...], task: str, budgets: str, **changes: object) -> Setups:
    shapes = {name: dict(zip(("units", "width", "cells", "heads"), _SIZES[name], strict=True)) for name in processors}
    return {(name, task): Setup(_RECIPE | shape | changes, budgets) for name, shape in shapes.items()}


def _with_room_to_grow(task: str, **changes: object) -> Setups:
    (setup,) = _recurrent(("dnc_with_numbers",), task, "1, 10, n", width=32, batch=128, **changes).values()
    return {("dnc", task): replace(setup, processor="dnc_with_numbers")}


_REFERENCE = _RECIPE | _SOAP | {"labels": 128, "cells": 1, "heads": 1, "width": 24, "batch": 32, "check_episodes": 16}
_EXECUTOR = Setup(_REFERENCE | {"units": 32, "final_updates": 300}, "learned")
_ENGINES = Setup(_REFERENCE | {"units": 128, "batch": 64, "final_updates": 2000}, "learned")

SURVEY: Setups = (
    _recurrent(RECURRENT, ANY_TASK, "10, n")
    | _recurrent(("dnc_with_numbers", "ntm", "nutm"), ANY_TASK, "10, n", cells=128, width=32)  # the paper's lessons fit
    | _recurrent(RECURRENT, "small_paths", "10, n", labels=12, batch=128)
    | _recurrent(("pointer",), "convex_hull", "1", labels=10)
    | _recurrent(IN_THE_TABLE, "convex_hull", "1", labels=10, final_updates=1600)
    | _recurrent(IN_THE_TABLE, "tsp", "1", labels=10, final_updates=600)
    | _recurrent(IN_THE_TABLE, "spanning_tree", "1", labels=7, final_updates=600)
    | _recurrent(("ntm", "nutm"), "copy", "0", labels=16, force_after=150, final_updates=100, **_SOAP)
    | _recurrent(("uniform_writing", "cached_writing"), "long_copy", "0", labels=16, batch=224, final_updates=500)
    | _recurrent(("rim", "lstm"), "short_copy", "10", labels=16, force_after=100, final_updates=400)
    | _recurrent(("stm",), "priority_sort", "1", labels=16, final_updates=800)
    | _recurrent(("entnet",), "world_model", "0", labels=22, width=64, cells=5, final_updates=3000, **_SOAP)
    | _with_room_to_grow("convex_hull", labels=24, final_updates=1500)
    | _with_room_to_grow("associative_recall", labels=16, cells=64, final_updates=600)
    | {(name, task): _EXECUTOR for name in EXECUTORS for task in (ANY_TASK, "reachability", "bellman_ford", "prim")}
    | {("nee", task): _ENGINES for task in (ANY_TASK, "selection_sort")}
)
# These two beat the baselines with seed 0, so their comparison of budgets is worth more seeds.
for _key in ("dnc_with_numbers", "small_paths"), ("attention_lstm", "small_paths"):
    SURVEY[_key] = replace(SURVEY[_key], main_budgets=("10", "n"))
