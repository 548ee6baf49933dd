"""Runs notebooks with papermill, failing where papermill would only warn."""

import ast
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client import KernelManager

from dnc_src import InputError
from dnc_src.paths import CHECKOUT

NOTEBOOKS = sorted((CHECKOUT / "notebooks").glob("*.ipynb"))


def parameter_names(notebook: Path) -> set[str]:
    """papermill's own reading drops any line that has a second equals sign."""
    cells = [
        cell for cell in nbformat.read(notebook, as_version=4).cells if "parameters" in cell.metadata.get("tags", ())
    ]
    try:
        nodes = [*ast.walk(ast.parse(cell.source)) for cell in cells]
    except SyntaxError as error:
        raise InputError(f"the parameters of {notebook.name} are not Python: {error}") from None
    return {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}


def distribute(notebooks: Sequence[Path], parameters: dict[str, Any]) -> dict[Path, dict[str, Any]]:
    """Each notebook's share of the parameters. A name that none of them has is an error."""
    accepted = {notebook: parameter_names(notebook) for notebook in notebooks}
    known = sorted(set().union(*accepted.values()))
    if unknown := [name for name in parameters if name not in [*known, "profile"]]:
        raise InputError(f"no notebook has a parameter {unknown[0]!r}; they have {', '.join(known)}")
    return {
        notebook: {name: parameters[name] for name in names & parameters.keys()} for notebook, names in accepted.items()
    }


@contextmanager
def shared_kernel(**environment: str) -> Iterator[KernelManager]:
    """One kernel for all notebooks, which then share its imports and its sampled graphs."""
    # The first would drop every plot in silence; the others would let another Python run the cells.
    for name in "MPLBACKEND", "JUPYTER_PATH", "JUPYTER_PREFER_ENV_PATH":
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as folder:
        sockets = {"transport": "ipc", "ip": f"{folder}/kernel"} if os.name == "posix" else {}
        kernel = KernelManager(kernel_name="python3", client_class="jupyter_client.AsyncKernelClient", **sockets)
        kernel.start_kernel(extra_arguments=["--HistoryManager.enabled=False"], env=os.environ | environment)
        try:
            yield kernel
        finally:
            kernel.shutdown_kernel(now=True)  # a graceful end interrupts the kernel, which logs that as an error


def _forget_names(kernel: KernelManager) -> None:
    client = kernel.blocking_client()
    client.start_channels()
    client.wait_for_ready(timeout=120)
    client.execute("get_ipython().reset(new_session=True)", silent=True, reply=True)
    client.stop_channels()


def execute(kernel: KernelManager, notebook: Path, output: Path, parameters: dict[str, Any]) -> None:
    _forget_names(kernel)
    try:
        result = papermill.execute_notebook(
            notebook,
            output,
            parameters,
            kernel_name="python3",
            progress_bar=False,
            stderr_file=sys.stderr,
            km=kernel,
        )
    except papermill.PapermillExecutionError as error:
        raise InputError(f"{notebook.name} failed with {error.ename}: {error.evalue} (details in {output})") from None
    if result.metadata.papermill.exception:  # as after sys.exit(0)
        raise InputError(f"{notebook.name} stopped before its last cell (details in {output})")
