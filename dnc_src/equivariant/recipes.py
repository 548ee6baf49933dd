"""How the equivariant model is trained. All profiles but smoke share these runs."""

from dataclasses import replace

from dnc_src.config.recipes import TIED
from dnc_src.config.request import Request
from dnc_src.config.settings import Settings
from dnc_src.models.architecture import Architecture

RANDOM = "randint(4,30)"
GROWING = "20+n//30+randint(0,10)"  # values take longer to even out over larger clusters
DIFFUSING = "20+n//15+randint(0,40)"  # likewise, where the description gives the controller no steps
_WIDE = "ceil(V*randint(7,14)**2/64)"  # often tight, so that a search must keep its pace, and up to three times V
FRESH = range(5, 17)  # seeds; the recipes were chosen on those before
_PATH_PILOTS, _CUT_PILOTS = 48, 4  # seeds on which the recipes of any_path and large_cut were chosen
_SHAPE = Architecture(labels=32, cells=80, width=32, heads=2, units=16, forget_bias=2, write_bias=-6)
# A cut is found by letting graded values diffuse, and naming its edges needs a memory of those named.
_FOR_CUTS = "single reads, graded keys, broadcast, no stalls, no hold, second look"
_PATHS = replace(TIED, batch=64, sampling="sideways", unique=False, force_after=25, final_updates=900)


def for_paths(wanted: Request) -> Settings:
    """The budget `learned` adds a halting unit to the model that was trained with a random one."""
    if wanted.budget != "learned":
        return wanted.settings(_SHAPE, _PATHS)
    start = for_paths(replace(wanted, budget=RANDOM))
    halting = replace(_PATHS, batch=32, check_every=1, force_after=1, final_updates=300, decay_share=0.3)
    return replace(wanted, changes={}).settings(start.architecture, halting, start=start)


def for_any_path(wanted: Request) -> Settings:
    """Two warm-up runs come first: on the paper's lessons, and on longer paths, which take the place of stalls."""
    fresh = replace(wanted, seed=wanted.seed + _PATH_PILOTS)
    first = replace(_PATHS, final_updates=400, restart_below=0.98)  # with longer early lessons, most are late
    start = fresh.warm_up("shortest_path", RANDOM).settings(replace(_SHAPE, variant="timers"), first)
    shape = replace(_SHAPE, labels=64, width=64, cells=120, variant="no stalls, timers")
    second = replace(_PATHS, learning_rate=0.005, batch=16, step_clip=5, check_episodes=16, final_updates=500)
    start = fresh.warm_up("any_path_warm_up", _WIDE).settings(shape, second, start=start)
    last = replace(second, learning_rate=0.002, batch=4, check_episodes=4, final_updates=200)
    return wanted.settings(replace(shape, labels=256, width=256, cells=780), last, start=start)


def for_cuts(wanted: Request) -> Settings:
    """A warm-up run comes first. The long budgets then adapt the model that was trained with p=25."""
    recipe = replace(TIED, learning_rate=0.004, batch=64, check_every=1, force_after=1, final_updates=700)
    if wanted.budget in ("n", "V*n"):
        start = for_cuts(replace(wanted, budget="25"))
        adapting = replace(recipe, learning_rate=0.001, batch=8, final_updates=200)
        return replace(wanted, changes={}).settings(start.architecture, adapting, start=start)
    shape = wanted.changed(replace(_SHAPE, heads=4, units=24, variant=_FOR_CUTS))
    warming = replace(recipe, learning_rate=0.01, check_every=25, force_after=150)
    start = wanted.warm_up("mincut_warm_up", "randint(10,20)").settings(shape, warming)
    return wanted.settings(shape, recipe, start=start)


def for_any_cut(wanted: Request) -> Settings:
    """Most of it is learned in a warm-up run on small graphs, where an update costs a third as much."""
    shape = wanted.changed(replace(_SHAPE, heads=8, variant=_FOR_CUTS))
    warming = replace(TIED, learning_rate=0.007, check_episodes=32, force_after=200, final_updates=1300)
    start = wanted.warm_up("any_cut_warm_up", "randint(10,20)").settings(shape, warming)
    recipe = replace(TIED, learning_rate=0.003, batch=16, check_episodes=16, final_updates=1400)
    return wanted.settings(replace(shape, labels=64, width=64, cells=160), recipe, start=start)


def for_symmetric_cut(wanted: Request) -> Settings:
    start = for_any_cut(replace(wanted, task="any_cut", budget=GROWING, changes={}))
    recipe = replace(TIED, learning_rate=0.003, batch=16, check_episodes=16, final_updates=1800)
    return wanted.settings(start.architecture, recipe, start=start)


def for_large_cut(wanted: Request) -> Settings:
    """A warm-up run comes first, on graphs of half the size."""
    shape = replace(_SHAPE, labels=64, width=64, cells=160, heads=8, units=32, variant=f"{_FOR_CUTS}, given edges")
    warming = replace(TIED, learning_rate=0.007, batch=8, check_episodes=32, force_after=200, final_updates=3000)
    fresh = replace(wanted, seed=wanted.seed + _CUT_PILOTS)
    start = fresh.warm_up("large_cut_warm_up", "randint(15,30)").settings(wanted.changed(shape), warming)
    recipe = replace(warming, learning_rate=0.0015, step_clip=10, final_updates=1100)
    return wanted.settings(replace(shape, labels=128, width=128, cells=310), recipe, start=start)
