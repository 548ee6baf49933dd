"""How each processor is trained on each task, as changes to a profile, and which of its runs the book uses."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

Changes = dict[str, Any]  # to fields of an architecture or a recipe


class Stage(NamedTuple):
    task: str
    budget: str
    changes: Changes


@dataclass(frozen=True)
class Setup:
    changes: Changes = field(default_factory=dict)
    budgets: str = "10, n"
    main_budgets: tuple[str, ...] = ()  # these get the profile's `main_seeds`
    by_budget: dict[str, Changes] = field(default_factory=dict)
    warm_ups: tuple[Stage, ...] = ()  # runs that all budgets share, each starting from the one before
    continues: dict[str, str] = field(default_factory=dict)  # a budget, and the one whose run it starts from
    processor: str = ""  # one that computes the same, and is trained in its place


Setups = dict[tuple[str, str], Setup]  # by processor and task
ANY_TASK = "*"

WITHOUT_ORBITS = {"symmetric_rate": 0.0, "learning_rate": 2e-3}  # only the DNC's are known, so Muon works alone
CUT_BUDGETS = "10, n, 75, 200"
RANDOM = "randint(4,30)"
_MOSTLY_SHORT = "ceil(400/randint(4,50))"  # from 8 to 100 steps, and 15 at the median

# With weights tied across labels, a model is a few small matrices, which SOAP trains fastest.
_TIED = {
    "symmetric_rate": 0,
    "optimiser": "soap",
    "learning_rate": 0.01,
    "weight_decay": 0.01,
    "step_clip": 100,
    "decay_share": 0.8,
    "forget_bias": 2,
    "write_bias": -6,
}
_SMALL = {"labels": 32, "width": 32, "cells": 80}  # just enough for the lessons
_STRAIGHT_TO_THE_LAST_LESSON = {"check_every": 1, "force_after": 1}


def paths(final_updates: int) -> Setups:
    budgets = "10, n, 25, 75, 200, n**2, 45, randint(20, 75), n + randint(0, 50)"
    cut_short = {"final_updates": max(3, round(0.03 * final_updates))}  # as the paper's quadratic model is
    return {("dnc", "shortest_path"): Setup({}, budgets, ("10", "n"), {"n**2": cut_short})}


def cuts(growing: list[Changes], final_updates: int) -> Setups:
    """A small model learns the task, and warm-up runs with the changes in `growing` bring it to the profile's size."""
    changes = _TIED | {"units": 24, "heads": 4, "learning_rate": 0.0007, "check_every": 5, "force_after": 5}
    small = {"variant": "no links", "batch": 64, "learning_rate": 0.01, "check_every": 25, "force_after": 200}
    grown = _STRAIGHT_TO_THE_LAST_LESSON | {"variant": "no links", "learning_rate": 0.003}
    stages = _SMALL | small | {"final_updates": 9000}, *(grown | each for each in growing)
    warm_ups = tuple(Stage("mincut_warm_up", _MOSTLY_SHORT, each) for each in stages)
    setup = Setup(changes | {"final_updates": final_updates}, CUT_BUDGETS, warm_ups=warm_ups, processor="shared_dnc")
    return {("dnc", "mincut"): setup}


# Nothing is left to the profile, so that all profiles share these runs.
_SCHEDULE = {"warm_up_updates": 30, "check_every": 25, "check_episodes": 128, "promote_above": 0.8, "force_after": 25}
_EPISODES = {"batch": 64, "beta": 1, "sampling": "uniform", "unique": False, "final_updates": 900}
_EQUIVARIANT = _TIED | _SMALL | _SCHEDULE | _EPISODES | {"units": 16, "heads": 2}
_HALTING = _STRAIGHT_TO_THE_LAST_LESSON | {"final_updates": 300, "batch": 32, "decay_share": 0.3}
_FOR_PATHS = Setup(
    _EQUIVARIANT | {"sampling": "sideways"},
    f"10, n, {RANDOM}, learned",
    ("10", "n", RANDOM, "learned"),
    by_budget={"learned": _HALTING},
    continues={"learned": RANDOM},
)
# A cut is found by letting graded values diffuse, and naming its edges needs a memory of those named.
_DIFFUSING = {"variant": "single reads, graded keys, broadcast, no stalls, no hold, second look"}
_CUTS_WARM_UP = {"learning_rate": 0.01, "check_every": 25, "force_after": 150, "final_updates": 700}
_ADAPTING = {"learning_rate": 0.001, "batch": 8, "final_updates": 200}
_FOR_CUTS = Setup(
    _EQUIVARIANT
    | _DIFFUSING
    | _STRAIGHT_TO_THE_LAST_LESSON
    | {"units": 24, "heads": 4, "unique": True, "learning_rate": 0.004, "final_updates": 700},
    "25, n, V*n",
    ("25",),
    by_budget={"n": _ADAPTING, "V*n": _ADAPTING},
    warm_ups=(Stage("mincut_warm_up", "randint(10,20)", _CUTS_WARM_UP),),
    continues={"n": "25", "V*n": "25"},
)
_TIED_PATHS = {"cells": 200, "units": 4, "force_after": 50, "check_episodes": 64, "final_updates": 600}
EQUIVARIANT: Setups = {
    ("tied_dnc", ANY_TASK): Setup(_TIED | _SMALL | _TIED_PATHS | {"planning_ramp": 15}),
    ("equivariant", "shortest_path"): _FOR_PATHS,
    ("equivariant", "mincut"): _FOR_CUTS,
    ("equivariant", ANY_TASK): _FOR_PATHS,
}


def for_smoke(setups: Setups) -> Setups:
    """Without the changes that decide how long a run takes."""

    def short(changes: Changes) -> Changes:
        return {key: changes[key] for key in changes.keys() - {"batch", "final_updates", *_SCHEDULE}}

    return {
        key: replace(
            setup,
            changes=short(setup.changes),
            by_budget={budget: short(changes) for budget, changes in setup.by_budget.items()},
            warm_ups=tuple(stage._replace(budget="2", changes=short(stage.changes)) for stage in setup.warm_ups),
        )
        for key, setup in setups.items()
    }
