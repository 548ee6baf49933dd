"""python -m publishing.ship: rebuild the published book, and copy what it used into data/ and the README."""

import json
import re
import shutil

import pandas as pd

from dnc_src import measurements, store, tables
from dnc_src.paths import CHECKOUT, SHIPPED, build_folder
from dnc_src.settings import Settings

from . import book

RUNS = [Settings.of("shortest_path", budget, 0, "published") for budget in ("10", "n")]


def results_text() -> str:
    bench = json.loads((SHIPPED / "bench.json").read_bytes())
    speed = (
        "On a CPU, a training step is {train_speedup:.1f} times as fast as the PyPI package `dnc`, "
        "in 1/{memory_ratio:.0f} of its memory (`make bench`)."
    )
    return f"{tables.ledger(pd.read_csv(build_folder() / 'claims.csv'))}\n\n{speed.format(**bench)}"


def update_readme() -> None:
    readme = CHECKOUT / "README.md"
    block = re.compile(r"(<!-- results.*?\n).*(<!-- end of results)", re.DOTALL)
    text = block.sub(lambda marks: f"{marks[1]}{results_text()}\n{marks[2]}", readme.read_text(encoding="utf-8"))
    readme.write_text(text, encoding="utf-8")


def main() -> None:
    build = build_folder()
    for run in RUNS:
        if own := store.finished_folder(run, shipped=False):
            shutil.copytree(own, SHIPPED / "runs" / run.name, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
    if (build / "bench.json").exists():
        shutil.copy(build / "bench.json", SHIPPED)

    book.main(["--afresh"])
    table = pd.DataFrame(measurements.fresh(), dtype=object).sort_values("key")
    table = table[table.run.isin([run.name for run in RUNS])]
    table[sorted(table.columns, key=lambda name: (name == "outcomes", name))].to_csv(
        measurements.SHIPPED_FILE, index=False
    )
    shutil.copy(build / "figures" / "figure_1a.png", SHIPPED)
    update_readme()


if __name__ == "__main__":
    main()
