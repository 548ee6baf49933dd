"""python -m publishing.book: run the notebooks, then build the site into build/site."""

import argparse
import itertools
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Any

import nbformat
from jupyter_client import KernelManager

from dnc_src import InputError, get_profile
from dnc_src.paths import CHECKOUT, write_atomically
from dnc_src.shell import parse_assignments, without_traceback
from dnc_src.tasks.budget import parse_budgets

from . import site
from .afresh import measuring_afresh, seconds_left
from .notebooks import NOTEBOOKS, distribute, execute, shared_kernel

_TRAINS_ALL = CHECKOUT / "notebooks" / "35_costs.ipynb"  # it goes first where two could want the same missing run


def commit() -> str:
    if not (CHECKOUT / ".git").exists():
        return "a copy without git history"
    command = ["git", "describe", "--always", "--dirty= (edited)"]
    return f"commit {subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True).stdout.strip()}"


def chosen_notebooks(only: str) -> list[Path]:
    if not (chosen := [notebook for notebook in NOTEBOOKS if only.strip().lower() in notebook.name]):
        raise InputError(f"no notebook's name contains {only!r}; try a part such as fig03, tab01 or equivariant")
    return chosen


def run_notebooks(shares: dict[Path, dict[str, Any]], parameters: dict[str, Any], estimate: bool, kernels: int) -> None:
    """Each replaces its earlier result only once it has run to the end."""
    built, numbers = {"commit": commit(), "parameters": parameters}, itertools.count(1)
    waiting = dict.fromkeys(shares, True)
    site.executed_folder().mkdir(parents=True, exist_ok=True)

    def run(kernel: KernelManager, notebook: Path) -> None:
        running = site.executed_folder() / f"running_{notebook.name}"
        left = seconds_left() if estimate else None
        note = f", with about {left / 60:.0f} min of measuring left" if left else ""
        sys.stderr.write(f"[{next(numbers)}/{len(shares)}] {notebook.name}{note}\n")  # `print` would mix two lines
        execute(kernel, notebook, running, shares[notebook])
        result = nbformat.read(running, as_version=4)
        result.metadata.built = built
        write_atomically(site.executed_folder() / notebook.name, nbformat.writes(result).encode())
        running.unlink()

    def work_through(kernel: KernelManager, order: Iterable[Path]) -> None:
        try:
            for notebook in order:
                if waiting.pop(notebook, False):  # in one step, so only one kernel gets it
                    run(kernel, notebook)
        finally:  # a failure stops the other kernel too
            waiting.clear()

    with ThreadPoolExecutor(kernels) as pool, ExitStack() as started:  # an interrupt ends the kernels first
        # A thread that spins while it waits for work would take a core from the other kernel.
        environment = {"DNC_FIGURES": str(site.plots_folder()), "OMP_WAIT_POLICY": "PASSIVE"}
        lanes = [started.enter_context(shared_kernel(**environment)) for _ in range(kernels)]
        if kernels > 1 and waiting.pop(_TRAINS_ALL, False):
            run(lanes[0], _TRAINS_ALL)
        # Neighbours share their models and measurements, so a second kernel starts from the far end.
        list(pool.map(work_through, lanes, (shares, reversed(shares))))


def parameters_of(options: argparse.Namespace) -> dict[str, Any]:
    parameters = {"profile": options.profile}
    if options.budgets:
        parameters["budgets"] = ", ".join(map(str, parse_budgets(options.budgets)))
    seeds = [f"seeds=[{','.join(options.seeds.replace(',', ' ').split())}]"] if options.seeds else []
    parameters |= parse_assignments(
        seeds + re.split(r"\s+(?=\w+\s*=)", options.parameters.strip()) * bool(options.parameters.strip())
    )
    get_profile(parameters["profile"])
    return parameters


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="published")
    parser.add_argument("--afresh", action="store_true", help="measure everything again")
    parser.add_argument("--only", default="", help="run the notebooks whose names contain this, and keep other pages")
    parser.add_argument("--budgets", default="", help="such as '10, n, 2*n'")
    parser.add_argument("--seeds", default="", help="such as '0, 1, 2'")
    parser.add_argument("--parameters", default="", help="NAME=VALUE pairs for the notebooks, separated by spaces")
    options, start = parser.parse_args(arguments), time.monotonic()
    with without_traceback():
        parameters = parameters_of(options)
        shares = distribute(chosen_notebooks(options.only), parameters)
        if whole := len(shares) == len(NOTEBOOKS):
            shutil.rmtree(site.workspace(), ignore_errors=True)
        with measuring_afresh(repr(parameters)) if options.afresh else nullcontext():
            usual = whole and parameters == {"profile": "published"}
            # Much of a notebook's work is on one core. With other parameters, two might train the same run.
            run_notebooks(shares, parameters, usual and options.afresh, kernels=2 if usual else 1)
        site.assemble()
        index = site.render()
    print(f"Built in {time.monotonic() - start:.0f} s. Open {index.as_uri()}")


if __name__ == "__main__":
    main()
