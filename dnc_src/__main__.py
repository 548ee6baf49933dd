"""python -m dnc_src train|evaluate|solve|compare|runs"""

import argparse
import sys
from pathlib import Path
from typing import Any

from . import Model, evaluate, load, read_graph
from .config.registry import PROCESSORS, book_subjects, default_budget, grid
from .config.settings import Settings
from .equivariant import BEST, best_model
from .errors import InputError
from .paths import figures_folder
from .runs import store
from .runs.behaviour import stamped
from .runs.model import train_missing
from .shell import parse_assignments, without_traceback
lazy from .comparison import compare


def _numbers(text: str) -> list[int]:
    return [int(word) for word in text.replace(",", " ").split()]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m dnc_src", description="Train, measure and query DNCs.")
    commands = parser.add_subparsers(required=True)

    def command(run: Any) -> argparse.ArgumentParser:
        new = commands.add_parser(run.__name__.strip("_"), help=run.__doc__, description=run.__doc__)
        new.set_defaults(run=run)
        new.add_argument(
            "--profile", default="published", help="smoke, quick, published, unshared or paper (default: %(default)s)"
        )
        new.add_argument("--processor", help=f"{', '.join(PROCESSORS)} (default: dnc)")
        new.add_argument(
            "--set",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="change a setting of the profile",
        )
        return new

    train = command(_train)
    train.add_argument("task", nargs="*", help="one or more, such as shortest_path and mincut")
    train.add_argument("--budget", help="one or more, such as '10, n' (default: the processor's)")
    train.add_argument("--seed", type=_numbers, help="one or more, such as '0, 1, 2' (default: 0)")
    train.add_argument("--book", action="store_true", help="default to the tasks, budgets and seeds that the book uses")
    train.add_argument("--executor", default="local", help="local or slurm")
    train.add_argument("--workers", type=int, help="local runs at a time (default: one per core)")
    train.add_argument("--slurm", action="append", default=[], metavar="NAME=VALUE", help="such as time=600")
    train.add_argument("--ignore-shipped", action="store_true", help="train even a run that is shipped")

    measure, solve = command(_evaluate), command(_solve)
    measure.add_argument("task")
    measure.add_argument("--edges", type=_numbers, nargs="+", help="graph sizes (default: the last lesson)")
    measure.add_argument("--lengths", type=_numbers, help="path lengths, such as '5, 15', in place of sizes")
    measure.add_argument("--episodes", type=int, default=500)
    measure.add_argument("--sampling", help="uniform or length_first")
    solve.add_argument("file", type=Path, help="a table with a row for each edge, or GraphML, GML, GEXF and more")
    solve.add_argument("--task", default="shortest_path")
    solve.add_argument("--source")
    solve.add_argument("--target")
    solve.add_argument("--header", action=argparse.BooleanOptionalAction, help="whether a table has a header row")
    solve.add_argument("--columns", nargs=2, default=(), metavar="HEADING", help="of an edge's ends in a table")
    solve.add_argument("--undirected", action="store_true", help="ignore the directions of edges")
    solve.add_argument(
        "--plot", nargs="?", const="answer.png", type=Path, metavar="FILE", help="draw the answer, as PNG, SVG or PDF"
    )
    for each in measure, solve:
        each.add_argument("--budget", help="the budget that the model was trained with (default: the processor's)")
        each.add_argument("--seed", type=int, help="the seed that the model was trained with (default: 0)")
        each.add_argument("--test-budget", help="the budget to run it with (default: the same)")

    side_by_side = command(_compare)
    side_by_side.add_argument("task")
    side_by_side.add_argument("--budget", required=True, help="two or more, such as '10, n, 2*n'")
    side_by_side.add_argument("--seed", type=_numbers, help="such as '0, 1, 2' (default: those shipped, or else eight)")
    side_by_side.add_argument("--edges", type=_numbers, help="graph sizes, such as '75, 110, 150'")
    for each in measure, solve, side_by_side:
        each.add_argument("--cells", type=int)
        each.add_argument("--temperature", type=float, default=1.0)
    commands.add_parser("runs", help=_runs.__doc__, description=_runs.__doc__).set_defaults(run=_runs)
    return parser


