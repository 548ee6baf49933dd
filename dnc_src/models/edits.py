"""Notices code that is replaced in a running process, as by a notebook's cell or by IPython's autoreload."""

from collections.abc import Hashable
from types import FunctionType, ModuleType


def code_state(*modules: ModuleType) -> Hashable:
    """A cache key that changes with any function, method or constant of these modules."""
    state: list[Hashable] = []
    for module in modules:
        for name, value in vars(module).items():
            if type(value) in (str, tuple, list) and name.isupper():
                state.append(repr(value))
            defined_here = isinstance(value, type) and value.__module__ == module.__name__
            for member in vars(value).values() if defined_here else (value,):
                if type(function := member.fget if type(member) is property else member) is FunctionType:
                    state += function, getattr(getattr(function, "__wrapped__", function), "__code__", None)
                elif type(member) in (int, float, bool):
                    state.append(member)
    return tuple(state)
