"""A cached property that threads can compute side by side."""

from functools import cached_property
from typing import Any, TypeVar, cast

T = TypeVar("T")


class unlocked_cached_property(cached_property[T]):
    """Python 3.11's own takes one lock for all instances of a class, so their threads would take turns."""

    def __get__(self, instance: Any, owner: type | None = None) -> T:  # type: ignore[override]
        if instance is None:
            return cast(T, self)
        value = instance.__dict__[self.attrname] = self.func(instance)
        return value
