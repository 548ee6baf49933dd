"""Our extension, and not the paper's model: a per-label controller that learns to search, and when to stop."""

from dnc_src.config.registry import register_processor, register_recipe

from .model import Equivariant
from .recipes import RANDOM, for_cuts, for_paths

register_processor("equivariant", Equivariant)
register_recipe("equivariant", for_paths)
register_recipe("equivariant", for_paths, "shortest_path", {"10": 3, "n": 3, RANDOM: 3, "learned": 3}, "learned")
register_recipe("equivariant", for_cuts, "mincut", {"25": 3, "n": 1, "V*n": 1}, "25")
