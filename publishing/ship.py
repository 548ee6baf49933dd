"""python -m publishing.ship: rebuild the published book, and copy what it used into data/ and the README."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd

from dnc_src import measurements, store, tables
from dnc_src.paths import CHECKOUT, SHIPPED, build_folder
from dnc_src.settings import Settings

from . import book

HEADLINES = "1a-lead", "u-1a", "3b-plateau", "u-3b", "4a-linear", "5-constant", "t1-n", "t2-n", "s-guess"
_EXTENSION = """**Beyond the paper.** Our own equivariant controller, which is not the paper's model, trains in minutes
on graphs of up to 75 edges and paths of up to 5. At 600 edges the paper has over 15%. Whole answers right, as the
median of three seeds and then each:"""


def results_text() -> str:
    bench = json.loads((SHIPPED / "bench.json").read_bytes())
    speed = (
        "On a CPU, a training step is {train_speedup:.1f} times as fast as the PyPI package `dnc`, "
        "in 1/{memory_ratio:.0f} of its memory (`make bench`)."
    )
    claims = pd.read_csv(build_folder() / "claims.csv", index_col="id")
    extension = (build_folder() / "figures" / "equivariant.txt").read_text(encoding="utf-8")
    parts = f"{book.tally(claims)} Among them:", tables.ledger(claims.loc[list(HEADLINES)]), _EXTENSION, extension
    return "\n\n".join([*parts, speed.format(**bench)])


def update_readme() -> None:
    readme = CHECKOUT / "README.md"
    block = re.compile(r"(<!-- results.*?\n).*(<!-- end of results)", re.DOTALL)
    text = block.sub(lambda marks: f"{marks[1]}{results_text()}\n{marks[2]}", readme.read_text(encoding="utf-8"))
    readme.write_text(text, encoding="utf-8")


def copy_runs(names: set[str]) -> None:
    """Make data/runs hold these runs and the runs that they start from, and no others."""
    shipped, own = SHIPPED / "runs", build_folder() / "runs"

    def source(name: str) -> Path:
        return (own if (own / name / store.WEIGHTS).exists() else shipped) / name

    def with_its_starts(run: Settings | None) -> list[str]:
        return [run.name, *with_its_starts(run.start)] if run else []

    names = {each for name in names for each in with_its_starts(store.read(source(name) / store.WEIGHTS).settings)}
    for name in names:
        if source(name).parent == own:
            shutil.copytree(own / name, shipped / name, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
    for folder in shipped.iterdir():
        if folder.name not in names:
            shutil.rmtree(folder)


def main() -> None:
    build = build_folder()
    for benchmark in build / "bench.json", build / "bench_processors.json", build / "routes.json":
        if benchmark.exists():
            shutil.copy(benchmark, SHIPPED)
    book.main(["--afresh"])
    table = pd.DataFrame(measurements.fresh(), dtype=object).sort_values("key")
    copy_runs(set(table.run))
    columns = sorted(table.columns, key=lambda name: (name == "outcomes", name))
    table[columns].to_csv(measurements.SHIPPED_FILE, index=False)
    shutil.copy(build / "figures" / "figure_1a.png", SHIPPED)
    update_readme()


if __name__ == "__main__":
    main()
