"""Frozen dataclasses whose methods are written when the first instance is made.

Writing them takes most of a millisecond for each class. BOB has hundreds, and a run uses few.
"""

import threading
from dataclasses import dataclass, field
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")

_LOCK = threading.RLock()  # a class completes its bases


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """As `dataclass(frozen=True)`."""
    pending: Any = cls
    pending.__doc__ = cls.__doc__ or cls.__name__  # dataclass is slow to make one up
    completion = pending.__dataclass_fields__ = _Completion(cls)
    pending.__new__ = staticmethod(completion.make)
    return cls


class _Completion:
    def __init__(self, cls: type[Any]) -> None:
        self._cls = cls
        self._is_done = False

    def make(self, cls: type[T], /, *_: object, **__: object) -> T:
        if not self._is_done:
            self._complete()
        return object.__new__(cls)

    def __get__(self, *_: object) -> object:
        """`fields()` and subclasses ask the class, which may have no instance yet."""
        self._complete()
        return self._cls.__dataclass_fields__

    def _complete(self) -> None:
        with _LOCK:
            if not self._is_done:
                dataclass(frozen=True)(self._cls)
                self._is_done = True
