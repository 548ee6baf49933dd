"""How the DNC is trained in each profile, and the default for other processors."""

import math
from dataclasses import replace

from dnc_src.models.architecture import Architecture
from dnc_src.tasks import get_task

from .recipe import Recipe
from .request import Request
from .settings import Settings

# With weights tied across labels, a model is a few small matrices, which SOAP trains fastest.
TIED = Recipe(
    optimiser="soap",
    learning_rate=0.01,
    weight_decay=0.01,
    batch=32,
    step_clip=100,
    beta=1.0,
    sampling="uniform",
    warm_up_updates=30,
    check_every=25,
    check_episodes=128,
    promote_above=0.8,
    force_after=50,
    final_updates=600,
    decay_share=0.8,
)
DENSE = Recipe(
    optimiser="muon",
    learning_rate=0.002,
    weight_decay=0.05,
    batch=32,
    beta=1.0,
    sampling="uniform",
    warm_up_updates=30,
    check_every=25,
    check_episodes=128,
    promote_above=0.8,
    force_after=500,
    final_updates=1200,
    decay_share=0.6,
)
_TIED_CELLS = {"smoke": 24, "quick": 128, "published": 200}  # the other profiles have dense weights


def dense(wanted: Request) -> Settings:
    """Any processor whose weights belong to particular labels."""
    slow = replace(DENSE, learning_rate=0.001, batch=64)
    match wanted.profile:
        case "smoke":
            return wanted.settings(Architecture(labels=32, cells=24, width=32, heads=2, units=48), DENSE)
        case "quick":
            shape = Architecture(labels=32, cells=128, width=32, heads=2, units=112)
            return wanted.settings(shape, replace(DENSE, force_after=250, final_updates=800))
        case "published":
            return wanted.settings(Architecture(labels=64, cells=200, width=64, heads=2, units=208), DENSE)
        case "unshared":
            shape = Architecture(labels=64, cells=200, width=64, heads=2, units=192)
            recipe = replace(slow, check_every=50, check_episodes=256, promote_above=0.5, force_after=2000)
            return wanted.settings(shape, replace(recipe, warm_up_updates=100, final_updates=16_000))
        case _:  # the paper's schedule
            shape = Architecture(labels=200, cells=200, width=200, heads=2, units=256)
            recipe = replace(slow, beta=0.9, check_every=1000, check_episodes=512, force_after=0)
            return wanted.settings(shape, replace(recipe, warm_up_updates=100, final_updates=100_000))


def dense_dnc(wanted: Request) -> Settings:
    return dense(replace(wanted, processor="dnc"))


def tied(wanted: Request) -> Settings:
    """A DNC whose weights are tied across labels."""
    labels = wanted.changes.get("labels", max(32, 16 * math.ceil(get_task(wanted.task).most_nodes / 16)))
    cells = _TIED_CELLS.get(wanted.profile, 200)
    shape = Architecture(labels, cells, width=labels, heads=2, units=16, write_bias=-6)
    updates = 100 if wanted.budget == "n**2" else 400 if wanted.profile == "quick" else 600  # the paper cuts n**2 short
    recipe = replace(TIED, learning_rate=0.015, batch=16, step_clip=5, check_episodes=64, force_after=75)
    return wanted.settings(shape, replace(recipe, planning_ramp=10, retreat_below=1 / 3, final_updates=updates))


def dnc(wanted: Request) -> Settings:
    """The model of the book's figures."""
    return tied(replace(wanted, processor="tied_dnc")) if wanted.profile in _TIED_CELLS else dense_dnc(wanted)


def dnc_for_cuts(wanted: Request) -> Settings:
    """It learns faster while its writes are fixed, so a warm-up run with the same seed and budget comes first."""
    if wanted.profile not in _TIED_CELLS:
        return dense_dnc(wanted)
    cells, heads = (24, 2) if wanted.profile == "smoke" else (200, 8)  # `quick` shares the shipped runs
    shape = Architecture(labels=32, cells=cells, width=32, heads=heads, units=16, forget_bias=2, write_bias=-6)
    recipe = replace(TIED, step_clip=50, check_episodes=64, retreat_below=0.15)
    first = replace(recipe, learning_rate=0.018, planning_ramp=20, force_after=250, final_updates=4000)
    held = replace(wanted.changed(shape), variant="fixed writes, no links")
    start = wanted.warm_up("mincut_warm_up", wanted.budget).settings(held, first, "tied_dnc")
    last = replace(recipe, learning_rate=0.0005, check_every=1, force_after=1, final_updates=120)
    return wanted.settings(shape, last, "tied_dnc", start)


# The budgets that the book trains, and the seeds of each.
PATH_SEEDS = {"10": 48, "n": 48, "25": 12, "75": 12, "200": 12, "n**2": 5}
PATH_SEEDS |= {"45": 12, "randint(20,75)": 12, "n+randint(0,50)": 12}
CUT_SEEDS = {"10": 5, "n": 5, "75": 5, "200": 5}
