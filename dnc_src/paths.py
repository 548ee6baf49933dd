"""Where shipped files are read from, and where everything new is written."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_INSTALLED = (_PACKAGE / "data").is_dir()  # a wheel carries data/ inside the package

CHECKOUT = _PACKAGE.parent
SHIPPED = (_PACKAGE if _INSTALLED else CHECKOUT) / "data"


def build_folder() -> Path:
    return Path(os.environ.get("DNC_BUILD") or (Path.cwd() if _INSTALLED else CHECKOUT) / "build").resolve()


def figures_folder() -> Path:
    """The book's build keeps its own figures apart, so that it never replaces a user's."""
    return Path(os.environ.get("DNC_FIGURES") or build_folder() / "figures")


def write_atomically(path: Path, content: bytes) -> None:
    """After a crash or a full disk, `path` holds either its old content or all of the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
