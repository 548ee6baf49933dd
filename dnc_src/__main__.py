"""python -m dnc_src train|evaluate|solve|runs"""

import argparse
import sys
from pathlib import Path
from typing import Any

from . import Model, evaluate, load, read_graph
from .config.registry import PROCESSORS, book_subjects, grid
from .equivariant import BEST_FOR_PATHS
from .errors import InputError
from .runs import store
from .runs.behaviour import stamped
from .runs.model import train_missing
from .shell import parse_assignments, without_traceback


def _numbers(text: str) -> list[int]:
    return [int(word) for word in text.replace(",", " ").split()]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m dnc_src", description="Train, measure and query DNCs.")
    commands = parser.add_subparsers(required=True)

    def command(run: Any, profile: str) -> argparse.ArgumentParser:
        new = commands.add_parser(run.__name__.strip("_"), help=run.__doc__, description=run.__doc__)
        new.set_defaults(run=run)
        new.add_argument(
            "--profile", default=profile, help="smoke, quick, published, unshared or paper (default: %(default)s)"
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

    train = command(_train, "quick")
    train.add_argument("task", nargs="*", help="one or more, such as shortest_path and mincut")
    train.add_argument("--budget", help="one or more, such as '10, n' (default: n)")
    train.add_argument("--seed", type=_numbers, help="one or more, such as '0, 1, 2' (default: 0)")
    train.add_argument("--book", action="store_true", help="default to the tasks, budgets and seeds that the book uses")
    train.add_argument("--executor", default="local", help="local or slurm")
    train.add_argument("--workers", type=int, help="local runs at a time (default: one per core)")
    train.add_argument("--slurm", action="append", default=[], metavar="NAME=VALUE", help="such as time=600")
    train.add_argument("--ignore-shipped", action="store_true", help="train even a run that is shipped")

    measure, solve = command(_evaluate, "published"), command(_solve, "published")
    measure.add_argument("task")
    measure.add_argument("--edges", type=_numbers, nargs="+", help="graph sizes (default: the last lesson)")
    measure.add_argument("--lengths", type=_numbers, help="path lengths, such as '5, 15', in place of sizes")
    measure.add_argument("--episodes", type=int, default=500)
    measure.add_argument("--sampling", help="uniform or length_first")
    solve.add_argument("file", type=Path, help="GraphML, GML, or a table with a row for each edge")
    solve.add_argument("--task", default="shortest_path")
    solve.add_argument("--source")
    solve.add_argument("--target")
    solve.add_argument("--header", action=argparse.BooleanOptionalAction, help="whether a table has a header row")
    solve.add_argument("--columns", nargs=2, default=(), metavar="HEADING", help="of an edge's ends in a table")
    solve.add_argument("--undirected", action="store_true", help="ignore the directions in a GraphML or GML file")
    solve.add_argument(
        "--plot", nargs="?", const="answer.png", type=Path, metavar="FILE", help="draw the answer, as PNG, SVG or PDF"
    )
    for each in measure, solve:
        each.add_argument("--budget", help="the budget that the model was trained with (default: n)")
        each.add_argument("--seed", type=int, default=0, help="the seed that the model was trained with")
        each.add_argument("--test-budget", help="the budget to run it with (default: the same)")
        each.add_argument("--cells", type=int)
        each.add_argument("--temperature", type=float, default=1.0)
    commands.add_parser("runs", help=_runs.__doc__, description=_runs.__doc__).set_defaults(run=_runs)
    return parser


def _train(options: argparse.Namespace) -> None:
    """Train, resume or reuse runs, and print their folders."""
    budgets, seeds = options.budget or (None if options.book else "n"), options.seed or (None if options.book else 0)
    processor, changes = options.processor or "dnc", parse_assignments(options.set)
    subjects = [(processor, task) for task in options.task]
    if options.book and not subjects:
        whole = not (options.budget or options.processor)
        subjects = [each for each in book_subjects(options.profile) if whole or each[0] == processor]
    if not subjects:
        raise InputError("give at least one task")
    runs = [*map(stamped, grid(task, budgets, seeds, options.profile, name, **changes)) for name, task in subjects]
    slurm = parse_assignments(options.slurm)
    train_missing(runs, options.executor, options.workers, slurm, reuse_shipped=not options.ignore_shipped)
    print(*map(store.finished_folder, runs), sep="\n")


def _load(options: argparse.Namespace) -> tuple[Model, dict[str, Any]]:
    model = load(
        options.task,
        options.budget or "n",
        options.seed,
        options.profile,
        options.processor or "dnc",
        **parse_assignments(options.set),
    )
    return model, {"cells": options.cells, "temperature": options.temperature, "budget": options.test_budget}


def _evaluate(options: argparse.Namespace) -> None:
    """Print a model's accuracy as CSV."""
    model, running = _load(options)
    edges = options.edges and [size for sizes in options.edges for size in sizes]
    table = evaluate(
        model, edges, lengths=options.lengths, episodes=options.episodes, sampling=options.sampling, **running
    )
    table.to_csv(sys.stdout, index=False, float_format="%.4g")


def _solve(options: argparse.Namespace) -> None:
    """Print a model's answer for a graph file, and whether it is right."""
    named = options.processor or options.budget or options.set or options.seed or options.profile != "published"
    if options.task == "shortest_path" and not named:
        options.processor, options.budget = BEST_FOR_PATHS
    model, running = _load(options)
    graph = read_graph(options.file, options.header, options.columns)
    graph = graph.to_undirected() if options.undirected else graph
    answer = model.solve(graph, options.source, options.target, **running)
    print(f"model: {model.settings.processor}, {model.settings}, profile {options.profile}", file=sys.stderr)

    def spelled(edges: list[Any]) -> str:
        return ", ".join(" - ".join("(no node)" if node is None else node for node in edge) for edge in edges)

    print(f"answer: {spelled(answer.edges)}{'' if answer.ended else ' (with no terminator)'}")
    print("right" if answer.correct else f"wrong; a right answer is: {spelled(answer.exact)}")
    if options.plot:
        answer.save_plot(options.plot)
        print(f"drawn in {options.plot}", file=sys.stderr)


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
