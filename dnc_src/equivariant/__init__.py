"""Our extension, and not the paper's model: a per-label controller that learns to search, and when to stop."""

from dnc_src.config.registry import register_processor, register_recipe
from dnc_src.runs.model import Model, load
from dnc_src.tasks import register_task

from .any_cut import AnyCut, AnyCutWarmUp, SymmetricCut
from .any_path import AnyPath, AnyPathWarmUp
from .large_cut import LargeCut, LargeCutWarmUp
from .model import Equivariant
from .recipes import (
    DIFFUSING,
    GROWING,
    RANDOM,
    for_any_cut,
    for_any_path,
    for_cuts,
    for_large_cut,
    for_paths,
    for_symmetric_cut,
)

for kind in AnyPath, AnyPathWarmUp, AnyCut, AnyCutWarmUp, SymmetricCut, LargeCut, LargeCutWarmUp:
    register_task(kind())
register_processor("equivariant", Equivariant)
register_recipe("equivariant", for_paths)
register_recipe("equivariant", for_paths, "shortest_path", {"10": 3, "n": 3, RANDOM: 3, "learned": 3}, "learned")
register_recipe("equivariant", for_cuts, "mincut", {"25": 3, "n": 1, "V*n": 1}, "25")
register_recipe("equivariant", for_any_path, "any_path", {"90": 12}, "90")
register_recipe("equivariant", for_any_cut, "any_cut", {GROWING: 3}, GROWING)
register_recipe("equivariant", for_large_cut, "large_cut", {DIFFUSING: 12}, DIFFUSING)
register_recipe("equivariant", for_symmetric_cut, "symmetric_cut", {GROWING: 3}, GROWING)

BEST = {"shortest_path": ("any_path", 0), "mincut": ("symmetric_cut", 1)}  # the task and seed; see 64_any_graph.ipynb


def best_model(task: str) -> Model:
    """The shipped model that is most often right on users' graphs."""
    trained_on, seed = BEST[task]
    return load(trained_on, seed=seed, processor="equivariant")
