"""Eight more systems of the survey, which see a whole problem at once. Each file has a system and its tasks."""

from dataclasses import replace
from functools import partial
from typing import Any, NoReturn

from dnc_src.config.recipe import Recipe
from dnc_src.config.registry import SETUPS, register_processor, register_recipe
from dnc_src.config.request import Request
from dnc_src.errors import InputError
from dnc_src.models.architecture import Architecture
from dnc_src.models.processor import Processor
from dnc_src.tasks import Task, register_task

from . import alignment, associative, counting, glsearch, graph_memory, modules, neurocoder, relational, subgraphs

SEEDS = 5
TASKS: dict[str, Task] = {}
PROCESSORS: dict[str, tuple[type[Processor], str]] = {  # with the title that tables and plots use
    "correlation_matrix": (associative.CorrelationMatrix, "Correlation matrix"),
    "hopfield": (associative.Hopfield, "Hopfield network"),
    "rule_memory": (associative.RuleMemory, "Rule memory"),
    "rrn": (relational.RecurrentRelational, "Relational network"),
    "graph_memory": (graph_memory.GraphMemory, "Memory of graphs"),
    "flat_graphs": (graph_memory.FlatGraphs, "No memory"),
    "module_network": (modules.ModuleNetwork, "Module network"),
    "monolithic": (modules.Monolithic, "Monolithic network"),
    "neurocoder": (neurocoder.Neurocoder, "Neurocoder"),
    "perceptron": (neurocoder.Perceptron, "Perceptron"),
    "dnf_network": (counting.CountingNetwork, "DNF network"),
    "glsearch": (glsearch.GLSearch, "GLSearch"),
    "object_mlp": (alignment.ObjectPerceptron, "MLP"),
    "deep_sets": (alignment.DeepSets, "Deep Sets"),
    "gnn": (alignment.PairNetwork, "GNN"),
    "exhaustive_search": (alignment.ExhaustiveSearch, "Exhaustive search"),
}
_SHAPE = Architecture(labels=128, cells=10, width=1, heads=1, units=32)
_RECIPE = Recipe(
    optimiser="soap",
    learning_rate=0.006,
    weight_decay=0.01,
    batch=64,
    beta=1,
    sampling="uniform",
    warm_up_updates=30,
    check_every=100,
    check_episodes=32,
    promote_above=1,  # never early
    force_after=300,
    final_updates=600,
    decay_share=0.6,
)


def _changed[Part: (Architecture, Recipe)](part: Part, changes: dict[str, Any]) -> Part:
    return replace(part, **{name: value for name, value in changes.items() if name in vars(part)})


def _train(processor: str, task: Task, budgets: str, seeds: int = SEEDS, **changes: Any) -> None:
    settings = partial(Request.settings, architecture=_changed(_SHAPE, changes), recipe=_changed(_RECIPE, changes))
    register_recipe(processor, settings, task.name, dict.fromkeys(budgets.split(), seeds), budgets.split()[-1])
    register_task(TASKS.setdefault(task.name, task))


def _refuse(wanted: Request) -> NoReturn:
    own = [task for processor, task in SETUPS if processor == wanted.processor and task]
    raise InputError(f"the processor {wanted.processor!r} takes only {' or '.join(own)}, and not {wanted.task}")


def register_reasoners() -> None:
    for name, (processor, _) in PROCESSORS.items():
        register_processor(name, processor)
        register_recipe(name, _refuse)

    at_once = {"batch": 2, "check_episodes": 2, "final_updates": 1}
    _train("correlation_matrix", associative.Pairs("pairs", "Pairs", (32, 32)), "1", **at_once)
    _train("hopfield", associative.Patterns("patterns", "Patterns", (32, 32)), "2", **at_once)
    _train("rule_memory", associative.Rules("rules", "Rules", (16, 16)), "1", **at_once)

    _train("rrn", relational.PrettyClevr(), "1 4", final_updates=1200)

    two_graphs = graph_memory.TwoGraphs("two_graphs", "Two graphs", (6, 10))
    _train("graph_memory", two_graphs, "5", batch=32, units=24)
    _train("flat_graphs", two_graphs, "0", batch=32, units=64)

    shapes = modules.Shapes("shapes", "Shapes", (0, 0), (0, 1), (0, 2))
    _train("module_network", shapes, "8", batch=48, final_updates=400)
    _train("monolithic", shapes, "8", batch=48, final_updates=400)

    in_turn: dict[str, Any] = {"optimiser": "adam", "learning_rate": 0.0005, "batch": 32, "decay_share": 0}
    in_turn |= {"force_after": 100, "final_updates": 100}
    _train("neurocoder", neurocoder.InTurn(), "10", seeds=12, cells=50, **in_turn)
    _train("perceptron", neurocoder.InTurn(), "0", seeds=12, units=695, **in_turn)
    curve = neurocoder.Piecewise("piecewise", "Piecewise curve", (1, 1))
    _train("neurocoder", curve, "4", cells=50, variant="numeric,recurrent")

    _train(
        "dnf_network",
        counting.Counting("dnf", "DNF counting", (10, 30)),
        "randint(2,4)",
        batch=16,
        units=24,
        final_updates=1400,
    )

    pairs = subgraphs.CommonSubgraph("common_subgraph", "Common subgraph", (6, 9))
    _train("glsearch", pairs, "learned", batch=4, check_episodes=4, units=24, final_updates=400)

    longer: dict[str, Any] = {"learning_rate": 0.01, "final_updates": 1500}
    longest = {"final_updates": 3000, "batch": 48}
    subset_sum = alignment.SubsetSum("subset_sum", "Subset sum", (5, 5))
    for task, rounds, changes in (
        (alignment.Range("value_range", "Range of values", (10, 10)), "1", {"variant": "numeric"}),
        (alignment.Farthest("farthest_pair", "Farthest pair", (8, 8)), "1", {}),
        (alignment.Monsters("monsters", "Least cost", (6, 6)), "3", {"variant": "numeric"}),
        (subset_sum, "1", longest),
    ):
        for name in "object_mlp", "deep_sets", "gnn":
            _train(name, task, rounds, **longer | changes)
    _train("exhaustive_search", subset_sum, "1", **longer | longest)