def _train(options: argparse.Namespace) -> None:
    """Train, resume or reuse runs, and print their folders."""
    seeds = options.seed or (None if options.book else 0)
    processor, changes = options.processor or "dnc", parse_assignments(options.set)
    subjects = [(processor, task) for task in options.task]
    if options.book and not subjects:
        whole = not (options.budget or options.processor)
        subjects = [each for each in book_subjects(options.profile) if whole or each[0] == processor]
    if not subjects:
        raise InputError("give at least one task")
    runs: list[Settings] = []
    for name, task in subjects:
        budgets = options.budget or (None if options.book else default_budget(task, name))
        runs += map(stamped, grid(task, budgets, seeds, options.profile, name, **changes))
    slurm = parse_assignments(options.slurm)
    train_missing(runs, options.executor, options.workers, slurm, reuse_shipped=not options.ignore_shipped)
    print(*map(store.finished_folder, runs), sep="\n")


def _load(options: argparse.Namespace) -> Model:
    return load(
        options.task,
        options.budget or None,
        options.seed or 0,
        options.profile,
        options.processor or "dnc",
        **parse_assignments(options.set),
    )


def _running(options: argparse.Namespace) -> dict[str, Any]:
    return {"cells": options.cells, "temperature": options.temperature, "budget": options.test_budget}


def _evaluate(options: argparse.Namespace) -> None:
    """Print a model's accuracy as CSV."""
    model, running = _load(options), _running(options)
    edges = options.edges and [size for sizes in options.edges for size in sizes]
    table = evaluate(
        model, edges, lengths=options.lengths, episodes=options.episodes, sampling=options.sampling, **running
    )
    table.to_csv(sys.stdout, index=False, float_format="%.4g")


def _solve(options: argparse.Namespace) -> None:
    """Print a model's answer for a graph file, and whether it is right."""
    named = options.processor or options.budget or options.set or options.profile != "published"
    best = not named and options.seed is None and options.task in BEST
    model = best_model(options.task) if best else _load(options)
    graph = read_graph(options.file, options.header, options.columns)
    graph = graph.to_undirected() if options.undirected else graph
    answer = model.solve(graph, options.source, options.target, **_running(options))
    print(f"model: {model.settings.processor}, {model.settings}, profile {options.profile}", file=sys.stderr)

    def spelled(edges: list[Any]) -> str:
        each = (" - ".join("(no node)" if node is None else node for node in edge) for edge in edges)
        return ", ".join(each) or "no edge"

    print(f"answer: {spelled(answer.edges)}{'' if answer.ended else ' (with no terminator)'}")
    weighted = any(data.keys() - {"id", "label"} for *_, data in graph.edges(data=True))
    verdict = ("right" if answer.correct else "wrong") + " without weights, where each edge counts as one" * weighted
    print(verdict if answer.correct else f"{verdict}; a right answer is: {spelled(answer.exact)}")
    if options.plot:
        answer.save_plot(options.plot)
        print(f"drawn in {options.plot}", file=sys.stderr)


def _compare(options: argparse.Namespace) -> None:
    """Train what is missing, and say which budget generalises better."""
    measuring = {"edges": options.edges, "cells": options.cells, "temperature": options.temperature}
    models = options.task, options.budget, options.seed, options.profile, options.processor or "dnc"
    print(compare(*models, **measuring | parse_assignments(options.set)))
    print(f"The plot and its numbers are in {figures_folder() / 'compare'}.png, .svg and .csv", file=sys.stderr)


def _runs(options: argparse.Namespace) -> None:
    """List your stored runs, each with the folder that `Model(folder)` opens."""
    for path, run in store.user_runs().items():
        if isinstance(run, InputError):
            print(f"note: {run}", file=sys.stderr)
        else:
            state = "finished" if path.name == store.WEIGHTS else "unfinished"
            print(path.parent, state, run.settings.processor, run.settings, sep="\t")


def main(arguments: list[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    with without_traceback():
        options.run(options)


if __name__ == "__main__":
    main()
