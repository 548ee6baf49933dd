"""python -m publishing.retrain: train every shipped run again, from the settings that it records."""

import argparse

from dnc_src.paths import CHECKOUT, SHIPPED, build_folder
from dnc_src.runs import store
from dnc_src.runs.behaviour import stamped
from dnc_src.runs.model import train_missing
from dnc_src.shell import without_traceback

from .notebooks import execute, shared_kernel

_WITH_ITS_OWN_TASK = CHECKOUT / "notebooks" / "53_add_a_task.ipynb"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--executor", default="local", help="local or slurm")
    executor = parser.parse_args(arguments).executor
    runs = [store.read(path).settings for path in sorted(SHIPPED.glob(f"runs/*/{store.WEIGHTS}"))]
    with without_traceback():
        train_missing([stamped(run) for run in runs if not run.fingerprint], executor, reuse_shipped=False)
        with shared_kernel() as kernel:
            execute(kernel, _WITH_ITS_OWN_TASK, build_folder() / _WITH_ITS_OWN_TASK.name, {"reuse_shipped": False})
    print(f"{len(runs)} runs are in {build_folder() / 'runs'}")


if __name__ == "__main__":
    main()
