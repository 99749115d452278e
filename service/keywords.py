"""The keywords of the public functions."""

from collections.abc import Callable, Collection
from functools import wraps
from inspect import signature
from typing import Any, ParamSpec, TypeVar

from swarmsift.errors import InputError, suggest

P = ParamSpec("P")
R = TypeVar("R")


def checking_keywords(function: Callable[P, R]) -> Callable[P, R]:
    """An unknown keyword is bad input, and gets the nearest known one, as in a study TOML."""
    known = signature(function).parameters

    @wraps(function)
    def checked(*args: P.args, **keywords: P.kwargs) -> R:
        for name in keywords:
            if name not in known:
                raise InputError(f"Unknown setting {name!r}. {suggest(name, known)}")
        return function(*args, **keywords)

    return checked


def given_keywords(arguments: dict[str, Any], but: Collection[str] = ()) -> dict[str, Any]:
    """Those that are not None. `arguments` are a function's `locals()`, before it has any others."""
    return {name: value for name, value in arguments.items() if value is not None and name not in but}
