"""The types in the package's signatures. They are structural, so checking needs no pyopencl."""

from collections.abc import Iterable
from typing import Any, Protocol, TypeVar


class Array(Protocol):
    """A numpy.ndarray or a pyopencl.array.Array."""

    @property
    def shape(self) -> Any: ...

    @property
    def dtype(self) -> Any: ...


class Queue(Protocol):
    """A pyopencl.CommandQueue."""

    def finish(self) -> Any: ...


class Event(Protocol):
    """A pyopencl.Event."""

    def wait(self) -> Any: ...


ArrayT = TypeVar("ArrayT", bound=Array)
Events = Iterable[Event]
