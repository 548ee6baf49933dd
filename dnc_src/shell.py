"""What the commands share: reading NAME=VALUE pairs, and ending in one line when they cannot go on."""

import ast
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from .errors import InputError, RunsFailedError

_WORDS = {"true": True, "false": False, "none": None, "null": None}


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """A value is a Python literal if it can be, and text otherwise. True, false and none may have any case."""
    values = {}
    for assignment in assignments:
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"expected NAME=VALUE, not {assignment!r}")
        try:
            values[name] = ast.literal_eval(_Words().visit(ast.parse(text, mode="eval")))
        except SyntaxError, ValueError:
            values[name] = text
        if isinstance(values[name], tuple):  # budgets such as 10,25 stay as they were typed
            values[name] = text
    return values


class _Words(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(_WORDS[node.id.lower()]) if node.id.lower() in _WORDS else node


@contextmanager
def without_traceback() -> Iterator[None]:
    """Show warnings, interrupts and the failures that a user can mend in one line each."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"note: {message}", file=sys.stderr)
            yield
    except (InputError, RunsFailedError, FloatingPointError, OSError) as error:
        sys.exit(f"error: {error}")
    except MemoryError:
        sys.exit("error: out of memory; use fewer cells or a smaller budget")
    except KeyboardInterrupt:
        sys.exit("interrupted; the same command goes on from what was saved")
