"""python -m publishing.book: run the notebooks in order, then build the site into build/site."""

import argparse
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import nbformat
import pandas as pd

from dnc_src import InputError, get_profile, measurements, tables
from dnc_src.assignments import parse_assignments
from dnc_src.budget import parse_budgets
from dnc_src.commands import without_traceback
from dnc_src.paths import CHECKOUT, build_folder, write_atomically

from .notebooks import NOTEBOOKS, distribute, execute, shared_kernel


@contextmanager
def measuring_afresh() -> Iterator[None]:
    """Pass over earlier measurements, except those of an attempt that was interrupted or killed."""
    started = build_folder() / "measuring-since"
    if not started.exists():
        write_atomically(started, b"")
    os.environ["DNC_MEASURED_SINCE"] = str(started.stat().st_mtime)
    try:
        yield
    except InputError:  # the cause may be in the code, so its numbers are not to be trusted
        started.unlink()
        raise
    started.unlink()
    print(agreement(), file=sys.stderr)


def agreement() -> str:
    shipped = measurements.shipped()
    gaps = [
        abs(fresh["correct"] - int(shipped[fresh["key"]]["correct"])) / fresh["episodes"]
        for fresh in measurements.fresh()
        if fresh["key"] in shipped
    ]
    if not gaps:
        return "No fresh measurement has a shipped counterpart."
    return f"{gaps.count(0)} of {len(gaps)} fresh accuracies equal the shipped ones; largest gap {max(gaps):.1%}."


def _tidy(path: Path) -> None:
    """Fold the parameters away. Readers can download the notebook, so drop progress bars and local paths."""
    notebook = nbformat.read(path, as_version=4)
    notebook.metadata.pop("papermill")
    for cell in notebook.cells:
        if {"parameters", "injected-parameters"} & set(cell.metadata.tags):
            cell.metadata.tags.append("hide-input")
            cell.metadata.mystnb = {"code_prompt_show": "Show " + cell.metadata.tags[0].replace("-", " ")}
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    nbformat.write(notebook, path)


def tally(claims: pd.DataFrame) -> str:
    counts = ", ".join(f"{count} {verdict}" for verdict, count in claims.verdict.value_counts().items())
    return f"Of {len(claims)} claims: {counts}."


def write_pages(source: Path, shares: dict[Path, dict[str, Any]], profile: str, afresh: bool) -> None:
    build = build_folder()
    for stale in source, build / "claims", build / "figures":
        shutil.rmtree(stale, ignore_errors=True)
    shutil.copytree(CHECKOUT / "book", source)
    for name in "_config.yml", "_toc.yml", "CHANGELOG.md":
        shutil.copy(CHECKOUT / name, source)
    with shared_kernel() as kernel:
        for number, (notebook, parameters) in enumerate(shares.items(), 1):
            left = measurements.seconds_left() if afresh and profile == "published" else None
            estimate = f", with about {left / 60:.0f} min of measuring left" if left else ""
            print(f"[{number}/{len(shares)}] {notebook.name}{estimate}", file=sys.stderr)
            execute(kernel, notebook, source / notebook.name, parameters)
            _tidy(source / notebook.name)

    claims = pd.concat([pd.read_csv(path) for path in sorted((build / "claims").glob("*.csv"))], ignore_index=True)
    claims.to_csv(build / "claims.csv", index=False, float_format="%.4f")
    (source / "ledger.txt").write_text(
        f"Profile `{profile}`. {tally(claims)}\n\n{tables.ledger(claims)}\n", encoding="utf-8"
    )
    shutil.copytree(build / "figures", source / "figures")


def render(source: Path) -> Path:
    command = [
        str(Path(sys.executable).with_name("jupyter-book")),
        "build",
        str(source),
        "-W",
        "-n",
        "--keep-going",
        "-q",
    ]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        raise InputError(f"Jupyter Book failed:\n{result.stderr}")
    site = build_folder() / "site"
    shutil.rmtree(site, ignore_errors=True)
    return (source / "_build" / "html").rename(site) / "index.html"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="published")
    parser.add_argument("--afresh", action="store_true", help="measure everything again")
    parser.add_argument("--budgets", default="", help="such as '10, n, 2*n'")
    parser.add_argument("--seeds", default="", help="such as '0, 1, 2'")
    parser.add_argument("--parameters", default="", help="NAME=VALUE pairs for the notebooks, separated by spaces")
    options, start = parser.parse_args(arguments), time.monotonic()
    with without_traceback():
        parameters = {"profile": options.profile}
        if options.budgets:
            parameters["budgets"] = ", ".join(map(str, parse_budgets(options.budgets)))
        seeds = [f"seeds=[{','.join(options.seeds.replace(',', ' ').split())}]"] if options.seeds else []
        parameters |= parse_assignments(seeds + options.parameters.split())
        get_profile(parameters["profile"])
        shares = distribute(NOTEBOOKS, parameters)
        with measuring_afresh() if options.afresh else nullcontext():
            write_pages(build_folder() / "pages", shares, parameters["profile"], options.afresh)
        index = render(build_folder() / "pages")
    print(f"Built in {time.monotonic() - start:.0f} s. Open {index.as_uri()}")


if __name__ == "__main__":
    main()
