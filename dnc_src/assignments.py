"""NAME=VALUE pairs from a command line."""

import json
from collections.abc import Iterable
from typing import Any

from .errors import InputError


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """A value is JSON if it can be, and text otherwise."""
    values = {}
    for assignment in assignments:
        name, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"expected NAME=VALUE, not {assignment!r}")
        try:
            values[name] = json.loads(text)
        except json.JSONDecodeError:
            values[name] = text
    return values
