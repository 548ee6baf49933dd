"""python -m publishing.ship: rebuild the published book, and copy what it used into data/ and the README."""

import gzip
import json
import re
import shutil
from pathlib import Path

import pandas as pd

from dnc_src.config.settings import Settings
from dnc_src.evaluation import measurements
from dnc_src.paths import CHECKOUT, SHIPPED, build_folder, write_atomically
from dnc_src.runs import store

from . import book, site

_SPEED = (
    "On a CPU, a training step of our DNC layer is {train_speedup:.1f} times as fast as the PyPI package `dnc`, "
    "in 1/{memory_ratio:.0f} of its memory (`make bench`)."
)


def update_readme(readme: Path, data: Path) -> None:
    answer, tally = (
        (site.workspace() / f"{name}.txt").read_text(encoding="utf-8").strip() for name in ("answer", "tally")
    )
    speed = _SPEED.format(**json.loads((data / "bench.json").read_bytes()))
    results = f"{answer}\n{tally}\n\n{speed}"
    block = re.compile(r"(<!-- results.*?\n).*(<!-- end of results)", re.DOTALL)
    text = block.sub(lambda marks: f"{marks[1]}{results}\n{marks[2]}", readme.read_text(encoding="utf-8"))
    write_atomically(readme, text.encode())


def copy_runs(names: set[str], data: Path) -> None:
    """Make data/runs hold these runs and the runs that they start from, and no others."""
    shipped, own = data / "runs", build_folder() / "runs"

    def source(name: str) -> Path:
        return (own if (own / name / store.WEIGHTS).exists() else shipped) / name

    def with_its_starts(run: Settings | None) -> list[str]:
        return [run.name, *with_its_starts(run.start)] if run else []

    names = {*with_its_starts(store.read(source(name) / store.WEIGHTS).settings) for name in names}
    for name in names:
        if source(name).parent == own:
            shutil.copytree(own / name, shipped / name, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
    for folder in shipped.glob("*/"):
        if folder.name not in names:
            shutil.rmtree(folder)


def copy_results(data: Path, readme: Path) -> None:
    """From the latest build, which must have measured afresh in this process."""
    table = pd.DataFrame(measurements.fresh(), dtype=object).drop(columns="time").sort_values(["run", "key"])
    copy_runs(set(table.run), data)
    text = table.sort_index(axis="columns").to_csv(index=False)
    write_atomically(data / measurements.SHIPPED_FILE.name, gzip.compress(text.encode()))
    shutil.copy(site.plots_folder() / f"{site.HEADLINE}.svg", data)
    update_readme(readme, data)


def main() -> None:
    for results in *build_folder().glob("bench*.json"), *build_folder().glob("routes.json"):
        shutil.copy(results, SHIPPED)
    book.main(["--afresh"])
    copy_results(SHIPPED, CHECKOUT / "README.md")


if __name__ == "__main__":
    main()
